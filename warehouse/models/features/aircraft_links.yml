models:
  - name: aircraft_links
    description: One row per flight and previous leg of its aircraft. There are two where a cancellation changed that leg.
    data_tests:
      - unique: {name: aircraft_links_key, column_name: "(flight_id, previous_flight_id)"}
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}'}
      - {name: previous_flight_id, description: The aircraft's previous leg.}
      - {name: valid_from_utc, description: The link holds after this instant. Null if it did from the start.}
      - {name: valid_until_utc, description: The link holds up to this instant. Null if it still does.}
