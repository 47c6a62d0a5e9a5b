exposures:
  - name: twin
    type: ml
    description: An airport's next hours.
    owner: {name: knockon}
    depends_on:
      - ref('twin_features')
      - ref('airport_slots')
      - ref('late_aircraft')
      - ref('taf_slots')
      - ref('unimpeded_taxi_out')
      - ref('delay_series')
      - ref('weather_hourly')

sources:
  - name: twin
    schema: results
    tables:
      - name: delay_forecasts
        description: One row per slot, horizon and measure. Only recent runs keep theirs.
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
          - {name: measure, data_type: varchar, description: '{{ doc("measure") }}'}

      - name: twin_robustness
        description: One row per check and measure, on a sample of the test days' forecasts.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: check_name, data_type: varchar, description: "Noise of half a standard deviation on a share of the samples, or a collapse of demand."}
          - {name: measure, data_type: varchar, description: '{{ doc("measure") }}'}
          - {name: mean_predicted_min, data_type: double, description: Mean forecast.}
          - {name: mae_min, data_type: double, description: Mean absolute error; null where nothing happened to compare with.}

      - name: twin_explanations
        description: One row per method and input, for departure delay.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: method, data_type: varchar, description: "Permutation importance (minutes of error added), a Sobol index, or a Granger F statistic."}
          - {name: input, data_type: varchar, description: The input or group of inputs.}
          - {name: value, data_type: double, description: '{{ doc("value") }}'}
          - {name: p_value, data_type: double, description: Of the Granger test.}
