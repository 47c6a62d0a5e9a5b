models:
  - name: off_block_times
    description: One row per coming flight in each airport's latest taxi-out forecast, with when to push back.
    data_tests:
      - unique: {name: off_block_times_key, column_name: "(run_id, movement_id)"}
    columns:
      - {name: run_id, description: The forecast in results.runs.}
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: movement_id, description: The flight in marts.movements.}
      - {name: flight, description: Its number.}
      - {name: stand_group, description: "Its stand group, or `all`."}
      - {name: runway, description: "Its runway, or `all`."}
      - {name: scheduled_off_block_utc, description: Its scheduled departure.}
      - {name: predicted_min, description: Forecast taxi-out for its pair and slice.}
      - {name: target_take_off_utc, description: "Its TTOT or CTOT; without one, its scheduled departure plus the unimpeded time or else the forecast's lower bound."}
      - {name: off_block_utc, description: The target take-off less the forecast.}
      - {name: safe_off_block_utc, description: The target take-off less the forecast's upper bound.}
