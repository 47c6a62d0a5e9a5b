models:
  - name: late_aircraft
    description: >
      One row per airport, half hour and time of issue up to six hours before it starts, with the lateness then on its way to it.
      Filter on `airport`.
    columns:
      - {name: airport, description: "The airport in marts.airports."}
      - {name: issued_at_utc, description: "What was known by then is used."}
      - {name: slot_start_utc, description: "Start of the half hour."}
      - {name: inherited_delay_min, description: "Mean delay that their aircraft's lateness will force on its departures, each capped at 180."}
      - {name: expected_arrival_delay_min, description: "Mean delay that its arrivals can no longer avoid, each capped at 180."}

  - name: twin_features
    description: >
      One row per airport and slot, with the twin's inputs. Filter on `airport`.
    columns:
      - {name: airport, description: "The airport in marts.airports."}
      - {name: slot_start_utc, description: "As in marts.airport_slots."}
      - {name: slot_start_local, description: "As in marts.airport_slots."}
      - {name: slot_min, description: "As in marts.airport_slots."}
      - {name: scheduled_departures, description: "As in marts.airport_slots."}
      - {name: scheduled_arrivals, description: "As in marts.airport_slots."}
      - {name: departure_delay_min, description: "As in marts.airport_slots."}
      - {name: arrival_delay_min, description: "As in marts.airport_slots."}
      - {name: taxi_out_min, description: "As in marts.airport_slots."}
      - {name: gate_outs, description: "As in marts.airport_slots."}
      - {name: gate_out_delay_min, description: "As in marts.airport_slots."}
      - {name: gate_ins, description: "As in marts.airport_slots."}
      - {name: gate_in_delay_min, description: "As in marts.airport_slots."}
      - {name: take_off_taxi_min, description: "As in marts.airport_slots."}
      - {name: overdue_departures, description: "As in marts.airport_slots."}
      - {name: overdue_arrivals, description: "As in marts.airport_slots."}
      - {name: wind_mph, description: "As in marts.airport_slots."}
      - {name: visibility_mi, description: "As in marts.airport_slots."}
      - {name: precipitation_mm, description: "As in marts.airport_slots."}
      - {name: atmap_score, description: "As in marts.airport_slots."}
      - {name: is_scheduled, description: "Whether this day's schedule is loaded. If not, its demand is null."}
      - {name: fortnight_departure_delay_min, description: "Median departure_delay_min of this slot over the 14 days that end two days before."}
      - {name: fortnight_arrival_delay_min, description: "Median arrival_delay_min of this slot over the 14 days that end two days before."}
      - {name: fortnight_taxi_out_min, description: "Median taxi_out_min of this slot over the 14 days that end two days before."}
      - {name: day_departure_delay_min, description: "Mean delay of the flights that left in the 24 hours to the slot's end."}
      - {name: day_arrival_delay_min, description: "The same for those that arrived."}

  - name: planned_flights
    description: >
      One row per flight and end of it, as scheduled, with the aircraft's time on the ground after it.
    columns:
      - {name: airport, description: "The airport in marts.airports."}
      - {name: direction, description: "`departure` or `arrival` at that airport."}
      - {name: scheduled_utc, description: "When it is due there."}
      - {name: ground_after_min, description: "From its scheduled arrival to the aircraft's next scheduled departure. Null if there is none."}
      - {name: flight_id, description: "As in marts.flights."}
      - {name: flight_date, description: "As in marts.flights."}
      - {name: carrier, description: "As in marts.flights."}
      - {name: flight_number, description: "As in marts.flights."}
      - {name: tail_number, description: "As in marts.flights."}
      - {name: origin, description: "As in marts.flights."}
      - {name: dest, description: "As in marts.flights."}
      - {name: scheduled_departure_utc, description: "As in marts.flights."}
      - {name: gate_out_utc, description: "As in marts.flights."}
      - {name: status, description: "As in marts.flights."}
