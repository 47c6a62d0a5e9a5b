models:
  - name: forecast_scores
    description: One row per day, lead and model, for the forecasts that were issued. It stays when their runs are pruned.
    data_tests:
      - unique: {name: forecast_scores_key, column_name: "(flight_date, is_replay, lead_h, model)"}
    columns:
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: is_replay, description: '{{ doc("is_replay") }}'}
      - {name: lead_h, description: '{{ doc("lead_h") }}'}
      - {name: model, description: '{{ doc("scores_model") }}'}
      - {name: flights, description: '{{ doc("scores_flights") }}'}
      - {name: awaited_flights, description: '{{ doc("awaited_flights") }}'}
      - {name: mae_min, description: '{{ doc("scores_mae_min") }}'}
      - {name: log_loss, description: '{{ doc("scores_log_loss") }}'}
      - {name: cancel_log_loss, description: '{{ doc("cancel_log_loss") }}'}
      - {name: coverage, description: '{{ doc("scores_coverage") }}'}
      - {name: predicted_late_share, description: '{{ doc("predicted_late_share") }}'}
      - {name: late_share, description: '{{ doc("scores_late_share") }}'}
