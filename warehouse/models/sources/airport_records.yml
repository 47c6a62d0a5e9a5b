sources:
  - name: records
    schema: raw
    tables:
      - name: weather
        description: Weather reports as read, with duplicates.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: station, data_type: varchar, description: '{{ doc("station") }}'}
          - {name: observed_at_utc, data_type: timestamp, description: Time of the report.}
          - {name: latitude, data_type: double, description: '{{ doc("latitude") }}'}
          - {name: longitude, data_type: double, description: '{{ doc("longitude") }}'}
          - {name: temperature_c, data_type: "decimal(9, 1)", description: Air temperature.}
          - {name: dew_point_c, data_type: "decimal(9, 1)", description: Dew point.}
          - {name: wind_kt, data_type: "decimal(9, 2)", description: '{{ doc("wind_kt") }}'}
          - {name: gust_kt, data_type: "decimal(9, 2)", description: '{{ doc("gust_kt") }}'}
          - {name: precipitation_mm, data_type: "decimal(9, 3)", description: Running total since the last routine report.}
          - {name: visibility_mi, data_type: "decimal(9, 3)", description: '{{ doc("weather_visibility_mi") }}'}
          - {name: ceiling_ft, data_type: "decimal(9, 0)", description: '{{ doc("weather_ceiling_ft") }}'}
          - {name: weather_codes, data_type: varchar, description: '{{ doc("weather_codes") }}'}
          - {name: convective_clouds, data_type: varchar, description: '{{ doc("convective_clouds") }}'}

      - name: forecasts
        description: Groups of airport forecasts (TAF) as read, with duplicates.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: position, data_type: integer, description: Place of the group on its line.}
          - {name: station, data_type: varchar, description: '{{ doc("station") }}'}
          - {name: issued_at_utc, data_type: timestamp, description: '{{ doc("issued_at_utc") }}'}
          - {name: change, data_type: varchar, description: "`from`, `becoming`, `temporary` or `cancelled`."}
          - {name: valid_from_utc, data_type: timestamp, description: Start of the group.}
          - {name: valid_to_utc, data_type: timestamp, description: End of the group if it states one.}
          - {name: wind_kt, data_type: "decimal(9, 2)", description: '{{ doc("wind_kt") }}'}
          - {name: gust_kt, data_type: "decimal(9, 2)", description: '{{ doc("gust_kt") }}'}
          - {name: visibility_mi, data_type: "decimal(9, 3)", description: '{{ doc("weather_visibility_mi") }}'}
          - {name: has_sky, data_type: boolean, description: Whether the group says anything of the sky.}
          - {name: ceiling_ft, data_type: "decimal(9, 0)", description: '{{ doc("weather_ceiling_ft") }}'}
          - {name: weather_codes, data_type: varchar, description: '{{ doc("weather_codes") }}'}
          - {name: convective_clouds, data_type: varchar, description: '{{ doc("convective_clouds") }}'}

      - name: aspm
        description: Hours of ASPM's Airport Analysis as read, with duplicates. Means are 0 in hours without flights.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("aspm_airport") }}'}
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
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("aspm_airport") }}'}
          - {name: flight, data_type: varchar, description: '{{ doc("flight") }}'}
          - {name: is_departure, data_type: boolean, description: False for an arrival.}
          - {name: aircraft_type, data_type: varchar, description: Aircraft type.}
          - {name: category, data_type: varchar, description: Aircraft category.}
          - {name: stand, data_type: varchar, description: '{{ doc("stand") }}'}
          - {name: runway, data_type: varchar, description: '{{ doc("surface_runway") }}'}
          - {name: is_restricted, data_type: boolean, description: '{{ doc("is_restricted") }}'}
          - {name: clock_zone, data_type: varchar, description: Zone of the times; null for the airport's own.}
          - {name: scheduled_time, data_type: timestamp, description: Scheduled off-block or in-block time.}
          - {name: block_time, data_type: timestamp, description: Actual off-block or in-block time.}
          - {name: runway_time, data_type: timestamp, description: Take-off or landing.}
          - {name: target_runway_time, data_type: timestamp, description: Target take-off time.}
          - {name: is_cancelled, data_type: boolean, description: Whether it was cancelled; null if its file does not say.}

      - name: layouts
        description: Stands, runways and home carriers of airports as read.
        columns:
          - {name: file_id, data_type: integer, description: '{{ doc("file_id") }}'}
          - {name: line, data_type: bigint, description: '{{ doc("line") }}'}
          - {name: airport, data_type: varchar, description: '{{ doc("aspm_airport") }}'}
          - {name: stand, data_type: varchar, description: '{{ doc("stand") }}'}
          - {name: stand_group, data_type: varchar, description: The stand's group.}
          - {name: zone, data_type: varchar, description: Control zone of the stand or runway.}
          - {name: runway, data_type: varchar, description: '{{ doc("surface_runway") }}'}
          - {name: partner_runway, data_type: varchar, description: The arrival runway beside this departure runway.}
          - {name: home_carrier, data_type: varchar, description: A carrier that counts as domestic.}
