models:
  - name: changed_turns
    description: The turns near the days that a load has changed. It is dropped before publishing.
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}', data_tests: [unique, not_null]}
