models:
  - name: flight_traffic
    description: >
      One row per flight, with airport_traffic over the six whole hours before its scheduled departure at the origin,
      and before its scheduled arrival at the destination. Means are weighted by flights.
    columns:
      - {name: flight_id, description: '{{ doc("flight_id") }}', data_tests: [unique, not_null]}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: origin_source, description: Source of the origin's window.}
      - {name: dest_source, description: Source of the destination's window.}
      - {name: origin_scheduled_departures, description: Flights scheduled to leave.}
      - {name: origin_on_time_gate_departure_pct, description: Percentage that left the gate less than 15 min late.}
      - {name: origin_on_time_airport_departure_pct, description: Percentage that took off on time. ASPM only.}
      - {name: origin_gate_departure_delay_min, description: Mean delay at gate-out. Some ASPM exports count early as negative.}
      - {name: origin_taxi_out_min, description: Mean taxi-out time.}
      - {name: origin_taxi_out_delay_min, description: Mean taxi-out beyond unimpeded. ASPM only.}
      - {name: origin_airport_departure_delay_min, description: Mean delay at take-off. ASPM only.}
      - {name: dest_scheduled_arrivals, description: Flights scheduled to arrive.}
      - {name: dest_on_time_gate_arrival_pct, description: Percentage that reached the gate less than 15 min late.}
      - {name: dest_gate_arrival_delay_min, description: Mean delay at gate-in.}
      - {name: dest_taxi_in_delay_min, description: Mean taxi-in beyond unimpeded. ASPM only.}
      - {name: dest_block_delay_min, description: Mean time from gate to gate beyond the schedule.}
