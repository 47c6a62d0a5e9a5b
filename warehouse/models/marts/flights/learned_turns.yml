models:
  - name: learned_turns
    description: One row per carrier, airport and month with departures, with what its tight turns show.
    data_tests:
      - unique: {name: learned_turns_key, column_name: "(carrier, airport, month)"}
    columns:
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: airport, description: '{{ doc("turn_airport") }}'}
      - {name: month, description: '{{ doc("turn_month") }}'}
      - {name: ground_min, description: Median time on the ground. Null with fewer than 10 tight turns.}
      - {name: source, description: "`airport`, or `carrier` if it comes from all of the carrier's airports."}
      - {name: tight_turns, description: '{{ doc("tight_turns") }}'}
      - {name: learned_until, description: '{{ doc("turn_learned_until") }}'}
