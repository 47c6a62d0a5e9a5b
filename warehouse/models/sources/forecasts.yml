sources:
  - name: forecasts
    schema: results
    tables:
      - name: taxi_predictions
        description: One row per model, pair of stand group and runway, and slice. Only recent runs keep theirs.
        columns:
          - &run_id {name: run_id, data_type: varchar, description: The run in results.runs.}
          - &model {name: model, data_type: varchar, description: "`default`, one of its parts, or a baseline."}
          - &airport {name: airport, data_type: varchar, description: "The airport."}
          - &issued_at_utc {name: issued_at_utc, data_type: timestamp, description: "The forecast uses only what was known by then."}
          - &slot_start_utc {name: slot_start_utc, data_type: timestamp, description: "Start of the slot forecast."}
          - &horizon_min {name: horizon_min, data_type: integer, description: "From the issue to the end of that slot."}
          - &split {name: split, data_type: varchar, description: "`test` or `forecast`."}
          - &predicted_min {name: predicted_min, data_type: float, description: "The forecast."}
          - &lower_min {name: lower_min, data_type: float, description: "Lower end of its 80% interval, for the default model."}
          - &upper_min {name: upper_min, data_type: float, description: "Upper end of that interval."}
          - &actual_min {name: actual_min, data_type: float, description: "What happened, where that is on record."}
          - {name: stand_group, data_type: varchar, description: "The stand group, or `all`."}
          - {name: runway, data_type: varchar, description: "The runway, or `all`."}
          - {name: slice_min, data_type: integer, description: "Length of the slice."}
          - {name: is_hindsight, data_type: boolean, description: "Whether the inputs describe the slice itself, as the paper's do."}

      - name: taxi_scores
        description: One row per comparison, model and pair, with the taxi paper's five measures on the test days.
        columns:
          - *run_id
          - {name: study, data_type: varchar, description: "`models`, `features removed` or `slice length`."}
          - {name: setting, data_type: varchar, description: "The features removed, or the length."}
          - *model
          - {name: stand_group, data_type: varchar, description: "The stand group, or null for the whole airport."}
          - {name: runway, data_type: varchar, description: "The runway, or null for the whole airport."}
          - {name: slices, data_type: bigint, description: "Slices scored."}
          - {name: mae_min, data_type: double, description: "Mean absolute error."}
          - {name: rmse_min, data_type: double, description: "Root mean squared error."}
          - {name: r_squared, data_type: double, description: "Share of variance explained."}
          - {name: share_within_3_min, data_type: double, description: "Share of errors within 3 min."}
          - {name: share_within_5_min, data_type: double, description: "Share of errors within 5 min."}
