exposures:
  - name: taxi
    type: ml
    description: Taxi-out forecasts.
    owner: {name: knockon}
    depends_on:
      - ref('taxi_features')
      - ref('pushback_features')
      - ref('unimpeded_taxi_out')
      - ref('airport_freshness')
      - ref('aspm_hourly')

sources:
  - name: taxi
    schema: results
    tables:
      - name: taxi_predictions
        description: One row per model, pair of stand group and runway, and slice. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: model, data_type: varchar, description: '{{ doc("model") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("taxi_predictions_airport") }}'}
          - {name: issued_at_utc, data_type: timestamp, description: '{{ doc("taxi_predictions_issued_at_utc") }}'}
          - {name: slot_start_utc, data_type: timestamp, description: '{{ doc("taxi_predictions_slot_start_utc") }}'}
          - {name: horizon_min, data_type: integer, description: '{{ doc("horizon_min") }}'}
          - {name: split, data_type: varchar, description: '{{ doc("split") }}'}
          - {name: predicted_min, data_type: float, description: '{{ doc("predicted_min") }}'}
          - {name: lower_min, data_type: float, description: '{{ doc("lower_min") }}'}
          - {name: upper_min, data_type: float, description: '{{ doc("upper_min") }}'}
          - {name: actual_min, data_type: float, description: '{{ doc("actual_min") }}'}
          - {name: stand_group, data_type: varchar, description: '{{ doc("taxi_features_stand_group") }}'}
          - {name: runway, data_type: varchar, description: '{{ doc("unimpeded_taxi_out_runway") }}'}
          - {name: slice_min, data_type: integer, description: Length of the slice.}
          - {name: is_hindsight, data_type: boolean, description: "Whether the inputs describe the slice itself, as the paper's do."}

      - name: taxi_scores
        description: One row per comparison, model and pair, with the taxi paper's five measures on the test days.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: study, data_type: varchar, description: "`models`, `features removed` or `slice length`."}
          - {name: setting, data_type: varchar, description: "The features removed, or the length."}
          - {name: model, data_type: varchar, description: '{{ doc("model") }}'}
          - {name: stand_group, data_type: varchar, description: "The stand group, or null for the whole airport."}
          - {name: runway, data_type: varchar, description: "The runway, or null for the whole airport."}
          - {name: slices, data_type: bigint, description: Slices scored.}
          - {name: mae_min, data_type: double, description: Mean absolute error.}
          - {name: rmse_min, data_type: double, description: Root mean squared error.}
          - {name: r_squared, data_type: double, description: Share of variance explained.}
          - {name: share_within_3_min, data_type: double, description: Share of errors within 3 min.}
          - {name: share_within_5_min, data_type: double, description: Share of errors within 5 min.}

      - name: taxi_flight_predictions
        description: One row per departure, with its taxi-out as forecast at its pushback. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("taxi_predictions_airport") }}'}
          - {name: movement_id, data_type: bigint, description: As in marts.movements; for a flight record its flight_id.}
          - {name: flight, data_type: varchar, description: The flight's name.}
          - {name: pushback_utc, data_type: timestamp, description: When it left the stand.}
          - {name: queue, data_type: integer, description: Aircraft that were taxiing out then.}
          - {name: split, data_type: varchar, description: "`test`, or `forecast` for an aircraft that is still taxiing."}
          - {name: predicted_min, data_type: float, description: '{{ doc("predicted_min") }}'}
          - {name: lower_min, data_type: float, description: '{{ doc("lower_min") }}'}
          - {name: upper_min, data_type: float, description: '{{ doc("upper_min") }}'}
          - {name: unimpeded_min, data_type: float, description: EUROCONTROL's unimpeded time for its stand and runway.}
          - {name: lightgbm_min, data_type: float, description: What LightGBM predicts from the same inputs.}
          - {name: actual_min, data_type: float, description: '{{ doc("actual_min") }}'}
