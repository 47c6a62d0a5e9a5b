models:
  - name: tight_turns
    description: One row per turn whose aircraft came in no more than 20 min before the flight was due out.
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}', data_tests: [unique, not_null]}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: airport, description: '{{ doc("turn_airport") }}'}
      - {name: actual_ground_min, description: '{{ doc("actual_ground_min") }}'}
