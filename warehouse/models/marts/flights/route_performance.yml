models:
  - name: route_performance
    description: One row per carrier, route and day, with outcomes as BTS defines them.
    data_tests:
      - unique: {name: route_performance_key, column_name: "(carrier, origin, dest, flight_date)"}
    columns:
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: dest, description: '{{ doc("flights_dest") }}'}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: flights, description: Scheduled flights.}
      - {name: on_time_flights, description: Those that arrived less than 15 min late.}
      - {name: late_flights, description: Those that arrived 15 min late or more.}
      - {name: cancelled_flights, description: Those that were cancelled.}
      - {name: diverted_flights, description: Those that were diverted.}
      - {name: unknown_flights, description: Those whose arrival is not on record.}
      - {name: unfinished_flights, description: Those of the unknown ones that are still to leave or arrive.}
      - {name: carrier_delay_min, description: '{{ doc("carrier_delay_min") }}'}
      - {name: weather_delay_min, description: '{{ doc("weather_delay_min") }}'}
      - {name: nas_delay_min, description: '{{ doc("nas_delay_min") }}'}
      - {name: security_delay_min, description: '{{ doc("security_delay_min") }}'}
      - {name: late_aircraft_delay_min, description: '{{ doc("late_aircraft_delay_min") }}'}
      - {name: departure_delay_min, description: "Total departure delay, with early as 0."}
      - {name: arrival_delay_min, description: "Total arrival delay, with early as 0."}
