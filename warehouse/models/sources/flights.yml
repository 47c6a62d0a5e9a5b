sources:
  - name: raw
    schema: raw
    tables:
      - name: flights
        description: >
          Flight rows as read, before repairs and with duplicates. Clocks are minutes after the midnight that starts
          flight_date.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: flight_date, data_type: date, description: Date of the scheduled departure on the file's clock.}
          - {name: carrier, data_type: varchar, description: '{{ doc("carrier") }}'}
          - {name: marketing_carrier, data_type: varchar, description: '{{ doc("marketing_carrier") }}'}
          - {name: flight_number, data_type: integer, description: The operating carrier's number.}
          - {name: marketing_flight_number, data_type: integer, description: The marketing carrier's number.}
          - {name: tail_number, data_type: varchar, description: '{{ doc("tail_number") }}'}
          - {name: origin, data_type: varchar, description: Code of the origin.}
          - {name: origin_id, data_type: integer, description: DOT ID of the origin.}
          - {name: dest, data_type: varchar, description: Code of the destination.}
          - {name: dest_id, data_type: integer, description: DOT ID of the destination.}
          - {name: clock_zone, data_type: varchar, description: Zone of all clocks; null if each is local to its airport.}
          - {name: is_dated, data_type: boolean, description: Whether times had dates and so may lie outside the day.}
          - {name: scheduled_departure, data_type: smallint, description: Clock of the scheduled departure.}
          - {name: departure, data_type: smallint, description: Clock on leaving the gate.}
          - {name: wheels_off, data_type: smallint, description: Clock at take-off.}
          - {name: wheels_on, data_type: smallint, description: Clock on landing.}
          - {name: scheduled_arrival, data_type: smallint, description: Clock of the scheduled arrival.}
          - {name: arrival, data_type: smallint, description: Clock on reaching the gate.}
          - {name: estimated_departure, data_type: smallint, description: Clock at which a feed expects it to leave the gate.}
          - {name: estimated_arrival, data_type: smallint, description: Clock at which a feed expects it to reach the gate.}
          - {name: departure_delay, data_type: smallint, description: Minutes late on leaving; negative if early.}
          - {name: departure_lateness, data_type: smallint, description: Departure delay floored at 0.}
          - {name: arrival_delay, data_type: smallint, description: Minutes late on arriving; negative if early.}
          - {name: arrival_lateness, data_type: smallint, description: Arrival delay floored at 0.}
          - {name: taxi_out, data_type: smallint, description: Minutes from gate to take-off.}
          - {name: taxi_in, data_type: smallint, description: Minutes from landing to gate.}
          - {name: scheduled_elapsed, data_type: smallint, description: Scheduled minutes from gate to gate.}
          - {name: actual_elapsed, data_type: smallint, description: Actual minutes from gate to gate.}
          - {name: distance, data_type: integer, description: Statute miles between the airports.}
          - {name: is_cancelled, data_type: boolean, description: Whether it was cancelled.}
          - {name: cancellation_code, data_type: varchar, description: BTS's letter for the cause of a cancellation.}
          - {name: is_diverted, data_type: boolean, description: Whether it was diverted.}
          - {name: carrier_delay, data_type: smallint, description: Minutes put down to the carrier.}
          - {name: weather_delay, data_type: smallint, description: Minutes put down to extreme weather.}
          - {name: nas_delay, data_type: smallint, description: Minutes put down to the national aviation system.}
          - {name: security_delay, data_type: smallint, description: Minutes put down to security.}
          - {name: late_aircraft_delay, data_type: smallint, description: Minutes put down to a late inbound aircraft.}
          - {name: is_departure_doubted, data_type: boolean, description: True if its departure cannot be right and counts as unknown.}
          - {name: is_arrival_doubted, data_type: boolean, description: True if its arrival cannot be right and counts as unknown.}
          - {name: reports_take_off, data_type: boolean, description: Whether its file gives take-offs; null for a schedule.}
          - {name: reports_arrival, data_type: boolean, description: Whether its file gives arrivals; null for a schedule.}
          - {name: implies_cancellation, data_type: boolean, description: Whether its file shows a cancellation only by missing times.}
          - {name: implies_diversion, data_type: boolean, description: Whether its file shows a diversion only by a missing arrival.}

      - name: airport_ids
        description: Rows of BTS's Master Coordinate table.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: airport_id, data_type: integer, description: DOT airport ID.}
          - {name: sequence_id, data_type: integer, description: ID of this version of the airport's record.}
          - {name: airport, data_type: varchar, description: '{{ doc("airport_ids_airport") }}'}
          - {name: name, data_type: varchar, description: '{{ doc("name") }}'}
          - {name: latitude, data_type: double, description: '{{ doc("latitude") }}'}
          - {name: longitude, data_type: double, description: '{{ doc("longitude") }}'}
          - {name: timezone, data_type: varchar, description: '{{ doc("timezone") }}'}
          - {name: is_latest, data_type: boolean, description: Whether this is the current record.}

      - name: world_airports
        description: The airports of the airportsdata package (MIT licence).
        columns:
          - {name: iata, data_type: varchar, description: IATA code.}
          - {name: icao, data_type: varchar, description: '{{ doc("icao") }}'}
          - {name: name, data_type: varchar, description: '{{ doc("name") }}'}
          - {name: country, data_type: varchar, description: '{{ doc("country") }}'}
          - {name: region, data_type: varchar, description: '{{ doc("region") }}'}
          - {name: latitude, data_type: double, description: '{{ doc("latitude") }}'}
          - {name: longitude, data_type: double, description: '{{ doc("longitude") }}'}
          - {name: timezone, data_type: varchar, description: '{{ doc("timezone") }}'}

      - name: user_airports
        description: Airports added or corrected in knockon.toml.
        columns:
          - {name: airport, data_type: varchar, description: '{{ doc("airport_ids_airport") }}'}
          - {name: name, data_type: varchar, description: '{{ doc("name") }}'}
          - {name: latitude, data_type: double, description: '{{ doc("latitude") }}'}
          - {name: longitude, data_type: double, description: '{{ doc("longitude") }}'}
          - {name: timezone, data_type: varchar, description: '{{ doc("timezone") }}'}
          - {name: located_timezone, data_type: varchar, description: The zone in which the coordinates lie.}
