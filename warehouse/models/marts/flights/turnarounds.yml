models:
  - name: turnarounds
    description: One row per flight whose aircraft's previous flight came to its origin.
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}', data_tests: [unique, not_null]}
      - {name: inbound_flight_id, description: '{{ doc("inbound_flight_id") }}'}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: tail_number, description: '{{ doc("tail_number") }}'}
      - {name: inbound_origin, description: '{{ doc("inbound_origin") }}'}
      - {name: airport, description: '{{ doc("turn_airport") }}'}
      - {name: scheduled_ground_min, description: '{{ doc("scheduled_ground_min") }}'}
      - {name: inherited_delay_min, description: '{{ doc("inherited_delay_min") }}'}
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: needed_ground_min, description: '{{ doc("needed_ground_min") }}'}
      - {name: slack_min, description: '{{ doc("slack_min") }}'}
      - {name: actual_ground_min, description: '{{ doc("actual_ground_min") }}'}
      - {name: inbound_delay_min, description: Arrival delay of the inbound flight; negative if early.}
      - {name: aircraft_delay_min, description: '{{ doc("aircraft_delay_min") }}'}
      - {name: is_swap, description: Whether the aircraft was due in after this flight was due out.}
      - {name: is_after_diversion, description: Whether the inbound flight was diverted.}
