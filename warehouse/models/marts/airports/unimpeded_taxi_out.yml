models:
  - name: unimpeded_taxi_out
    description: One row per airport, stand, runway and month, with EUROCONTROL's unimpeded and additional taxi-out time.
    data_tests:
      - unique: {name: unimpeded_taxi_out_key, column_name: "(airport, month_start, stand, runway)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: stand, description: "The stand, or `all`."}
      - {name: runway, description: '{{ doc("unimpeded_taxi_out_runway") }}'}
      - {name: month_start, description: First day of the month.}
      - {name: departures, description: The month's departures that taxied for two hours at most.}
      - {name: taxi_out_min, description: Their mean taxi-out.}
      - {name: unimpeded_min, description: 10th percentile over the twelve months up to this one. Null unless 10 flights are at or under it.}
      - {name: additional_min, description: Mean taxi-out beyond that.}
