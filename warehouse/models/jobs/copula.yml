exposures:
  - name: copula
    type: ml
    description: The joint model of departure and arrival delay.
    owner: {name: knockon}
    depends_on:
      - ref('copula_features')
      - ref('flight_weather')
      - ref('flights')
  - name: copula_predict
    type: ml
    description: The chances of planned flights.
    owner: {name: knockon}
    depends_on:
      - ref('flight_legs')
      - ref('airport_weather')
      - ref('taf_slots')
      - ref('copula_features')
  - name: copula_scenarios
    type: ml
    description: The chances in other weather.
    owner: {name: knockon}
    depends_on:
      - ref('copula_features')
      - ref('flight_weather')
      - ref('flights')

sources:
  - name: copula
    schema: results
    tables:
      - name: copula_fits
        description: One row per family tried. A fit that did not converge has no figures.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: purpose, data_type: varchar, description: '{{ doc("purpose") }}'}
          - {name: family, data_type: varchar, description: '{{ doc("family") }}'}
          - {name: dependence, data_type: varchar, description: '{{ doc("dependence") }}'}
          - {name: is_selected, data_type: boolean, description: '{{ doc("is_selected") }}'}
          - {name: has_converged, data_type: boolean, description: Whether the maximum was reached.}
          - {name: is_from_sample, data_type: boolean, description: "Whether a sample gave its estimates. Its likelihood is then that of up to 300,000 flights, scaled to all."}
          - {name: log_likelihood, data_type: double, description: On the training flights.}
          - {name: bic, data_type: double, description: Bayesian information criterion; lower is better.}
          - {name: parameters, data_type: integer, description: Parameters estimated.}
          - {name: flights, data_type: bigint, description: Training flights.}
          - {name: held_out_log_likelihood_per_flight, data_type: double, description: On the held-out flights.}
          - {name: likelihood_ratio, data_type: double, description: "Against the next simpler model, or for `none`, against `separate`."}
          - {name: likelihood_ratio_p_value, data_type: double, description: "Its chi-squared p-value, which takes flights as independent."}
          - {name: kendall_tau, data_type: double, description: "Mean of the flights' Kendall's tau, given their terms."}
          - {name: kendall_tau_low, data_type: double, description: Its 5th percentile over flights.}
          - {name: kendall_tau_high, data_type: double, description: Its 95th percentile over flights.}

      - name: copula_coefficients
        description: One row per parameter and equation of the selected fits and of the separate margins.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: purpose, data_type: varchar, description: '{{ doc("purpose") }}'}
          - {name: family, data_type: varchar, description: '{{ doc("family") }}'}
          - {name: dependence, data_type: varchar, description: '{{ doc("dependence") }}'}
          - {name: is_selected, data_type: boolean, description: '{{ doc("is_selected") }}'}
          - {name: equation, data_type: varchar, description: "A margin's location (minutes), log scale, threshold shift or random spread, or `dependence`."}
          - {name: term, data_type: varchar, description: What it multiplies.}
          - {name: estimate, data_type: double, description: The coefficient.}
          - {name: standard_error, data_type: double, description: "Clustered by day, or by origin and day under 30 days."}
          - {name: is_shared, data_type: boolean, description: Whether both margins have this one coefficient.}

      - name: copula_effects
        description: One row per term of the explaining fit, with its average effect on the chance of being late.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: purpose, data_type: varchar, description: '{{ doc("purpose") }}'}
          - {name: term, data_type: varchar, description: The column or level.}
          - {name: change, data_type: varchar, description: "How it is changed: by a standard deviation, from the base level, or for the flights in such weather, from fair weather."}
          - {name: departure_late_change, data_type: double, description: Change in the chance of leaving 15 min late or more.}
          - {name: arrival_late_change, data_type: double, description: Change in the chance of arriving 15 min late or more.}
          - {name: both_late_change, data_type: double, description: Change in the chance of both leaving and arriving 15 min late or more.}
          - {name: matched_arrival_late_change, data_type: double, description: '{{ doc("matched_arrival_late_change") }}'}
          - {name: matched_cancelled_change, data_type: double, description: '{{ doc("matched_cancelled_change") }}'}

      - name: copula_calibration
        description: One row per outcome and decile of predicted chance, on the held-out days.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: outcome, data_type: varchar, description: "Late on `departure`, `arrival` or `both`."}
          - {name: decile, data_type: integer, description: "From 1, the least likely, to 10."}
          - {name: flights, data_type: bigint, description: Flights in the decile.}
          - {name: predicted_probability, data_type: double, description: Their mean predicted chance.}
          - {name: observed_share, data_type: double, description: The share that was late.}

      - name: flight_delay_predictions
        description: One row per scored flight. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: flight_id, data_type: bigint, description: '{{ doc("planned_flights_flight_id") }}'}
          - {name: flight_date, data_type: date, description: '{{ doc("flight_date") }}'}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: flight_number, data_type: integer, description: '{{ doc("flight_number") }}'}
          - {name: origin, data_type: varchar, description: '{{ doc("origin") }}'}
          - {name: dest, data_type: varchar, description: '{{ doc("dest") }}'}
          - {name: split, data_type: varchar, description: "`test` for held-out days, `forecast` for planned flights."}
          - {name: departure_late_probability, data_type: float, description: '{{ doc("departure_late_probability") }}'}
          - {name: arrival_late_probability, data_type: float, description: '{{ doc("arrival_late_probability") }}'}
          - {name: both_late_probability, data_type: float, description: '{{ doc("both_late_probability") }}'}
          - {name: expected_departure_delay_min, data_type: float, description: '{{ doc("expected_departure_delay_min") }}'}
          - {name: expected_arrival_delay_min, data_type: float, description: '{{ doc("expected_arrival_delay_min") }}'}
          - {name: departure_under_5_probability, data_type: float, description: "Chance that the departure delay is under 5, in minutes."}
          - {name: departure_5_to_10_probability, data_type: float, description: "Chance that the departure delay is 5 to 10, in minutes."}
          - {name: departure_10_to_15_probability, data_type: float, description: "Chance that the departure delay is 10 to 15, in minutes."}
          - {name: departure_15_to_30_probability, data_type: float, description: "Chance that the departure delay is 15 to 30, in minutes."}
          - {name: departure_30_to_60_probability, data_type: float, description: "Chance that the departure delay is 30 to 60, in minutes."}
          - {name: departure_60_plus_probability, data_type: float, description: "Chance that the departure delay is 60 or more, in minutes."}
          - {name: arrival_under_5_probability, data_type: float, description: "Chance that the arrival delay is under 5, in minutes."}
          - {name: arrival_5_to_10_probability, data_type: float, description: "Chance that the arrival delay is 5 to 10, in minutes."}
          - {name: arrival_10_to_15_probability, data_type: float, description: "Chance that the arrival delay is 10 to 15, in minutes."}
          - {name: arrival_15_to_30_probability, data_type: float, description: "Chance that the arrival delay is 15 to 30, in minutes."}
          - {name: arrival_30_to_60_probability, data_type: float, description: "Chance that the arrival delay is 30 to 60, in minutes."}
          - {name: arrival_60_plus_probability, data_type: float, description: "Chance that the arrival delay is 60 or more, in minutes."}

      - name: copula_scenarios
        description: One row per weather scenario, averaged over the chosen flights.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: selection, data_type: varchar, description: Which flights.}
          - {name: scenario, data_type: varchar, description: Its name.}
          - {name: flights, data_type: bigint, description: Flights averaged over.}
          - {name: departure_late_probability, data_type: float, description: '{{ doc("departure_late_probability") }}'}
          - {name: arrival_late_probability, data_type: float, description: '{{ doc("arrival_late_probability") }}'}
          - {name: both_late_probability, data_type: float, description: '{{ doc("both_late_probability") }}'}
          - {name: expected_departure_delay_min, data_type: float, description: '{{ doc("expected_departure_delay_min") }}'}
          - {name: expected_arrival_delay_min, data_type: float, description: '{{ doc("expected_arrival_delay_min") }}'}
          - {name: alike_flights, data_type: bigint, description: Loaded flights with weather at least as bad at either end.}
          - {name: cancelled_or_diverted_share, data_type: double, description: "The share of those that was cancelled or diverted, which the chances leave out."}
          - {name: arrival_late_change, data_type: double, description: The chance of arriving late less that as observed.}
          - {name: matched_arrival_late_change, data_type: double, description: '{{ doc("matched_arrival_late_change") }}'}
          - {name: matched_cancelled_change, data_type: double, description: '{{ doc("matched_cancelled_change") }}'}
