models:
  - name: airport_slots
    description: >
      One row per airport and half hour, or hour where only ASPM is loaded. Delays count early as 0 and leave cancelled
      flights out. Filter on `airport` to read only that airport's flights.
    data_tests:
      - unique: {name: airport_slots_key, column_name: "(airport, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: slot_start_utc, description: '{{ doc("slot_start_utc") }}'}
      - {name: slot_start_local, description: '{{ doc("slot_start_local") }}'}
      - {name: slot_min, description: Length of the slot.}
      - {name: source, description: "`flights`, `surface` or `aspm`."}
      - {name: scheduled_departures, description: '{{ doc("scheduled_departures") }}'}
      - {name: scheduled_arrivals, description: '{{ doc("scheduled_arrivals") }}'}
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
