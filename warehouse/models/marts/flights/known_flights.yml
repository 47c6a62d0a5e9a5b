models:
  - name: known_flights
    description: >
      One row per flight, as in marts.flights. With the variable `knockon_as_of`, all that happened from that instant on
      is erased. Every other view reads its flights here.
    columns:
      - {name: flight_id, description: '{{ doc("flights_flight_id") }}', data_tests: [unique, not_null]}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: flight_number, description: '{{ doc("flights_flight_number") }}'}
      - {name: tail_number, description: '{{ doc("tail_number") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: dest, description: '{{ doc("flights_dest") }}'}
      - {name: scheduled_departure_local, description: '{{ doc("scheduled_departure_local") }}'}
      - {name: scheduled_departure_utc, description: '{{ doc("scheduled_departure_utc") }}'}
      - {name: scheduled_arrival_utc, description: '{{ doc("scheduled_arrival_utc") }}'}
      - {name: gate_out_utc, description: '{{ doc("gate_out_utc") }}'}
      - {name: wheels_off_utc, description: '{{ doc("wheels_off_utc") }}'}
      - {name: gate_in_utc, description: '{{ doc("gate_in_utc") }}'}
      - {name: departure_delay_min, description: '{{ doc("departure_delay_min") }}'}
      - {name: arrival_delay_min, description: '{{ doc("arrival_delay_min") }}'}
      - {name: departure_lateness_min, description: '{{ doc("departure_lateness_min") }}'}
      - {name: arrival_lateness_min, description: '{{ doc("arrival_lateness_min") }}'}
      - {name: taxi_out_min, description: '{{ doc("flights_taxi_out_min") }}'}
      - {name: taxi_in_min, description: '{{ doc("taxi_in_min") }}'}
      - {name: is_cancelled, description: '{{ doc("is_cancelled") }}'}
      - {name: is_diverted, description: '{{ doc("is_diverted") }}'}
      - {name: cancellation_code, description: '{{ doc("cancellation_code") }}'}
      - {name: carrier_delay_min, description: '{{ doc("carrier_delay_min") }}'}
      - {name: weather_delay_min, description: '{{ doc("weather_delay_min") }}'}
      - {name: nas_delay_min, description: '{{ doc("nas_delay_min") }}'}
      - {name: security_delay_min, description: '{{ doc("security_delay_min") }}'}
      - {name: late_aircraft_delay_min, description: '{{ doc("late_aircraft_delay_min") }}'}
      - {name: distance_mi, description: '{{ doc("distance_mi") }}'}
      - {name: marketing_carrier, description: '{{ doc("marketing_carrier") }}'}
      - {name: has_clock_conflict, description: '{{ doc("has_clock_conflict") }}'}
      - {name: file_id, description: '{{ doc("flights_file_id") }}'}
      - {name: line, description: '{{ doc("flights_line") }}'}
      - {name: status, description: '{{ doc("status") }}'}
      - {name: estimated_departure_utc, description: '{{ doc("estimated_departure_utc") }}'}
      - {name: estimated_arrival_utc, description: '{{ doc("estimated_arrival_utc") }}'}
      - {name: known_at_utc, description: '{{ doc("flights_known_at_utc") }}'}
      - {name: cancelled_at_utc, description: '{{ doc("flights_cancelled_at_utc") }}'}
      - {name: diverted_at_utc, description: '{{ doc("diverted_at_utc") }}'}
      - {name: reports_take_off, description: '{{ doc("reports_take_off") }}'}
      - {name: reports_arrival, description: '{{ doc("reports_arrival") }}'}
