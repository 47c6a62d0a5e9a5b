models:
  - name: recent_conditions
    description: One row per airport and half hour, with what had happened there before it started.
    data_tests:
      - unique: {name: recent_conditions_key, column_name: "(airport, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: slot_start_utc, description: '{{ doc("taf_slots_slot_start_utc") }}'}
      - {name: recent_departures, description: Flights that left the gate in the two hours before.}
      - {name: recent_arrivals, description: Flights that reached the gate in them.}
      - {name: recent_departure_delay_min, description: "Mean delay of those departures, with each half hour capped at 120."}
      - {name: recent_arrival_delay_min, description: The same for those arrivals.}
      - {name: day_departure_delay_min, description: The same for the departures of the 24 hours before.}
      - {name: day_arrival_delay_min, description: The same for the arrivals of the 24 hours before.}
      - {name: overdue_departures, description: Flights past their departure time and still at the gate.}
      - {name: overdue_arrivals, description: Flights past their arrival time and not yet at the gate.}
      - {name: recent_taxi_min, description: Mean taxi-out of the take-offs in the two hours before.}
