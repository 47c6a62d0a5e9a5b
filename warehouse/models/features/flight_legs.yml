models:
  - name: flight_legs
    description: One row per flight with a scheduled departure, with the minutes at which its events become known.
    data_tests:
      - unique: {name: flight_legs_key, column_name: flight_id}
    columns:
      - {name: flight_id, description: '{{ doc("planned_flights_flight_id") }}'}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: carrier, description: '{{ doc("carrier") }}'}
      - {name: flight_number, description: '{{ doc("flight_number") }}'}
      - {name: tail_number, description: '{{ doc("tail_number") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: dest, description: '{{ doc("dest") }}'}
      - {name: due_out_minute, description: "Scheduled departure. Like every `_minute`, it counts from the start of 1970 in UTC."}
      - {name: due_in_minute, description: Scheduled arrival.}
      - {name: gate_out_minute, description: When it left the gate.}
      - {name: wheels_off_minute, description: When it took off.}
      - {name: gate_in_minute, description: When it reached the gate.}
      - {name: cancelled_minute, description: When its cancellation became known.}
      - {name: awaited_out_minute, description: "When its departure stopped, or will stop, being awaited."}
      - {name: awaited_in_minute, description: The same for its arrival.}
      - {name: taxied_minute, description: "When it stopped, or will stop, counting as taxiing out."}
      - {name: estimated_out_minute, description: The feed's estimate of its departure.}
      - {name: estimated_in_minute, description: The feed's estimate of its arrival.}
      - {name: seen_until_minute, description: "How far its origin's feed can be trusted, if that has stopped."}
      - {name: followed_minute, description: Until when it gets a forecast.}
      - {name: reports_take_off, description: Whether its file has take-off times.}
      - {name: local_minute, description: Scheduled departure on its origin's clock.}
      - {name: needed_ground_min, description: "The time that its turn needs, as learned before its day."}
      - {name: origin_latitude, description: Of its origin.}
      - {name: origin_longitude, description: Of its origin.}
      - {name: dest_latitude, description: Of its destination.}
      - {name: dest_longitude, description: Of its destination.}
