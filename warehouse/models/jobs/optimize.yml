exposures:
  - name: optimize
    type: ml
    description: Schedule moves, from the twin's inputs and the flights.
    owner: {name: knockon}
    depends_on:
      - ref('planned_flights')
      - ref('movements')
      - ref('flights')
      - ref('late_turns')
      - ref('twin_features')
      - ref('airport_slots')
      - ref('late_aircraft')
      - ref('taf_slots')
      - ref('unimpeded_taxi_out')
      - ref('delay_series')
      - ref('weather_hourly')

sources:
  - name: optimize
    schema: results
    tables:
      - name: schedule_slots
        description: One row per half hour of a plan.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("taxi_predictions_airport") }}'}
          - {name: slot_start_utc, data_type: timestamp, description: '{{ doc("taf_slots_slot_start_utc") }}'}
          - {name: departures_before, data_type: integer, description: Scheduled departures before the moves.}
          - {name: departures_after, data_type: integer, description: Scheduled departures after the moves.}
          - {name: arrivals_before, data_type: integer, description: Scheduled arrivals before the moves.}
          - {name: arrivals_after, data_type: integer, description: Scheduled arrivals after the moves.}
          - {name: delay_before_min, data_type: double, description: "The slot's total excess taxi-out and arrival delay before the moves, as modelled."}
          - {name: delay_after_min, data_type: double, description: "The slot's total excess taxi-out and arrival delay after the moves, as modelled."}

      - name: schedule_moves
        description: One row per flight that a plan moves.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: flight_id, data_type: bigint, description: '{{ doc("planned_flights_flight_id") }}'}
          - {name: shift_min, data_type: integer, description: How much later it is to go.}
          - {name: flight_date, data_type: date, description: Local date of its scheduled departure.}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: flight_number, data_type: integer, description: '{{ doc("flight_number") }}'}
          - {name: origin, data_type: varchar, description: '{{ doc("origin") }}'}
          - {name: dest, data_type: varchar, description: '{{ doc("dest") }}'}
          - {name: direction, data_type: varchar, description: "`departure` or `arrival` at the airport planned for."}
          - {name: scheduled_utc, data_type: timestamp, description: When it was due there.}
          - {name: tail_number, data_type: varchar, description: Its aircraft.}
          - {name: ground_after_min, data_type: integer, description: "The aircraft's time on the ground after it, before the move."}
          - {name: knock_on_min, data_type: double, description: "The delay that its aircraft's later flights can expect to inherit from the move."}
