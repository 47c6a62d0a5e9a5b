models:
  - name: aspm_hourly
    description: One row per airport and hour of ASPM's Airport Analysis. Means over no flights are null.
    columns:
      - &airport {name: airport, description: The airport in marts.airports.}
      - &hour_utc {name: hour_utc, description: Start of the hour.}
      - &departures {name: scheduled_departures, description: Flights scheduled to leave.}
      - &arrivals {name: scheduled_arrivals, description: Flights scheduled to arrive.}
      - &measured_departures {name: measured_departures, description: Departures that the means cover.}
      - &measured_arrivals {name: measured_arrivals, description: Arrivals that the means cover.}
      - &on_time_out {name: on_time_gate_departure_pct, description: Percentage that left the gate less than 15 min late.}
      - &on_time_off {name: on_time_airport_departure_pct, description: Percentage that took off on time. ASPM only.}
      - &on_time_in {name: on_time_gate_arrival_pct, description: Percentage that reached the gate less than 15 min late.}
      - &gate_out {name: gate_departure_delay_min, description: Mean delay at gate-out. Some ASPM exports count early as negative.}
      - &taxi_out {name: taxi_out_min, description: Mean taxi-out time.}
      - &taxi_out_delay {name: taxi_out_delay_min, description: Mean taxi-out beyond unimpeded. ASPM only.}
      - &off_delay {name: airport_departure_delay_min, description: Mean delay at take-off. ASPM only.}
      - &gate_in {name: gate_arrival_delay_min, description: Mean delay at gate-in.}
      - &airborne {name: airborne_delay_min, description: Mean time in the air beyond the plan. ASPM only.}
      - &taxi_in_delay {name: taxi_in_delay_min, description: Mean taxi-in beyond unimpeded. ASPM only.}
      - &block {name: block_delay_min, description: Mean time from gate to gate beyond the schedule.}
      - &local_date {name: local_date, description: Date on the airport's clock.}

  - name: airport_traffic
    description: One row per airport and hour of scheduled time, from ASPM on its days and otherwise from the flights.
    columns:
      - *airport
      - *hour_utc
      - {name: source, description: "`aspm` or `flights`. ASPM counts more flights, so do not mix them in one series."}
      - *departures
      - *arrivals
      - *measured_departures
      - *measured_arrivals
      - *on_time_out
      - *on_time_off
      - *on_time_in
      - *gate_out
      - *taxi_out
      - *taxi_out_delay
      - *off_delay
      - *gate_in
      - *airborne
      - *taxi_in_delay
      - *block
      - {name: taxi_in_min, description: Mean taxi-in time. Flights only.}

  - name: flight_traffic
    description: >
      One row per flight, with airport_traffic over the six whole hours before its scheduled departure at the origin,
      and before its scheduled arrival at the destination. Means are weighted by flights.
    columns:
      - {name: flight_id, description: The flight in marts.flights.}
      - {name: flight_date, description: Local date of the scheduled departure.}
      - {name: origin_source, description: Source of the origin's window.}
      - {name: dest_source, description: Source of the destination's window.}
      - {<<: *departures, name: origin_scheduled_departures}
      - {<<: *on_time_out, name: origin_on_time_gate_departure_pct}
      - {<<: *on_time_off, name: origin_on_time_airport_departure_pct}
      - {<<: *gate_out, name: origin_gate_departure_delay_min}
      - {<<: *taxi_out, name: origin_taxi_out_min}
      - {<<: *taxi_out_delay, name: origin_taxi_out_delay_min}
      - {<<: *off_delay, name: origin_airport_departure_delay_min}
      - {<<: *arrivals, name: dest_scheduled_arrivals}
      - {<<: *on_time_in, name: dest_on_time_gate_arrival_pct}
      - {<<: *gate_in, name: dest_gate_arrival_delay_min}
      - {<<: *taxi_in_delay, name: dest_taxi_in_delay_min}
      - {<<: *block, name: dest_block_delay_min}

  - name: surface_movements
    description: One row per departure or arrival in an airport's own records, placed by its layout.
    columns:
      - {name: movement_id, description: "A stable hash of airport, direction, flight and time."}
      - *airport
      - &direction {name: direction, description: "`departure` or `arrival`."}
      - &flight {name: flight, description: Flight number or callsign.}
      - &carrier {name: carrier, description: The carrier's code.}
      - &home {name: is_home_carrier, description: Whether the layout lists the carrier. Null if it lists none.}
      - {name: aircraft_type, description: Aircraft type as written.}
      - &category {name: aircraft_category, description: "ICAO code letter by wingspan, C to F."}
      - &stand {name: stand, description: Parking stand.}
      - &group {name: stand_group, description: The stand's group in the layout.}
      - &stand_zone {name: stand_zone, description: The stand's control zone.}
      - &runway {name: runway, description: Runway used.}
      - &runway_zone {name: runway_zone, description: The runway's control zone.}
      - &partner {name: partner_runway, description: The arrival runway beside it.}
      - &scheduled {name: scheduled_utc, description: Scheduled off-block or in-block time.}
      - &block_utc {name: block_utc, description: Actual off-block or in-block time.}
      - &runway_utc {name: runway_utc, description: Take-off or landing.}
      - &target {name: target_runway_utc, description: Target take-off time (TTOT or CTOT).}
      - &taxi {name: taxi_min, description: Minutes between stand and runway.}
      - &restricted {name: is_restricted, description: Whether it was under a flow restriction.}
      - *local_date
      - {name: status, description: "`scheduled`, `taxiing`, `departed`, `arrived` or `cancelled`."}
      - &cancelled_at {name: cancelled_at_utc, description: When it counts as known not to be coming.}
      - {name: known_at_utc, description: The instant up to which its newest file shows what happened.}

  - name: movements
    description: One row per departure or arrival at an airport, from its own records on their days and otherwise from the flights.
    columns:
      - {name: movement_id, description: "The flight_id, or the movement_id in surface_movements."}
      - *airport
      - *direction
      - {name: source, description: "`surface` or `flights`."}
      - *carrier
      - *local_date
      - *scheduled
      - *block_utc
      - *runway_utc
      - {name: lateness_min, description: "Delay at the stand, with early as 0."}
      - *taxi
      - {name: is_cancelled, description: Whether it was cancelled or an arrival that was diverted.}
      - *flight
      - *stand
      - *target
      - *home
      - *category
      - *group
      - *stand_zone
      - *runway
      - *runway_zone
      - *partner
      - *restricted
      - *cancelled_at
      - {name: awaited_until_utc, description: "From its scheduled time until this it is overdue: until it moves or is cancelled, and for 12 hours at most."}
      - {name: taxiing_until_utc, description: "From pushback until this a departure is taxiing: until it takes off, and for 3 hours at most."}
      - {name: has_moved, description: Whether it left or reached its stand before any cancellation.}
      - {name: is_awaited, description: Whether it is still to leave or reach its stand at now_utc.}
      - {name: is_taxiing, description: Whether it is a departure that is taxiing at now_utc.}
      - {name: now_utc, description: "How far the airport's record has got, or `knockon_as_of`."}
      - {name: current_until_utc, description: As in marts.airport_freshness.}

  - name: airport_slots
    description: >
      One row per airport and half hour, or hour where only ASPM is loaded. Delays count early as 0 and leave cancelled
      flights out. Filter on `airport` to read only that airport's flights.
    columns:
      - *airport
      - {name: slot_start_utc, description: Start of the slot.}
      - {name: slot_start_local, description: Start of the slot on the airport's clock.}
      - {name: slot_min, description: Length of the slot.}
      - {name: source, description: "`flights`, `surface` or `aspm`."}
      - *departures
      - *arrivals
      - {name: cancelled_departures, description: Scheduled departures that were cancelled.}
      - {name: cancelled_arrivals, description: Scheduled arrivals that were cancelled or diverted.}
      - {name: departure_delay_min, description: Mean delay of the scheduled departures. Not yet known when the slot ends.}
      - {name: arrival_delay_min, description: Mean delay of the scheduled arrivals. Not yet known when the slot ends.}
      - {name: taxi_out_min, description: Mean taxi-out of the scheduled departures. Not yet known when the slot ends.}
      - {name: gate_outs, description: Flights that left the gate in the slot.}
      - {name: gate_out_delay_min, description: Their mean delay.}
      - {name: gate_ins, description: Flights that reached the gate in the slot.}
      - {name: gate_in_delay_min, description: Their mean delay.}
      - {name: take_offs, description: Flights that took off in the slot.}
      - {name: take_off_taxi_min, description: Their mean taxi-out.}
      - {name: overdue_departures, description: Flights past their departure time and still at the gate when the slot ends.}
      - {name: overdue_arrivals, description: Flights past their arrival time and not yet at the gate when the slot ends.}
      - {name: wind_mph, description: Wind in the last whole hour that is over when the slot ends.}
      - {name: precipitation_mm, description: Rain in that hour.}
      - {name: visibility_mi, description: Visibility in that hour.}
      - {name: ceiling_ft, description: Ceiling in that hour.}
      - {name: has_thunderstorm, description: Whether that hour had a thunderstorm.}
      - {name: atmap_score, description: ATMAP score of that hour.}
      - {name: taf_issued_at_utc, description: Issue of the newest forecast that covers the slot and was out when it started.}
      - {name: taf_wind_mph, description: That forecast's prevailing wind.}
      - {name: taf_visibility_mi, description: Its prevailing visibility.}
      - {name: taf_ceiling_ft, description: Its prevailing ceiling.}
      - {name: taf_atmap_score, description: Its prevailing ATMAP score.}
      - {name: taf_worst_atmap_score, description: Its highest ATMAP score with temporary groups.}
