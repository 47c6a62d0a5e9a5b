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

      - name: delay_forecasts
        description: One row per slot, horizon and measure. Only recent runs keep theirs.
        columns:
          - *run_id
          - *model
          - *airport
          - *issued_at_utc
          - *slot_start_utc
          - *horizon_min
          - *split
          - *predicted_min
          - *lower_min
          - *upper_min
          - *actual_min
          - {name: measure, data_type: varchar, description: "`departure_delay`, `arrival_delay` or `excess_taxi_out`."}

      - name: twin_robustness
        description: One row per check and measure, on a sample of the test days' forecasts.
        columns:
          - *run_id
          - {name: check_name, data_type: varchar, description: "Noise of half a standard deviation on a share of the samples, or a collapse of demand."}
          - {name: measure, data_type: varchar, description: "`departure_delay`, `arrival_delay` or `excess_taxi_out`."}
          - {name: mean_predicted_min, data_type: double, description: "Mean forecast."}
          - {name: mae_min, data_type: double, description: "Mean absolute error; null where nothing happened to compare with."}

      - name: twin_explanations
        description: One row per method and input, for departure delay.
        columns:
          - *run_id
          - {name: method, data_type: varchar, description: "Permutation importance (minutes of error added), a Sobol index, or a Granger F statistic."}
          - {name: input, data_type: varchar, description: "The input or group of inputs."}
          - {name: value, data_type: double, description: "The figure."}
          - {name: p_value, data_type: double, description: "Of the Granger test."}

      - name: schedule_slots
        description: One row per half hour of a plan.
        columns:
          - *run_id
          - *airport
          - {name: slot_start_utc, data_type: timestamp, description: "Start of the half hour."}
          - {name: departures_before, data_type: integer, description: "Scheduled departures before the moves."}
          - {name: departures_after, data_type: integer, description: "Scheduled departures after the moves."}
          - {name: arrivals_before, data_type: integer, description: "Scheduled arrivals before the moves."}
          - {name: arrivals_after, data_type: integer, description: "Scheduled arrivals after the moves."}
          - {name: delay_before_min, data_type: double, description: "The slot's total excess taxi-out and arrival delay before the moves, as modelled."}
          - {name: delay_after_min, data_type: double, description: "The slot's total excess taxi-out and arrival delay after the moves, as modelled."}

      - name: schedule_moves
        description: One row per flight that a plan moves.
        columns:
          - *run_id
          - {name: flight_id, data_type: bigint, description: "As in marts.flights."}
          - {name: shift_min, data_type: integer, description: "How much later it is to go."}
          - {name: flight_date, data_type: date, description: "Local date of its scheduled departure."}
          - {name: carrier, data_type: varchar, description: "Operating carrier."}
          - {name: flight_number, data_type: integer, description: "Its flight number."}
          - {name: origin, data_type: varchar, description: "Airport of departure."}
          - {name: dest, data_type: varchar, description: "Airport of arrival."}
          - {name: direction, data_type: varchar, description: "`departure` or `arrival` at the airport planned for."}
          - {name: scheduled_utc, data_type: timestamp, description: "When it was due there."}
          - {name: tail_number, data_type: varchar, description: "Its aircraft."}
          - {name: ground_after_min, data_type: integer, description: "The aircraft's time on the ground after it, before the move."}

      - name: boarding_strategies
        description: One row per simulated boarding strategy.
        columns:
          - *run_id
          - {name: strategy, data_type: varchar, description: "The order in which seats are called."}
          - {name: runs, data_type: integer, description: "Boardings simulated."}
          - {name: mean_s, data_type: double, description: "Mean boarding time."}
          - {name: sd_s, data_type: double, description: "Its standard deviation."}
          - {name: low_s, data_type: double, description: "Its 10th percentile."}
          - {name: high_s, data_type: double, description: "Its 90th percentile."}
          - {name: is_simulated, data_type: boolean, description: "Always true."}

      - name: boarding_errors
        description: One row per strategy, share of noisy inputs and time seen, with the error in a simulated boarding's end.
        columns:
          - *run_id
          - {name: strategy, data_type: varchar, description: "The order in which seats are called."}
          - {name: noise_share, data_type: double, description: "Share of the boardings whose observations got noise."}
          - {name: seen_s, data_type: integer, description: "How much of the boarding the LSTM has seen."}
          - {name: mae_s, data_type: double, description: "Its mean absolute error."}
          - {name: strategy_mean_mae_s, data_type: double, description: "The same for the strategy's mean."}
          - {name: paper_mae_s, data_type: double, description: "What the paper reports for its own simulation."}
          - {name: is_simulated, data_type: boolean, description: "Always true."}
