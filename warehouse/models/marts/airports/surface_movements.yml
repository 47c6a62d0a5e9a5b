models:
  - name: surface_movements
    description: One row per departure or arrival in an airport's own records, placed by its layout.
    columns:
      - {name: movement_id, description: "A stable hash of airport, direction, flight and time.", data_tests: [unique, not_null]}
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: direction, description: '{{ doc("direction") }}'}
      - {name: flight, description: '{{ doc("flight") }}'}
      - {name: carrier, description: '{{ doc("surface_movements_carrier") }}'}
      - {name: is_home_carrier, description: '{{ doc("is_home_carrier") }}'}
      - {name: aircraft_type, description: Aircraft type as written.}
      - {name: aircraft_category, description: '{{ doc("aircraft_category") }}'}
      - {name: stand, description: '{{ doc("stand") }}'}
      - {name: stand_group, description: '{{ doc("stand_group") }}'}
      - {name: stand_zone, description: '{{ doc("stand_zone") }}'}
      - {name: runway, description: '{{ doc("runway") }}'}
      - {name: runway_zone, description: '{{ doc("runway_zone") }}'}
      - {name: partner_runway, description: '{{ doc("partner_runway") }}'}
      - {name: scheduled_utc, description: '{{ doc("scheduled_utc") }}'}
      - {name: block_utc, description: '{{ doc("block_utc") }}'}
      - {name: runway_utc, description: '{{ doc("runway_utc") }}'}
      - {name: target_runway_utc, description: '{{ doc("target_runway_utc") }}'}
      - {name: taxi_min, description: '{{ doc("taxi_min") }}'}
      - {name: is_restricted, description: '{{ doc("is_restricted") }}'}
      - {name: local_date, description: '{{ doc("local_date") }}'}
      - {name: status, description: "`scheduled`, `taxiing`, `departed`, `arrived` or `cancelled`."}
      - {name: cancelled_at_utc, description: '{{ doc("cancelled_at_utc") }}'}
      - {name: known_at_utc, description: '{{ doc("known_at_utc") }}'}
