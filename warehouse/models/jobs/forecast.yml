exposures:
  - name: forecast
    type: ml
    description: Every flight that has yet to arrive, and every airport's next hours.
    owner: {name: knockon}
    depends_on:
      - ref('flight_legs')
      - ref('turnarounds')
      - ref('airport_weather')
      - ref('taf_slots')
      - ref('delay_series')

sources:
  - name: forecast
    schema: results
    tables:
      - name: flight_forecasts
        description: One row per flight and instant of issue. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: flight_id, data_type: bigint, description: '{{ doc("planned_flights_flight_id") }}'}
          - {name: flight_date, data_type: date, description: '{{ doc("flight_date") }}'}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: flight_number, data_type: integer, description: '{{ doc("flight_number") }}'}
          - {name: tail_number, data_type: varchar, description: '{{ doc("tail_number") }}'}
          - {name: origin, data_type: varchar, description: '{{ doc("origin") }}'}
          - {name: dest, data_type: varchar, description: '{{ doc("dest") }}'}
          - {name: scheduled_departure_utc, data_type: timestamp, description: As in marts.flights.}
          - {name: scheduled_arrival_utc, data_type: timestamp, description: As in marts.flights.}
          - {name: issued_at_utc, data_type: timestamp, description: '{{ doc("forecast_issued_at_utc") }}'}
          - {name: lead_min, data_type: integer, description: From the issue to the scheduled departure; negative once it is due.}
          - {name: split, data_type: varchar, description: "`forecast`, or `test` for a sample of the held-out days at 0, 1, 3 and 6 hours before departure."}
          - {name: has_left, data_type: boolean, description: Whether it had left the gate. Its departure is then the actual one.}
          - {name: departure_utc, data_type: timestamp, description: Median time of leaving the gate.}
          - {name: arrival_utc, data_type: timestamp, description: Median time of reaching the gate.}
          - {name: departure_delay_min, data_type: float, description: "Median departure delay, given that it flies. Early is negative."}
          - {name: departure_lower_min, data_type: float, description: '{{ doc("arrival_lower_min") }}'}
          - {name: departure_upper_min, data_type: float, description: '{{ doc("arrival_upper_min") }}'}
          - {name: departure_late_probability, data_type: float, description: '{{ doc("departure_late_probability") }}'}
          - {name: arrival_delay_min, data_type: float, description: '{{ doc("forecast_arrival_delay_min") }}'}
          - {name: arrival_lower_min, data_type: float, description: '{{ doc("arrival_lower_min") }}'}
          - {name: arrival_upper_min, data_type: float, description: '{{ doc("arrival_upper_min") }}'}
          - {name: arrival_late_probability, data_type: float, description: '{{ doc("arrival_late_probability") }}'}
          - {name: cancel_probability, data_type: float, description: '{{ doc("cancel_probability") }}'}
          - {name: inherited_delay_min, data_type: float, description: "Mean departure delay expected from its inbound aircraft. Null without a tail number, and in the test split."}
          - {name: inbound_flight_id, data_type: bigint, description: The leg that brings its aircraft.}
          - {name: inbound_flight, data_type: varchar, description: That leg in words.}
          - {name: root_flight_id, data_type: bigint, description: "The flight that started most of the inherited delay, if that is a minute or more."}
          - {name: root_flight, data_type: varchar, description: That flight in words.}
          - {name: rule_arrival_delay_min, data_type: float, description: '{{ doc("rule_arrival_delay_min") }}'}
          - {name: usual_arrival_delay_min, data_type: float, description: '{{ doc("usual_arrival_delay_min") }}'}
          - {name: usual_arrival_late_probability, data_type: float, description: '{{ doc("usual_arrival_late_probability") }}'}
          - {name: usual_cancel_probability, data_type: float, description: '{{ doc("usual_cancel_probability") }}'}

      - name: airport_outlook
        description: One row per airport and coming hour that has flights. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("airport") }}'}
          - {name: issued_at_utc, data_type: timestamp, description: '{{ doc("forecast_issued_at_utc") }}'}
          - {name: slot_start_utc, data_type: timestamp, description: Start of the hour for which the flights are scheduled.}
          - {name: departures, data_type: integer, description: "Scheduled departures, with those that have happened or been cancelled."}
          - {name: predicted_min, data_type: float, description: "Median forecast of the mean departure delay of those that fly, with an early one as 0."}
          - {name: lower_min, data_type: float, description: '{{ doc("arrival_lower_min") }}'}
          - {name: upper_min, data_type: float, description: '{{ doc("arrival_upper_min") }}'}
          - {name: mean_min, data_type: float, description: "The mean forecast, which adds up over hours and airports."}
          - {name: late_departures, data_type: float, description: How many are expected to be 15 minutes late or more.}
          - {name: cancelled_departures, data_type: float, description: How many are expected to be cancelled.}
          - {name: arrivals, data_type: integer, description: "Scheduled arrivals, with those that have happened or been cancelled."}
          - {name: arrival_predicted_min, data_type: float, description: "Median forecast of the mean arrival delay of those that fly, with an early one as 0."}
          - {name: arrival_lower_min, data_type: float, description: '{{ doc("arrival_lower_min") }}'}
          - {name: arrival_upper_min, data_type: float, description: '{{ doc("arrival_upper_min") }}'}
          - {name: arrival_mean_min, data_type: float, description: "The mean forecast, which adds up over hours and airports."}
          - {name: late_arrivals, data_type: float, description: How many are expected to be 15 minutes late or more.}
          - {name: cancelled_arrivals, data_type: float, description: How many are expected to be cancelled.}

      - name: what_if_flights
        description: One row per flight that a hold or a closure delays. Only recent runs keep theirs.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: flight_id, data_type: bigint, description: '{{ doc("planned_flights_flight_id") }}'}
          - {name: flight_date, data_type: date, description: '{{ doc("flight_date") }}'}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: flight_number, data_type: integer, description: '{{ doc("flight_number") }}'}
          - {name: tail_number, data_type: varchar, description: '{{ doc("tail_number") }}'}
          - {name: origin, data_type: varchar, description: '{{ doc("origin") }}'}
          - {name: dest, data_type: varchar, description: '{{ doc("dest") }}'}
          - {name: scheduled_departure_utc, data_type: timestamp, description: As in marts.flights.}
          - {name: extra_departure_min, data_type: float, description: Mean minutes added to its departure.}
          - {name: extra_inherited_min, data_type: float, description: "Of those, the minutes that its inbound aircraft brings."}
          - {name: extra_arrival_min, data_type: float, description: Mean minutes added to its arrival.}
          - {name: extra_arrival_late_probability, data_type: float, description: Added chance of arriving 15 minutes late or more.}

  - name: forecast_record
    schema: ops
    tables:
      - name: kept_forecasts
        description: One row per flight and lead, until the scores of its day are settled.
        columns:
          - {name: flight_id, data_type: bigint, description: '{{ doc("planned_flights_flight_id") }}'}
          - {name: flight_date, data_type: date, description: '{{ doc("flight_date") }}'}
          - {name: is_replay, data_type: boolean, description: '{{ doc("is_replay") }}'}
          - {name: lead_h, data_type: integer, description: '{{ doc("lead_h") }}'}
          - {name: issued_at_utc, data_type: timestamp, description: '{{ doc("forecast_issued_at_utc") }}'}
          - {name: arrival_delay_min, data_type: float, description: '{{ doc("forecast_arrival_delay_min") }}'}
          - {name: arrival_lower_min, data_type: float, description: '{{ doc("arrival_lower_min") }}'}
          - {name: arrival_upper_min, data_type: float, description: '{{ doc("arrival_upper_min") }}'}
          - {name: arrival_late_probability, data_type: float, description: '{{ doc("arrival_late_probability") }}'}
          - {name: cancel_probability, data_type: float, description: '{{ doc("cancel_probability") }}'}
          - {name: rule_arrival_delay_min, data_type: float, description: '{{ doc("rule_arrival_delay_min") }}'}
          - {name: usual_arrival_delay_min, data_type: float, description: '{{ doc("usual_arrival_delay_min") }}'}
          - {name: usual_arrival_late_probability, data_type: float, description: '{{ doc("usual_arrival_late_probability") }}'}
          - {name: usual_cancel_probability, data_type: float, description: '{{ doc("usual_cancel_probability") }}'}

      - name: settled_scores
        description: The rows of marts.forecast_scores that no longer change.
        columns:
          - {name: flight_date, data_type: date, description: '{{ doc("flight_date") }}'}
          - {name: is_replay, data_type: boolean, description: '{{ doc("is_replay") }}'}
          - {name: lead_h, data_type: integer, description: '{{ doc("lead_h") }}'}
          - {name: model, data_type: varchar, description: '{{ doc("scores_model") }}'}
          - {name: flights, data_type: bigint, description: '{{ doc("scores_flights") }}'}
          - {name: awaited_flights, data_type: bigint, description: '{{ doc("awaited_flights") }}'}
          - {name: mae_min, data_type: double, description: '{{ doc("scores_mae_min") }}'}
          - {name: log_loss, data_type: double, description: '{{ doc("scores_log_loss") }}'}
          - {name: cancel_log_loss, data_type: double, description: '{{ doc("cancel_log_loss") }}'}
          - {name: coverage, data_type: double, description: '{{ doc("scores_coverage") }}'}
          - {name: predicted_late_share, data_type: double, description: '{{ doc("predicted_late_share") }}'}
          - {name: late_share, data_type: double, description: '{{ doc("scores_late_share") }}'}
