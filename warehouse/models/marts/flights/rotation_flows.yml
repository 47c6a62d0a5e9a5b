models:
  - name: rotation_flows
    description: One row per airport pair and day on which late aircraft carried delay from one to the other.
    data_tests:
      - unique: {name: rotation_flows_key, column_name: "(cause, effect, flight_date)"}
    columns:
      - {name: cause, description: Where the late aircraft came from.}
      - {name: effect, description: Where they then left late.}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: late_aircraft, description: Turnarounds that passed delay on.}
      - {name: inherited_delay_min, description: '{{ doc("inherited_delay_min") }}'}
