models:
  - name: late_turns
    description: >
      One row per flight that inherited delay. It stores those rows of marts.turnarounds, and is quicker to read.
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}', data_tests: [unique, not_null]}
      - {name: inbound_flight_id, description: '{{ doc("inbound_flight_id") }}'}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: inbound_flight_date, description: That flight's date.}
      - {name: inbound_origin, description: '{{ doc("inbound_origin") }}'}
      - {name: airport, description: '{{ doc("turn_airport") }}'}
      - {name: aircraft_delay_min, description: '{{ doc("aircraft_delay_min") }}'}
      - {name: swap_min, description: The part of that which is due to a swap.}
      - {name: inherited_delay_min, description: '{{ doc("inherited_delay_min") }}'}
