exposures:
  - name: retime
    type: ml
    description: Shifts for a carrier's schedule, from its aircraft's earlier delays.
    owner: {name: knockon}
    depends_on:
      - ref('leg_delays')
      - ref('flights')

sources:
  - name: retime
    schema: results
    tables:
      - name: retimed_flights
        description: One row per flight that a retiming shifts.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: flight_id, data_type: bigint, description: '{{ doc("flight_id") }}'}
          - {name: shift_min, data_type: integer, description: How much later it is to leave and arrive; negative if earlier.}
          - {name: flight_date, data_type: date, description: '{{ doc("flight_date") }}'}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: flight_number, data_type: integer, description: '{{ doc("flight_number") }}'}
          - {name: tail_number, data_type: varchar, description: '{{ doc("tail_number") }}'}
          - {name: origin, data_type: varchar, description: '{{ doc("origin") }}'}
          - {name: dest, data_type: varchar, description: '{{ doc("dest") }}'}
          - {name: scheduled_departure_local, data_type: timestamp, description: '{{ doc("scheduled_departure_local") }}'}
          - {name: scheduled_departure_utc, data_type: timestamp, description: '{{ doc("scheduled_departure_utc") }}'}
          - {name: scheduled_arrival_utc, data_type: timestamp, description: '{{ doc("scheduled_arrival_utc") }}'}
          - {name: new_departure_local, data_type: timestamp, description: "Its departure after the shift, on the origin's clock."}
          - {name: new_departure_utc, data_type: timestamp, description: The same in UTC.}
          - {name: new_arrival_utc, data_type: timestamp, description: Its arrival after the shift.}

      - name: retiming_gains
        description: One row per budget of ground time and kind of replay. The gains are replayed, not observed.
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: budget_min, data_type: double, description: "The extra ground time allowed, in minutes a flight."}
          - {name: replayed_on, data_type: varchar, description: "`own days` for the period's real own delays, or `earlier days` for delays drawn from before it."}
          - {name: is_chosen, data_type: boolean, description: Whether this is the plan in retimed_flights.}
          - {name: added_ground_min, data_type: double, description: "The extra ground time used, in minutes a flight."}
          - {name: shifted_flights, data_type: integer, description: Flights that the plan shifts.}
          - {name: inherited_before_min, data_type: double, description: The period's inherited delay without the shifts.}
          - {name: inherited_after_min, data_type: double, description: The same with them.}
          - {name: saved_min, data_type: double, description: The difference.}
          - {name: inherited_cut, data_type: double, description: The share of inherited delay that is saved.}
          - {name: even_padding_cut, data_type: double, description: The share saved if the whole budget is spread evenly over the day's turns.}
          - {name: on_time_before, data_type: double, description: Share of flights that arrive less than 15 min late. Draws have no cancellations.}
          - {name: on_time_after, data_type: double, description: The same with the shifts.}
          - {name: on_time_points, data_type: double, description: The difference in percentage points.}

      - name: turn_gains
        description: "One row per repeating turn of the schedule as it stands, with what five more minutes would save on earlier days' delays."
        columns:
          - {name: run_id, data_type: varchar, description: '{{ doc("run_id") }}'}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: inbound_flight, data_type: varchar, description: The flight that brings the aircraft.}
          - {name: inbound_origin, data_type: varchar, description: '{{ doc("inbound_origin") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("turn_airport") }}'}
          - {name: flight, data_type: varchar, description: The flight that takes it on.}
          - {name: dest, data_type: varchar, description: '{{ doc("dest") }}'}
          - {name: turns, data_type: integer, description: How often the period has this turn.}
          - {name: scheduled_ground_min, data_type: double, description: Their median scheduled time on the ground.}
          - {name: needed_ground_min, data_type: double, description: '{{ doc("needed_ground_min") }}'}
          - {name: saved_min, data_type: double, description: "Inherited minutes saved over the period, on all of the aircraft's later legs."}
          - {name: saved_per_turn_min, data_type: double, description: The same for each turn.}
