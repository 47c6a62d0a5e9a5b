models:
  - name: leg_delays
    description: >
      One row per flight with a schedule: its turn, and its delay taken apart for `retime`.
    columns:
      - {name: flight_id, description: '{{ doc("flight_id") }}', data_tests: [unique, not_null]}
      - {name: flight_date, description: '{{ doc("flight_date") }}'}
      - {name: carrier, description: '{{ doc("flights_carrier") }}'}
      - {name: flight_number, description: '{{ doc("flights_flight_number") }}'}
      - {name: tail_number, description: '{{ doc("tail_number") }}'}
      - {name: origin, description: '{{ doc("origin") }}'}
      - {name: dest, description: '{{ doc("flights_dest") }}'}
      - {name: status, description: '{{ doc("status") }}'}
      - {name: scheduled_departure_local, description: '{{ doc("scheduled_departure_local") }}'}
      - {name: scheduled_departure_utc, description: '{{ doc("scheduled_departure_utc") }}'}
      - {name: scheduled_arrival_utc, description: '{{ doc("scheduled_arrival_utc") }}'}
      - {name: inbound_flight_id, description: '{{ doc("inbound_flight_id") }}'}
      - {name: scheduled_ground_min, description: '{{ doc("scheduled_ground_min") }}'}
      - {name: needed_ground_min, description: '{{ doc("needed_ground_min") }}'}
      - {name: slack_min, description: '{{ doc("slack_min") }}'}
      - {name: inherited_delay_min, description: '{{ doc("inherited_delay_min") }}'}
      - {name: aircraft_ready_min, description: "Its inherited delay or, below 0, the slack that went unused."}
      - {name: made_up_min, description: "What its turn made up by being quicker than usual, where the aircraft was 15 min or more too late."}
      - {name: own_arrival_min, description: Its arrival delay less its inherited delay; negative if it gained time.}
