models:
  - name: arrival_series
    description: One row per airport and slot with a scheduled arrival.
    data_tests:
      - unique: {name: arrival_series_key, column_name: "(airport, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airports_airport") }}'}
      - {name: slot_start_utc, description: '{{ doc("slot_start_utc") }}'}
      - {name: slot_start_local, description: '{{ doc("slot_start_local") }}'}
      - {name: scheduled_arrivals, description: Flights scheduled to arrive in the slot.}
      - {name: cancelled_arrivals, description: Those that were cancelled.}
      - {name: counted_arrivals, description: Those that mean_delay_min averages.}
      - {name: mean_delay_min, description: '{{ doc("mean_delay_min") }}'}
      - {name: mean_flown_delay_min, description: '{{ doc("mean_flown_delay_min") }}'}
