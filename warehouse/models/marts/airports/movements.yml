models:
  - name: movements
    description: >
      One row per departure or arrival at an airport, from its own records on their days and otherwise from the flights.
    data_tests:
      - unique: {name: movements_key, column_name: "(movement_id, direction)"}
    columns:
      - {name: movement_id, description: "The flight_id, or the movement_id in surface_movements."}
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: direction, description: '{{ doc("direction") }}'}
      - {name: source, description: "`surface` or `flights`."}
      - {name: carrier, description: '{{ doc("surface_movements_carrier") }}'}
      - {name: local_date, description: '{{ doc("local_date") }}'}
      - {name: scheduled_utc, description: '{{ doc("scheduled_utc") }}'}
      - {name: block_utc, description: '{{ doc("block_utc") }}'}
      - {name: runway_utc, description: '{{ doc("runway_utc") }}'}
      - {name: lateness_min, description: "Delay at the stand, with early as 0."}
      - {name: taxi_min, description: '{{ doc("taxi_min") }}'}
      - {name: is_cancelled, description: Whether it was cancelled or an arrival that was diverted.}
      - {name: flight, description: '{{ doc("flight") }}'}
      - {name: stand, description: '{{ doc("stand") }}'}
      - {name: target_runway_utc, description: '{{ doc("target_runway_utc") }}'}
      - {name: is_home_carrier, description: '{{ doc("is_home_carrier") }}'}
      - {name: aircraft_category, description: '{{ doc("aircraft_category") }}'}
      - {name: stand_group, description: '{{ doc("stand_group") }}'}
      - {name: stand_zone, description: '{{ doc("stand_zone") }}'}
      - {name: runway, description: '{{ doc("runway") }}'}
      - {name: runway_zone, description: '{{ doc("runway_zone") }}'}
      - {name: partner_runway, description: '{{ doc("partner_runway") }}'}
      - {name: is_restricted, description: '{{ doc("is_restricted") }}'}
      - {name: cancelled_at_utc, description: '{{ doc("cancelled_at_utc") }}'}
      - {name: awaited_until_utc, description: "From its scheduled time until this it is overdue: until it moves or is cancelled, and for 12 hours at most."}
      - {name: taxiing_until_utc, description: "From pushback until this a departure is taxiing: until it takes off, and for 3 hours at most."}
      - {name: has_moved, description: Whether it left or reached its stand before any cancellation.}
      - {name: is_awaited, description: Whether it is still to leave or reach its stand at now_utc.}
      - {name: is_taxiing, description: Whether it is a departure that is taxiing at now_utc.}
      - {name: now_utc, description: "How far the airport's record has got, or `knockon_as_of`."}
      - {name: current_until_utc, description: As in marts.airport_freshness.}
