models:
  - name: recent_conditions
    description: >
      One row per airport and half hour, with what had happened there before it started.
    columns:
      - {name: airport, description: "The airport in marts.airports."}
      - {name: slot_start_utc, description: "Start of the half hour."}
      - {name: recent_departures, description: "Flights that left the gate in the two hours before."}
      - {name: recent_arrivals, description: "Flights that reached the gate in them."}
      - {name: recent_departure_delay_min, description: "Mean delay of those departures, with each half hour capped at 120."}
      - {name: recent_arrival_delay_min, description: "The same for those arrivals."}
      - {name: day_departure_delay_min, description: "The same for the departures of the 24 hours before."}
      - {name: day_arrival_delay_min, description: "The same for the arrivals of the 24 hours before."}
      - {name: overdue_departures, description: "Flights past their departure time and still at the gate."}
      - {name: overdue_arrivals, description: "Flights past their arrival time and not yet at the gate."}
      - {name: recent_taxi_min, description: "Mean taxi-out of the take-offs in the two hours before."}

  - name: inbound_aircraft
    description: >
      One row per flight with a known inbound flight. The aircraft is the one that flew, so a late swap is hindsight.
    columns:
      - {name: flight_id, description: "The flight in marts.flights."}
      - {name: inbound_state, description: "`arrived`, `on its way` or `not left` when this flight is due to leave."}
      - {name: inbound_ground_min, description: "Scheduled ground time between the two, up to 120."}
      - {name: inbound_delay_min, description: "Its expected arrival delay, within -30 and 120."}
      - {name: inbound_shortfall_min, description: "Its expected arrival plus a turn of up to 30 min, less this flight's departure time, within -90 and 120."}

  - name: copula_features
    description: >
      One row per flight, with the terms that the copula model can use.
    columns:
      - {name: flight_id, description: "The flight in marts.flights."}
      - {name: flight_date, description: "Local date of the scheduled departure."}
      - {name: carrier, description: "Operating carrier."}
      - {name: flight_number, description: "Its flight number."}
      - {name: origin, description: "Airport of departure."}
      - {name: dest, description: "Airport of arrival."}
      - {name: departure_lateness_min, description: "Departure delay with early as 0. Null if cancelled."}
      - {name: arrival_lateness_min, description: "Arrival delay with early as 0."}
      - {name: distance_mi, description: "Length of the route."}
      - {name: block_slack_min, description: "Scheduled time beyond what its distance and direction usually take."}
      - {name: origin_region, description: "The origin's US census region, or `other`."}
      - {name: dest_region, description: "The same for the destination."}
      - {name: departure_period, description: "Morning from 6, midday from 10, evening from 16 or night from 20, local time."}
      - {name: arrival_period, description: "The same for the scheduled arrival."}
      - {name: weekday, description: "`weekday`, `saturday` or `sunday`."}
      - {name: season, description: "Northern season by month; spring starts in March."}
      - {name: origin_scheduled_departures, description: "As in marts.flight_traffic."}
      - {name: origin_on_time_gate_departure_pct, description: "As in marts.flight_traffic."}
      - {name: origin_on_time_airport_departure_pct, description: "As in marts.flight_traffic."}
      - {name: origin_gate_departure_delay_min, description: "As in marts.flight_traffic."}
      - {name: origin_taxi_out_min, description: "As in marts.flight_traffic."}
      - {name: origin_taxi_out_delay_min, description: "As in marts.flight_traffic."}
      - {name: origin_airport_departure_delay_min, description: "As in marts.flight_traffic."}
      - {name: dest_scheduled_arrivals, description: "As in marts.flight_traffic."}
      - {name: dest_on_time_gate_arrival_pct, description: "As in marts.flight_traffic."}
      - {name: dest_gate_arrival_delay_min, description: "As in marts.flight_traffic."}
      - {name: dest_taxi_in_delay_min, description: "As in marts.flight_traffic."}
      - {name: dest_block_delay_min, description: "As in marts.flight_traffic."}
      - {name: origin_wind_mph, description: "As in marts.flight_weather."}
      - {name: origin_precipitation_mm, description: "As in marts.flight_weather."}
      - {name: origin_thunderstorm_pct, description: "As in marts.flight_weather."}
      - {name: origin_visibility_mi, description: "As in marts.flight_weather."}
      - {name: dest_wind_mph, description: "As in marts.flight_weather."}
      - {name: dest_precipitation_mm, description: "As in marts.flight_weather."}
      - {name: dest_thunderstorm_pct, description: "As in marts.flight_weather."}
      - {name: dest_visibility_mi, description: "As in marts.flight_weather."}
      - {name: route_wind_mph, description: "As in marts.flight_weather."}
      - {name: route_precipitation_mm, description: "As in marts.flight_weather."}
      - {name: route_thunderstorm_pct, description: "As in marts.flight_weather."}
      - {name: route_visibility_mi, description: "As in marts.flight_weather."}
      - {name: route_cells, description: "As in marts.flight_weather."}
      - {name: route_unknown_share, description: "As in marts.flight_weather."}
      - {name: origin_last_wind_mph, description: "marts.weather_grid in the origin's cell, in the last whole hour before departure."}
      - {name: origin_last_precipitation_mm, description: "marts.weather_grid in the origin's cell, in the last whole hour before departure."}
      - {name: origin_last_thunderstorm_pct, description: "marts.weather_grid in the origin's cell, in the last whole hour before departure."}
      - {name: origin_last_visibility_mi, description: "marts.weather_grid in the origin's cell, in the last whole hour before departure."}
      - {name: inbound_state, description: "As in marts.inbound_aircraft, or `unknown`."}
      - {name: inbound_ground_min, description: "As in marts.inbound_aircraft."}
      - {name: inbound_delay_min, description: "As in marts.inbound_aircraft."}
      - {name: inbound_shortfall_min, description: "As in marts.inbound_aircraft."}
      - {name: origin_recent_departures, description: "marts.recent_conditions of departures at the origin, when the flight is due to leave."}
      - {name: origin_overdue_departures, description: "marts.recent_conditions of departures at the origin, when the flight is due to leave."}
      - {name: origin_recent_delay_min, description: "marts.recent_conditions of departures at the origin, when the flight is due to leave."}
      - {name: origin_day_delay_min, description: "marts.recent_conditions of departures at the origin, when the flight is due to leave."}
      - {name: origin_recent_taxi_min, description: "marts.recent_conditions of departures at the origin, when the flight is due to leave."}
      - {name: dest_recent_arrivals, description: "marts.recent_conditions of arrivals at the destination, when the flight is due to leave."}
      - {name: dest_overdue_arrivals, description: "marts.recent_conditions of arrivals at the destination, when the flight is due to leave."}
      - {name: dest_recent_delay_min, description: "marts.recent_conditions of arrivals at the destination, when the flight is due to leave."}
      - {name: dest_day_delay_min, description: "marts.recent_conditions of arrivals at the destination, when the flight is due to leave."}
      - {name: route_recent_block_delay_min, description: "Mean minutes that the carrier's flights on this route lost between the gates, from 15 to 2 days before, within ±60."}
      - {name: route_recent_departure_delay_min, description: "Their mean departure delay, capped at 30."}
      - {name: route_recent_taxi_min, description: Their mean taxi-out.}
      - {name: network_recent_delay_min, description: "Mean delay of all arrivals in the two hours before it is due to leave."}
      - {name: is_live, description: "Whether the loaded data reaches its departure, so that those conditions are known."}
