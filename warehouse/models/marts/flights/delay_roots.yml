models:
  - name: delay_roots
    description: One row per flight whose own delay was passed on.
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}', data_tests: [unique, not_null]}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: flight_number, description: '{{ doc("flights_flight_number") }}'}
      - {name: tail_number, description: '{{ doc("tail_number") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: dest, description: '{{ doc("flights_dest") }}'}
      - {name: scheduled_departure_local, description: '{{ doc("scheduled_departure_local") }}'}
      - {name: own_delay_min, description: '{{ doc("root_own_delay_min") }}'}
      - {name: downstream_delay_min, description: '{{ doc("downstream_delay_min") }}'}
      - {name: downstream_flights, description: '{{ doc("downstream_flights") }}'}
      - {name: downstream_airports, description: The airports from which those left.}
      - {name: cost, description: '{{ doc("root_cost") }}'}
      - {name: cause, description: '{{ doc("root_cause") }}'}
      - {name: origin_has_thunderstorm, description: "Whether there was a thunderstorm at the origin's own station, in the hour of the scheduled departure."}
      - {name: origin_wind_mph, description: "Highest wind at the origin's own station, in the hour of the scheduled departure."}
      - {name: origin_precipitation_mm, description: "Rain at the origin's own station, in the hour of the scheduled departure."}
      - {name: origin_visibility_mi, description: "Lowest visibility at the origin's own station, in the hour of the scheduled departure."}
      - {name: dest_has_thunderstorm, description: "Whether there was a thunderstorm at the destination's own station, in the hour of the scheduled arrival."}
      - {name: dest_wind_mph, description: "Highest wind at the destination's own station, in the hour of the scheduled arrival."}
      - {name: dest_precipitation_mm, description: "Rain at the destination's own station, in the hour of the scheduled arrival."}
      - {name: dest_visibility_mi, description: "Lowest visibility at the destination's own station, in the hour of the scheduled arrival."}
