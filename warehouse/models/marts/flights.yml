models:
  - name: flights
    description: One row per flight, counted once however many files hold it.
    columns: &flights
      - &flight_id {name: flight_id, description: "A stable hash of date, carrier, number, route and scheduled time."}
      - &flight_date {name: flight_date, description: Local date of the scheduled departure.}
      - &carrier {name: carrier, description: "Operating carrier, or the marketing one where no file names it. Its IATA code, if knockon knows that."}
      - {name: flight_number, description: "The carrier's flight number, without a letter after it."}
      - &tail_number {name: tail_number, description: Aircraft registration.}
      - &origin {name: origin, description: Airport of departure.}
      - &dest {name: dest, description: Scheduled airport of arrival.}
      - {name: scheduled_departure_local, description: Scheduled departure on the origin's clock.}
      - {name: scheduled_departure_utc, description: Scheduled departure from the gate. Null where it is not on record.}
      - {name: scheduled_arrival_utc, description: Scheduled arrival at the gate.}
      - {name: gate_out_utc, description: When it left the gate. A cancelled flight may have done so.}
      - {name: wheels_off_utc, description: When it took off.}
      - {name: gate_in_utc, description: When it reached the gate. Null if cancelled or diverted.}
      - {name: departure_delay_min, description: Minutes late at gate-out; negative if early.}
      - {name: arrival_delay_min, description: Minutes late at gate-in; negative if early.}
      - {name: departure_lateness_min, description: Departure delay with early as 0. Some files give only this.}
      - {name: arrival_lateness_min, description: Arrival delay with early as 0. Some files give only this.}
      - {name: taxi_out_min, description: Minutes from gate-out to take-off.}
      - {name: taxi_in_min, description: Minutes from landing to gate-in.}
      - {name: is_cancelled, description: Whether it was cancelled. Null until it has left or is cancelled.}
      - {name: is_diverted, description: Whether it was diverted. Null until it has arrived or if its file says nothing of arrivals.}
      - {name: cancellation_code, description: "A carrier, B weather, C national aviation system, D security."}
      - &carrier_delay {name: carrier_delay_min, description: "Delay put down to the carrier. BTS gives causes since June 2003, for arrivals 15 min late or more."}
      - &weather_delay {name: weather_delay_min, description: Delay put down to extreme weather.}
      - &nas_delay {name: nas_delay_min, description: Delay put down to the national aviation system.}
      - &security_delay {name: security_delay_min, description: Delay put down to security.}
      - &late_aircraft_delay {name: late_aircraft_delay_min, description: Delay put down to a late inbound aircraft.}
      - {name: distance_mi, description: "Statute miles between the airports, as the file gives them."}
      - {name: marketing_carrier, description: Carrier that sold the flight.}
      - {name: has_clock_conflict, description: Whether departure plus scheduled elapsed time misses the scheduled arrival clock by 30 min or more.}
      - {name: file_id, description: The first file that held the flight; see ops.files.}
      - {name: line, description: Its line in that file.}
      - {name: status, description: "`scheduled`, `departed` (it has left the gate), `arrived`, `cancelled` or `diverted`."}
      - {name: estimated_departure_utc, description: When a feed last expected it to leave the gate. Never an actual time.}
      - {name: estimated_arrival_utc, description: When a feed last expected it to reach the gate. Never an actual time.}
      - {name: known_at_utc, description: The instant up to which its newest file shows what happened. Null for a schedule.}
      - {name: cancelled_at_utc, description: "When its cancellation counts as known: its scheduled departure, or sooner if a feed said so."}
      - {name: diverted_at_utc, description: "When its diversion counts as known: when it should have landed."}
      - {name: reports_take_off, description: False if its files give departures but no take-offs.}
      - {name: reports_arrival, description: False if its files give departures but no arrivals.}

  - name: known_flights
    description: >
      One row per flight, as in marts.flights. With the variable `knockon_as_of`, all that happened from that instant on is
      erased. Every other view reads its flights here.
    columns: *flights

  - name: airport_freshness
    description: One row per airport and kind of record, with how far that record has got.
    columns:
      - {name: airport, description: The airport in marts.airports.}
      - {name: source, description: "`flights` or `surface`."}
      - {name: known_at_utc, description: The instant up to which its newest file shows what happened.}
      - {name: last_departure_utc, description: The last time that a flight left its gate.}
      - {name: first_open_date, description: The first date with departures still to come. Null in a finished record.}
      - {name: current_until_utc, description: "After this, the record's silence says nothing, and no flight counts as overdue. Null if it is finished."}

  - name: aircraft_links
    description: One row per flight and previous leg of its aircraft. There are two where a cancellation changed that leg.
    columns:
      - *flight_id
      - {name: previous_flight_id, description: The aircraft's previous leg.}
      - {name: valid_from_utc, description: The link holds after this instant. Null if it did from the start.}
      - {name: valid_until_utc, description: The link holds up to this instant. Null if it still does.}

  - name: airports
    description: One row per airport with flights, ASPM hours, surface movements or forecasts.
    columns:
      - &airport {name: airport, description: "IATA code, or the ICAO one where there is none."}
      - {name: name, description: The airport's name.}
      - {name: latitude, description: Degrees north.}
      - {name: longitude, description: Degrees east.}
      - {name: timezone, description: IANA time zone.}
      - {name: icao, description: ICAO code.}
      - {name: region, description: State or province.}
      - {name: country, description: ISO country code.}
      - {name: departures, description: Loaded flights from it.}
      - {name: arrivals, description: Loaded flights to it.}
      - {name: clock_conflict_share, description: Share of its flights with has_clock_conflict. A high one means a wrong time zone.}

  - name: delay_series
    description: One row per airport and slot (an hour by default) with a scheduled departure.
    columns:
      - *airport
      - &slot_start_utc {name: slot_start_utc, description: Start of the slot.}
      - &slot_start_local {name: slot_start_local, description: Start of the slot on the airport's clock.}
      - {name: scheduled_departures, description: Flights scheduled to leave in the slot.}
      - {name: cancelled_departures, description: Those that were cancelled.}
      - {name: counted_departures, description: Those that mean_delay_min averages; 0 while any is still to leave.}
      - &mean_delay {name: mean_delay_min, description: "Mean delay, with early as 0, capped at 180 and a cancellation as 180, unless [series] says otherwise. Null until the slot's last flight has moved."}
      - &mean_flown_delay {name: mean_flown_delay_min, description: The same mean without cancelled flights.}

  - name: arrival_series
    description: One row per airport and slot with a scheduled arrival.
    columns:
      - *airport
      - *slot_start_utc
      - *slot_start_local
      - {name: scheduled_arrivals, description: Flights scheduled to arrive in the slot.}
      - {name: cancelled_arrivals, description: Those that were cancelled.}
      - {name: counted_arrivals, description: Those that mean_delay_min averages.}
      - *mean_delay
      - *mean_flown_delay

  - name: route_performance
    description: One row per carrier, route and day, with outcomes as BTS defines them.
    columns:
      - *carrier
      - *origin
      - *dest
      - *flight_date
      - {name: flights, description: Scheduled flights.}
      - {name: on_time_flights, description: Those that arrived less than 15 min late.}
      - {name: late_flights, description: Those that arrived 15 min late or more.}
      - {name: cancelled_flights, description: Those that were cancelled.}
      - {name: diverted_flights, description: Those that were diverted.}
      - {name: unknown_flights, description: Those whose arrival is not on record.}
      - {name: unfinished_flights, description: Those of the unknown ones that are still to leave or arrive.}
      - *carrier_delay
      - *weather_delay
      - *nas_delay
      - *security_delay
      - *late_aircraft_delay
      - {name: departure_delay_min, description: "Total departure delay, with early as 0."}
      - {name: arrival_delay_min, description: "Total arrival delay, with early as 0."}

  - name: turnarounds
    description: One row per flight whose aircraft's previous flight came to its origin.
    columns:
      - *flight_id
      - {name: inbound_flight_id, description: That previous flight.}
      - *flight_date
      - *tail_number
      - {name: inbound_origin, description: Where the aircraft came from.}
      - {name: airport, description: Where it turned round.}
      - {name: scheduled_ground_min, description: Minutes from the scheduled arrival to the scheduled departure.}
      - &inherited {name: inherited_delay_min, description: "Departure delay that the late arrival explains, once scheduled ground time beyond 30 min has absorbed its part."}

  - name: rotation_flows
    description: One row per airport pair and day on which late aircraft carried delay from one to the other.
    columns:
      - {name: cause, description: Where the late aircraft came from.}
      - {name: effect, description: Where they then left late.}
      - *flight_date
      - {name: late_aircraft, description: Turnarounds that passed delay on.}
      - *inherited
