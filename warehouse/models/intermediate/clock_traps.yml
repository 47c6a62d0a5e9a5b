# Times are minutes since 1970 in the models under test, and minutes after local midnight in their input.
unit_tests:
  - name: summer_time_follows_each_airports_own_rules
    description: Phoenix, Hawaii and Puerto Rico have none, Indiana's began in 2006, and Guam is across the date line.
    model: int_airport_days
    given:
      - input: ref('int_flight_codes')
        format: csv
        rows: |
          code,airport,timezone
          PHX,PHX,America/Phoenix
          HNL,HNL,Pacific/Honolulu
          SJU,SJU,America/Puerto_Rico
          IND,IND,America/Indiana/Indianapolis
          GUM,GUM,Pacific/Guam
      - input: ref('int_flight_days')
        rows: [{flight_date: 2005-07-01}, {flight_date: 2006-07-01}]
    expect:
      format: csv
      rows: |
        code,flight_date,utc_offset
        PHX,2005-07-01,-420
        PHX,2006-07-01,-420
        HNL,2005-07-01,-600
        HNL,2006-07-01,-600
        SJU,2005-07-01,-240
        SJU,2006-07-01,-240
        IND,2005-07-01,-300
        IND,2006-07-01,-240
        GUM,2005-07-01,600
        GUM,2006-07-01,600

  - name: indiana_and_closed_airports_are_corrected
    model: int_airport_directory
    given:
      - {input: ref('airport_renames'), rows: []}
      - input: source('raw', 'world_airports')
        rows: [{iata: IND, icao: KIND, timezone: America/New_York}]
      - input: source('raw', 'user_airports')
        rows: []
      - input: ref('stg_airport_ids')
        rows: []
      - input: ref('airport_corrections')
        rows: [{airport: IND, timezone: America/Indiana/Indianapolis}, {airport: PFN, timezone: America/Chicago}]
    expect:
      rows:
        - {airport: IND, icao: KIND, timezone: America/Indiana/Indianapolis}
        - {airport: PFN, icao: null, timezone: America/Chicago}

  # 1970-01-02 starts at minute 1440, which keeps the expected minutes readable.
  - name: schedules_cross_midnight_and_the_date_line
    description: >
      1: 2400 ends the day. 2: a red-eye lands the next day. 3: Guam to Honolulu lands the day before, by the clock.
      4: elapsed minutes outrank the arrival clock. 5: 0000 at both ends is restored from actual time less delay.
      6: and stays unknown for a cancelled flight. 7: an arrival at 2400.
    model: int_flight_schedules
    given:
      - input: ref('stg_flights')
        format: csv
        rows: |
          line,flight_date,origin_code,dest_code,is_dated,scheduled_departure_clock,scheduled_arrival_clock,scheduled_elapsed,departure_clock,stated_departure_delay,arrival_clock,stated_arrival_delay
          1,1970-01-02,LAX,JFK,false,1440,480,,,,,
          2,1970-01-02,LAX,JFK,false,1320,360,,,,,
          3,1970-01-02,GUM,HNL,false,420,1080,,,,,
          4,1970-01-02,LAX,JFK,false,600,1140,300,,,,
          5,1970-01-02,LAX,JFK,false,0,0,,10,20,480,10
          6,1970-01-02,LAX,JFK,false,0,0,,,,,
          7,1970-01-02,LAX,JFK,false,960,1440,,,,,
      - input: ref('int_airport_days')
        format: csv
        rows: |
          code,flight_date,timezone,utc_offset
          LAX,1970-01-02,America/Los_Angeles,-480
          JFK,1970-01-02,America/New_York,-300
          GUM,1970-01-02,Pacific/Guam,600
          HNL,1970-01-02,Pacific/Honolulu,-600
      - &no_carrier {input: ref('int_carriers'), rows: [{code: ""}]}
    expect:
      format: csv
      rows: |
        line,flight_date,scheduled_departure,scheduled_arrival
        1,1970-01-02,3360,3660
        2,1970-01-02,3240,3540
        3,1970-01-02,1260,1680
        4,1970-01-02,2520,2820
        5,1970-01-02,3350,3650
        6,1970-01-02,,
        7,1970-01-02,2880,3180

  # 2024-03-10 00:00 UTC is minute 28500480, and 2024-11-03 00:00 UTC is 28843200.
  - name: schedules_cross_a_change_of_clocks
    description: >
      1: a red-eye lands after the clocks went forward. 2: 01:30 in the hour that comes twice is the first of them.
      3: unless the elapsed time shows it to be the second.
    model: int_flight_schedules
    given:
      - input: ref('stg_flights')
        format: csv
        rows: |
          line,flight_date,origin_code,dest_code,is_dated,scheduled_departure_clock,scheduled_arrival_clock,scheduled_elapsed
          1,2024-03-09,LAX,JFK,false,1320,420,
          2,2024-11-03,LAX,JFK,false,90,510,300
          3,2024-11-03,LAX,JFK,false,90,570,300
      - input: ref('int_airport_days')
        format: csv
        rows: |
          code,flight_date,timezone
          LAX,2024-03-09,America/Los_Angeles
          JFK,2024-03-09,America/New_York
          LAX,2024-11-03,America/Los_Angeles
          JFK,2024-11-03,America/New_York
      - *no_carrier
    expect:
      format: csv
      rows: |
        line,scheduled_departure,scheduled_arrival
        1,28500840,28501140
        2,28843710,28844010
        3,28843770,28844070

  - name: delays_survive_midnight_floors_and_wrong_days
    description: >
      1: leaves after midnight. 2: leaves before the midnight that it was scheduled after. 3: a floored 0 hides an early
      departure. 4: -1,020 minutes is 420. 5: 1,439 minutes with a punctual arrival is -1. 6: an arrival over a day late
      dates its departure. 7: a cancelled flight has left the gate. 8: a diverted one has no arrival delay.
    model: int_flight_times
    given:
      - input: ref('int_flight_schedules')
        format: csv
        rows: |
          line,is_dated,midnight,origin_offset,dest_offset,start_clock,scheduled_departure,scheduled_arrival,departure_clock,arrival_clock,stated_departure_delay,stated_departure_lateness,stated_arrival_delay,stated_arrival_lateness,is_cancelled,is_diverted
          1,false,0,0,0,1430,1430,1490,20,85,,,,,false,false
          2,false,0,0,0,5,5,65,1435,50,,,,,false,false
          3,false,0,0,0,600,600,660,595,650,,0,,0,false,false
          4,false,0,0,0,1200,1200,1260,180,240,-1020,,420,,false,false
          5,false,0,0,0,1141,1141,1201,1140,1198,1439,,-3,,false,false
          6,false,0,0,0,600,600,660,660,715,,,,1495,false,false
          7,false,0,0,0,600,600,660,630,,30,,,,true,false
          8,false,0,0,0,600,600,660,600,900,0,,,,false,true
    expect:
      format: csv
      rows: |
        line,departure_delay,arrival_delay
        1,30,35
        2,-10,-15
        3,-5,-10
        4,420,420
        5,-1,-3
        6,1500,1495
        7,30,
        8,0,

  - name: unknown_tail_numbers_are_null
    model: stg_flights
    given:
      - input: source('raw', 'flights')
        rows: [{line: 1, tail_number: UNKNOW}, {line: 2, tail_number: N338AA}]
    expect:
      rows: [{line: 1, tail_number: null}, {line: 2, tail_number: N338AA}]
