models:
  - name: planned_flights
    description: One row per flight and end of it, as scheduled, with the aircraft's time on the ground after it.
    data_tests:
      - unique: {name: planned_flights_key, column_name: "(flight_id, direction)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: direction, description: "`departure` or `arrival` at that airport."}
      - {name: scheduled_utc, description: When it is due there.}
      - {name: ground_after_min, description: From its scheduled arrival to the aircraft's next scheduled departure. Null if there is none.}
      - {name: needed_after_min, description: The time that this next turn needs.}
      - {name: later_slacks_min, description: The slack of that turn and of the four after it.}
      - {name: flight_id, description: '{{ doc("planned_flights_flight_id") }}'}
      - {name: flight_date, description: As in marts.flights.}
      - {name: carrier, description: As in marts.flights.}
      - {name: flight_number, description: As in marts.flights.}
      - {name: tail_number, description: As in marts.flights.}
      - {name: origin, description: As in marts.flights.}
      - {name: dest, description: As in marts.flights.}
      - {name: scheduled_departure_utc, description: As in marts.flights.}
      - {name: gate_out_utc, description: As in marts.flights.}
      - {name: status, description: As in marts.flights.}
