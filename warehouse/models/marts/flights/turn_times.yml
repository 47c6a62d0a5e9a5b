models:
  - name: turn_times
    description: One row per carrier, airport and month with departures, with the time that a turn needs.
    data_tests:
      - unique: {name: turn_times_key, column_name: "(carrier, airport, month)"}
    columns:
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: airport, description: '{{ doc("turn_airport") }}'}
      - {name: month, description: '{{ doc("turn_month") }}'}
      - {name: needed_ground_min, description: '{{ doc("needed_ground_min") }}'}
      - {name: source, description: "Where that comes from: `set`, `airport`, `carrier`, `earlier month` or `default`."}
      - {name: tight_turns, description: '{{ doc("tight_turns") }}'}
      - {name: learned_until, description: '{{ doc("turn_learned_until") }}'}
      - {name: earlier_ground_min, description: The figure that forecasts use until those days are past.}
