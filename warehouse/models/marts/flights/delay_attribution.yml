models:
  - name: delay_attribution
    description: One row per flight and root that it inherited from. A flight's rows add up to its inherited delay.
    data_tests:
      - unique: {name: delay_attribution_key, column_name: "(flight_id, root_flight_id)"}
    columns:
      - {name: flight_id, description: The flight that left late.}
      - {name: root_flight_id, description: The flight whose own delay began it.}
      - {name: depth, description: "Turns between them: 1 if the root is the aircraft's previous flight."}
      - {name: inherited_min, description: The root's share of the flight's inherited delay.}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: root_flight_date, description: The root's date.}
      - {name: airport, description: Where the flight left late.}
