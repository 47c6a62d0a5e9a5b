models:
  - name: airport_freshness
    description: One row per airport and kind of record, with how far that record has got.
    data_tests:
      - unique: {name: airport_freshness_key, column_name: "(airport, source)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: source, description: "`flights` or `surface`."}
      - {name: known_at_utc, description: '{{ doc("known_at_utc") }}'}
      - {name: last_departure_utc, description: The last time that a flight left its gate.}
      - {name: first_open_date, description: The first date with departures still to come. Null in a finished record.}
      - {name: current_until_utc, description: "After this, the record's silence says nothing, and no flight counts as overdue. Null if it is finished."}
