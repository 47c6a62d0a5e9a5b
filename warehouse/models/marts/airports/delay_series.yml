models:
  - name: delay_series
    description: One row per airport and slot (an hour by default) with a scheduled departure.
    data_tests:
      - unique: {name: delay_series_key, column_name: "(airport, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airports_airport") }}'}
      - {name: slot_start_utc, description: '{{ doc("slot_start_utc") }}'}
      - {name: slot_start_local, description: '{{ doc("slot_start_local") }}'}
      - {name: scheduled_departures, description: Flights scheduled to leave in the slot.}
      - {name: cancelled_departures, description: Those that were cancelled.}
      - {name: counted_departures, description: Those that mean_delay_min averages; 0 while any is still to leave.}
      - {name: mean_delay_min, description: '{{ doc("mean_delay_min") }}'}
      - {name: mean_flown_delay_min, description: '{{ doc("mean_flown_delay_min") }}'}
