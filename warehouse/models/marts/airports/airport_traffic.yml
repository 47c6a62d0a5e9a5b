models:
  - name: airport_traffic
    description: One row per airport and hour of scheduled time, from ASPM on its days and otherwise from the flights.
    data_tests:
      - unique: {name: airport_traffic_key, column_name: "(airport, hour_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: hour_utc, description: '{{ doc("hour_utc") }}'}
      - {name: source, description: "`aspm` or `flights`. ASPM counts more flights, so do not mix them in one series."}
      - {name: scheduled_departures, description: '{{ doc("scheduled_departures") }}'}
      - {name: scheduled_arrivals, description: '{{ doc("scheduled_arrivals") }}'}
      - {name: measured_departures, description: '{{ doc("measured_departures") }}'}
      - {name: measured_arrivals, description: '{{ doc("measured_arrivals") }}'}
      - {name: on_time_gate_departure_pct, description: '{{ doc("on_time_gate_departure_pct") }}'}
      - {name: on_time_airport_departure_pct, description: '{{ doc("on_time_airport_departure_pct") }}'}
      - {name: on_time_gate_arrival_pct, description: '{{ doc("on_time_gate_arrival_pct") }}'}
      - {name: gate_departure_delay_min, description: '{{ doc("gate_departure_delay_min") }}'}
      - {name: taxi_out_min, description: '{{ doc("taxi_out_min") }}'}
      - {name: taxi_out_delay_min, description: '{{ doc("taxi_out_delay_min") }}'}
      - {name: airport_departure_delay_min, description: '{{ doc("airport_departure_delay_min") }}'}
      - {name: gate_arrival_delay_min, description: '{{ doc("gate_arrival_delay_min") }}'}
      - {name: airborne_delay_min, description: '{{ doc("airborne_delay_min") }}'}
      - {name: taxi_in_delay_min, description: '{{ doc("taxi_in_delay_min") }}'}
      - {name: block_delay_min, description: '{{ doc("block_delay_min") }}'}
      - {name: taxi_in_min, description: Mean taxi-in time. Flights only.}
