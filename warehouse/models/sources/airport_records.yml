sources:
  - name: records
    schema: raw
    tables:
      - name: weather
        description: Weather reports as read, with duplicates.
        columns:
          - &file_id {name: file_id, data_type: integer, description: The row's file in ops.files.}
          - &line {name: line, data_type: bigint, description: The row's line in that file.}
          - &station {name: station, data_type: varchar, description: Station code as written.}
          - {name: observed_at_utc, data_type: timestamp, description: Time of the report.}
          - {name: latitude, data_type: double, description: Degrees north.}
          - {name: longitude, data_type: double, description: Degrees east.}
          - {name: temperature_c, data_type: "decimal(9, 1)", description: Air temperature.}
          - {name: dew_point_c, data_type: "decimal(9, 1)", description: Dew point.}
          - &wind {name: wind_kt, data_type: "decimal(9, 2)", description: Sustained wind.}
          - &gust {name: gust_kt, data_type: "decimal(9, 2)", description: Gusts.}
          - {name: precipitation_mm, data_type: "decimal(9, 3)", description: Running total since the last routine report.}
          - &visibility {name: visibility_mi, data_type: "decimal(9, 3)", description: Visibility.}
          - &ceiling {name: ceiling_ft, data_type: "decimal(9, 0)", description: Base of the lowest broken or overcast layer.}
          - &codes {name: weather_codes, data_type: varchar, description: METAR weather groups; empty for none and null if not told.}
          - &convective {name: convective_clouds, data_type: varchar, description: Layers of CB or TCU with their cover.}

      - name: forecasts
        description: Groups of airport forecasts (TAF) as read, with duplicates.
        columns:
          - *file_id
          - *line
          - {name: position, data_type: integer, description: Place of the group on its line.}
          - *station
          - {name: issued_at_utc, data_type: timestamp, description: When the forecast was issued.}
          - {name: change, data_type: varchar, description: "`from`, `becoming` or `temporary`."}
          - {name: valid_from_utc, data_type: timestamp, description: Start of the group.}
          - {name: valid_to_utc, data_type: timestamp, description: End of the group if it states one.}
          - *wind
          - *gust
          - *visibility
          - {name: has_sky, data_type: boolean, description: Whether the group says anything of the sky.}
          - *ceiling
          - *codes
          - *convective

      - name: aspm
        description: Hours of ASPM's Airport Analysis as read, with duplicates. Means are 0 in hours without flights.
        columns:
          - *file_id
          - *line
          - &airport {name: airport, data_type: varchar, description: Airport code as written.}
          - {name: local_date, data_type: date, description: Local date.}
          - {name: local_hour, data_type: smallint, description: Local hour.}
          - {name: utc_hour, data_type: smallint, description: The report's GMT Hour.}
          - {name: scheduled_departures, data_type: integer, description: Scheduled Departures.}
          - {name: scheduled_arrivals, data_type: integer, description: Scheduled Arrivals.}
          - {name: measured_departures, data_type: integer, description: Departures For Metric Computation.}
          - {name: measured_arrivals, data_type: integer, description: Arrivals For Metric Computation.}
          - {name: on_time_gate_departure_pct, data_type: double, description: On-Time Gate Departures.}
          - {name: on_time_airport_departure_pct, data_type: double, description: On-Time Airport Departures.}
          - {name: on_time_gate_arrival_pct, data_type: double, description: On-Time Gate Arrivals.}
          - {name: gate_departure_delay_min, data_type: double, description: Average Gate Departure Delay.}
          - {name: taxi_out_min, data_type: double, description: Average Taxi Out Time.}
          - {name: taxi_out_delay_min, data_type: double, description: Average Taxi Out Delay.}
          - {name: airport_departure_delay_min, data_type: double, description: Average Airport Departure Delay.}
          - {name: airborne_delay_min, data_type: double, description: Average Airborne Delay.}
          - {name: taxi_in_delay_min, data_type: double, description: Average Taxi In Delay.}
          - {name: block_delay_min, data_type: double, description: Average Block Delay.}
          - {name: gate_arrival_delay_min, data_type: double, description: Average Gate Arrival Delay.}

      - name: surface
        description: Surface movements as read, with duplicates.
        columns:
          - *file_id
          - *line
          - *airport
          - {name: flight, data_type: varchar, description: Flight number or callsign.}
          - {name: is_departure, data_type: boolean, description: False for an arrival.}
          - {name: aircraft_type, data_type: varchar, description: Aircraft type.}
          - {name: category, data_type: varchar, description: Aircraft category.}
          - &stand {name: stand, data_type: varchar, description: Parking stand.}
          - &runway {name: runway, data_type: varchar, description: Runway.}
          - {name: is_restricted, data_type: boolean, description: Whether it was under a flow restriction.}
          - {name: clock_zone, data_type: varchar, description: Zone of the times; null for the airport's own.}
          - {name: scheduled_time, data_type: timestamp, description: Scheduled off-block or in-block time.}
          - {name: block_time, data_type: timestamp, description: Actual off-block or in-block time.}
          - {name: runway_time, data_type: timestamp, description: Take-off or landing.}
          - {name: target_runway_time, data_type: timestamp, description: Target take-off time.}
          - {name: is_cancelled, data_type: boolean, description: Whether it was cancelled; null if its file does not say.}

      - name: layouts
        description: Stands, runways and home carriers of airports as read.
        columns:
          - *file_id
          - *line
          - *airport
          - *stand
          - {name: stand_group, data_type: varchar, description: The stand's group.}
          - {name: zone, data_type: varchar, description: Control zone of the stand or runway.}
          - *runway
          - {name: partner_runway, data_type: varchar, description: The arrival runway beside this departure runway.}
          - {name: home_carrier, data_type: varchar, description: A carrier that counts as domestic.}
