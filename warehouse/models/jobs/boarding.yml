exposures:
  - name: boarding
    type: ml
    description: Simulated boarding, which reads no data.
    owner: {name: knockon}

sources:
  - name: boarding
    schema: results
    tables:
      - name: boarding_strategies
        description: One row per simulated boarding strategy.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: strategy, data_type: varchar, description: '{{ doc("strategy") }}'}
          - {name: runs, data_type: integer, description: Boardings simulated.}
          - {name: mean_s, data_type: double, description: Mean boarding time.}
          - {name: sd_s, data_type: double, description: Its standard deviation.}
          - {name: low_s, data_type: double, description: Its 10th percentile.}
          - {name: high_s, data_type: double, description: Its 90th percentile.}
          - {name: is_simulated, data_type: boolean, description: '{{ doc("is_simulated") }}'}

      - name: boarding_errors
        description: >
          One row per strategy, share of noisy inputs and time seen, with the error in a simulated boarding's end.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: strategy, data_type: varchar, description: '{{ doc("strategy") }}'}
          - {name: noise_share, data_type: double, description: Share of the boardings whose observations got noise.}
          - {name: seen_s, data_type: integer, description: How much of the boarding the LSTM has seen.}
          - {name: mae_s, data_type: double, description: Its mean absolute error.}
          - {name: strategy_mean_mae_s, data_type: double, description: The same for the strategy's mean.}
          - {name: paper_mae_s, data_type: double, description: What the paper reports for its own simulation.}
          - {name: is_simulated, data_type: boolean, description: '{{ doc("is_simulated") }}'}
