models:
  - name: twin_features
    description: One row per airport and slot, with the twin's inputs. Filter on `airport`.
    data_tests:
      - unique: {name: twin_features_key, column_name: "(airport, slot_min, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: slot_start_utc, description: As in marts.airport_slots.}
      - {name: slot_start_local, description: As in marts.airport_slots.}
      - {name: slot_min, description: As in marts.airport_slots.}
      - {name: scheduled_departures, description: As in marts.airport_slots.}
      - {name: scheduled_arrivals, description: As in marts.airport_slots.}
      - {name: departure_delay_min, description: As in marts.airport_slots.}
      - {name: arrival_delay_min, description: As in marts.airport_slots.}
      - {name: taxi_out_min, description: As in marts.airport_slots.}
      - {name: gate_outs, description: As in marts.airport_slots.}
      - {name: gate_out_delay_min, description: As in marts.airport_slots.}
      - {name: gate_ins, description: As in marts.airport_slots.}
      - {name: gate_in_delay_min, description: As in marts.airport_slots.}
      - {name: take_off_taxi_min, description: As in marts.airport_slots.}
      - {name: overdue_departures, description: As in marts.airport_slots.}
      - {name: overdue_arrivals, description: As in marts.airport_slots.}
      - {name: wind_mph, description: As in marts.airport_slots.}
      - {name: visibility_mi, description: As in marts.airport_slots.}
      - {name: precipitation_mm, description: As in marts.airport_slots.}
      - {name: atmap_score, description: As in marts.airport_slots.}
      - {name: is_scheduled, description: "Whether this day's schedule is loaded. If not, its demand is null."}
      - {name: fortnight_departure_delay_min, description: Median departure_delay_min of this slot over the 14 days that end two days before.}
      - {name: fortnight_arrival_delay_min, description: Median arrival_delay_min of this slot over the 14 days that end two days before.}
      - {name: fortnight_taxi_out_min, description: Median taxi_out_min of this slot over the 14 days that end two days before.}
      - {name: day_departure_delay_min, description: Mean delay of the flights that left in the 24 hours to the slot's end.}
      - {name: day_arrival_delay_min, description: The same for those that arrived.}
