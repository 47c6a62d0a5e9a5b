models:
  - name: late_aircraft
    description: >
      One row per airport, half hour and time of issue up to six hours before it starts, with the lateness then on its
      way to it. Filter on `airport`.
    data_tests:
      - unique: {name: late_aircraft_key, column_name: "(airport, issued_at_utc, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: issued_at_utc, description: What was known by then is used.}
      - {name: slot_start_utc, description: '{{ doc("taf_slots_slot_start_utc") }}'}
      - {name: inherited_delay_min, description: "Mean delay that their aircraft's lateness will force on its departures, each capped at 180."}
      - {name: expected_arrival_delay_min, description: "Mean delay that its arrivals can no longer avoid, each capped at 180."}
