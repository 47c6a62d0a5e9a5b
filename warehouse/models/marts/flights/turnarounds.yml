models:
  - name: turnarounds
    description: One row per flight whose aircraft's previous flight came to its origin.
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}', data_tests: [unique, not_null]}
      - {name: inbound_flight_id, description: That previous flight.}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: tail_number, description: '{{ doc("tail_number") }}'}
      - {name: inbound_origin, description: Where the aircraft came from.}
      - {name: airport, description: Where it turned round.}
      - {name: scheduled_ground_min, description: Minutes from the scheduled arrival to the scheduled departure.}
      - {name: inherited_delay_min, description: '{{ doc("inherited_delay_min") }}'}
