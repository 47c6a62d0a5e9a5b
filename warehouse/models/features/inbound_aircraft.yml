models:
  - name: inbound_aircraft
    description: >
      One row per flight with a known inbound flight. The aircraft is the one that flew, so a late swap is hindsight.
    columns:
      - {name: flight_id, description: '{{ doc("flight_id") }}', data_tests: [unique, not_null]}
      - {name: inbound_state, description: "`arrived`, `on its way` or `not left` when this flight is due to leave."}
      - {name: inbound_ground_min, description: "Scheduled ground time between the two, up to 120."}
      - {name: inbound_delay_min, description: "Its expected arrival delay, within -30 and 120."}
      - {name: inbound_shortfall_min, description: "Its expected arrival plus the shorter of its scheduled and needed turn, less this flight's departure time, within -90 and 120."}
