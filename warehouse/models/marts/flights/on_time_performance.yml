models:
  - name: on_time_performance
    description: >
      One row per carrier, airport and day, and for each value of the user's own labels. Departures count at their
      origin and arrivals at their destination, both on the day of departure.
    data_tests:
      - unique: {name: on_time_performance_key, column_name: "(carrier, airport, flight_date)"}
    columns:
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: scheduled_departures, description: Flights due to leave the airport.}
      - {name: cancelled_departures, description: Those that were cancelled.}
      - {name: operated_departures, description: Those that left. The completion factor is their share of these and the cancelled.}
      - {name: measured_departures, description: Those of the operated whose departure delay is on record.}
      - {name: d0_departures, description: Those of the measured that left on time or early. D0 is their share.}
      - {name: scheduled_arrivals, description: Flights due to fly to the airport.}
      - {name: diverted_arrivals, description: Those that were diverted.}
      - {name: measured_arrivals, description: "Those whose outcome is on record: an arrival delay, a cancellation or a diversion."}
      - {name: a14_arrivals, description: "Those of the measured that arrived less than 15 min late. A14 is their share, as BTS counts."}
      - {name: departure_delay_min, description: "Total delay of the measured departures, with early as 0."}
      - {name: own_delay_min, description: The part of that which is not inherited.}
      - {name: inherited_delay_min, description: '{{ doc("inherited_delay_min") }}'}
      - {name: arrival_delay_min, description: "Total delay of the arrivals, with early as 0."}
      - {name: carrier_delay_min, description: '{{ doc("carrier_delay_min") }}'}
      - {name: weather_delay_min, description: '{{ doc("weather_delay_min") }}'}
      - {name: nas_delay_min, description: '{{ doc("nas_delay_min") }}'}
      - {name: security_delay_min, description: '{{ doc("security_delay_min") }}'}
      - {name: late_aircraft_delay_min, description: '{{ doc("late_aircraft_delay_min") }}'}
