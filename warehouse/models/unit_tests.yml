unit_tests:
  - name: early_is_zero_and_cancelled_is_the_cap
    model: delay_series
    given:
      - input: source('loads', 'series_settings')
        rows: [{slot_min: 60, cap_min: 180, cancelled: cap}]
      - input: ref('airports')
        rows: [{airport: ORD, timezone: America/Chicago}]
      - input: ref('flights')
        format: csv
        rows: |
          origin,scheduled_departure_utc,departure_lateness_min,is_cancelled
          ORD,2024-01-01 12:00:00,0,false
          ORD,2024-01-01 12:30:00,500,false
          ORD,2024-01-01 12:59:00,5,true
          ORD,2024-01-01 13:00:00,,false
    expect:
      format: csv
      rows: |
        slot_start_local,scheduled_departures,cancelled_departures,mean_delay_min,mean_flown_delay_min
        2024-01-01 06:00:00,3,1,120,90
        2024-01-01 07:00:00,1,0,,

  - name: slack_on_the_ground_absorbs_a_late_arrival
    description: The second flight inherits 50 of 60 minutes; the third none, after a long stop; the fourth is ferried.
    model: turnarounds
    given:
      - input: ref('turn_times')
        rows:
          - {airport: ORD, month: "2024-01-01", needed_ground_min: 30}
          - {airport: DEN, month: "2024-01-01", needed_ground_min: 45}
      - input: ref('known_flights')
        format: csv
        rows: |
          flight_id,flight_date,tail_number,origin,dest,scheduled_departure_utc,scheduled_arrival_utc,departure_lateness_min,arrival_lateness_min
          1,2024-01-01,N1,BOS,ORD,2024-01-01 10:00:00,2024-01-01 12:00:00,60,60
          2,2024-01-01,N1,ORD,DEN,2024-01-01 12:40:00,2024-01-01 15:00:00,55,55
          3,2024-01-01,N1,DEN,SFO,2024-01-01 20:00:00,2024-01-01 22:00:00,40,40
          4,2024-01-01,N1,LAX,SEA,2024-01-01 22:30:00,2024-01-01 23:59:00,40,40
    expect:
      rows:
        - {flight_id: 2, inbound_origin: BOS, airport: ORD, inherited_delay_min: 50}
        - {flight_id: 3, inbound_origin: ORD, airport: DEN, inherited_delay_min: 0}

  - name: rain_is_counted_once
    description: The total runs up to the routine report at :53. What falls after that belongs to the next hour.
    model: weather_hourly
    given:
      - input: ref('int_stations')
        rows: [{station: ORD, airport: ORD, cell_id: 2618}]
      - input: ref('atmap_points')
        format: csv
        rows: |
          class,measure,threshold,pattern,points
          wind,wind_kt,15,,1
          wind,gust,,,1
          dangerous,codes,,TS,24
      - input: ref('int_weather_reports')
        format: csv
        rows: |
          station,observed_at_utc,precipitation_mm,wind_kt,gust_kt,weather_codes
          ORD,2024-01-01 12:10:00,1,5,,RA
          ORD,2024-01-01 12:30:00,2,16,25,TSRA
          ORD,2024-01-01 12:53:00,3,5,,RA
          ORD,2024-01-01 12:58:00,4,5,,RA
          ORD,2024-01-01 13:53:00,5,15,,VCTS
    expect:
      format: csv
      rows: |
        hour_utc,precipitation_mm,has_thunderstorm,atmap_score,cell_id
        2024-01-01 12:00:00,3,true,26,2618
        2024-01-01 13:00:00,5,true,0,2618

  - name: the_grid_takes_percentiles_over_stations
    model: weather_grid
    given:
      - input: ref('weather_hourly')
        format: csv
        rows: |
          cell_id,wind_mph,visibility_mi,has_thunderstorm
          2618,0,0,true
          2618,10,10,false
          2618,,,
    expect:
      rows: [{wind_mph: 9, visibility_mi: 1, thunderstorm_pct: 50, precipitation_mm: null, south_deg: 40, west_deg: -90}]

  - name: a_cell_without_a_station_is_unknown
    model: route_weather
    given:
      - input: ref('known_flights')
        rows:
          - {origin: A, dest: B, scheduled_departure_utc: "2024-01-01 12:30:00", scheduled_arrival_utc: "2024-01-01 14:30:00"}
      - input: ref('route_cells')
        format: csv
        rows: |
          origin,dest,position,is_endpoint,cell_id,fraction
          A,B,0,true,1,0
          A,B,1,false,2,0.5
      - input: ref('weather_grid')
        rows: [{cell_id: 1, hour_utc: "2024-01-01 11:00:00", wind_mph: 20}]
    expect:
      format: csv
      rows: |
        cell_id,hour_utc,wind_mph
        1,2024-01-01 12:00:00,
        1,2024-01-01 11:00:00,20
        1,2024-01-01 10:00:00,
        2,2024-01-01 13:00:00,

  - name: aspm_hours_without_flights_have_no_means
    description: And the flights under the hour that spring skips join the next.
    model: aspm_hourly
    given:
      - input: ref('int_aspm_rows')
        format: csv
        rows: |
          hour_utc,is_newest,scheduled_departures,measured_departures,taxi_out_min
          2019-03-10 07:00:00,true,0,0,0
          2019-03-10 08:00:00,true,1,1,10
          2019-03-10 08:00:00,true,2,3,30
    expect:
      format: csv
      rows: |
        hour_utc,scheduled_departures,taxi_out_min
        2019-03-10 07:00:00,0,
        2019-03-10 08:00:00,3,25

  - name: flights_do_not_fill_the_gaps_of_an_aspm_day
    model: airport_traffic
    given:
      - input: ref('airports')
        rows: [{airport: ORD, timezone: America/Chicago}]
      - input: ref('aspm_hourly')
        rows: [{airport: ORD, local_date: 2019-01-01, hour_utc: "2019-01-01 12:00:00", scheduled_departures: 50}]
      - input: ref('known_flights')
        rows:
          - {origin: ORD, scheduled_departure_utc: "2019-01-02 05:30:00"}
          - {origin: ORD, scheduled_departure_utc: "2019-01-02 06:30:00"}
    expect:
      rows:
        - {hour_utc: "2019-01-01 12:00:00", source: aspm, scheduled_departures: 50}
        - {hour_utc: "2019-01-02 06:00:00", source: flights, scheduled_departures: 1}

  - name: a_window_is_the_six_hours_before
    model: flight_traffic
    given:
      - input: ref('known_flights')
        rows: [{origin: ORD, scheduled_departure_utc: "2019-01-01 12:30:00"}]
      - input: ref('airport_traffic')
        format: csv
        rows: |
          airport,source,hour_utc,scheduled_departures,measured_departures,gate_departure_delay_min
          ORD,aspm,2019-01-01 05:00:00,100,100,100
          ORD,aspm,2019-01-01 06:00:00,1,1,40
          ORD,aspm,2019-01-01 11:00:00,3,3,0
          ORD,aspm,2019-01-01 12:00:00,100,100,100
    expect:
      rows: [{origin_scheduled_departures: 4, origin_gate_departure_delay_min: 10}]

  - name: a_layout_places_stands_and_both_ends_of_a_runway
    model: surface_movements
    given:
      - input: ref('aircraft_categories')
        rows: [{category: E, pattern: B77.}]
      - input: ref('int_layout_rows')
        format: csv
        rows: |
          airport,precedence,is_newest,stand,stand_group,zone,runway,home_carrier
          PVG,1,true,101,1,WEST,,
          PVG,1,true,,,EAST,16R/34L,
          PVG,1,true,,,,,MU
      - input: ref('int_surface_rows')
        rows: [{airport: PVG, is_newest: true, flight: MU587, aircraft_type: B77W, stand: "101", runway: 34L}]
    expect:
      rows: [{stand_group: "1", stand_zone: WEST, runway_zone: EAST, aircraft_category: E, is_home_carrier: true}]

  - name: a_slot_knows_only_what_has_happened
    description: A flight due at 12:10 leaves at 13:05. The forecast issued at 12:40 is not in force until 13:00.
    model: airport_slots
    given:
      - input: ref('airports')
        rows: [{airport: SEA, timezone: UTC}]
      - input: ref('aspm_hourly')
        rows: []
      - input: ref('airport_weather')
        rows: [{airport: SEA, hour_utc: "2006-04-01 12:00:00", atmap_score: 4}]
      - input: ref('taf_slots')
        format: csv
        rows: |
          airport,issued_at_utc,slot_start_utc,atmap_score
          SEA,2006-04-01 06:00:00,2006-04-01 12:30:00,1
          SEA,2006-04-01 06:00:00,2006-04-01 13:00:00,1
          SEA,2006-04-01 12:40:00,2006-04-01 12:30:00,9
          SEA,2006-04-01 12:40:00,2006-04-01 13:00:00,9
      - input: ref('movements')
        format: csv
        rows: |
          airport,direction,scheduled_utc,block_utc,awaited_until_utc,lateness_min,is_cancelled,has_moved
          SEA,departure,2006-04-01 12:10:00,2006-04-01 13:05:00,2006-04-01 13:05:00,55,false,true
    expect:
      format: csv
      rows: |
        slot_start_utc,departure_delay_min,gate_out_delay_min,overdue_departures,atmap_score,taf_atmap_score
        2006-04-01 12:00:00,55,,1,,
        2006-04-01 12:30:00,,,1,4,1
        2006-04-01 13:00:00,,55,0,4,9
