models:
  - name: taxi_features
    description: >
      One row per airport, stand group, runway and slice, at each slice length. Filter on `airport` and `slice_min`.
      Counts are for the whole airport unless they name the pair. An airport without stands or runways is one pair.
    data_tests:
      - unique: {name: taxi_features_key, column_name: "(airport, slice_min, stand_group, runway, slot_start_utc)"}
    columns:
      - {name: airport, description: '{{ doc("airport") }}'}
      - {name: stand_group, description: '{{ doc("taxi_features_stand_group") }}'}
      - {name: runway, description: "The departure runway, or `all`."}
      - {name: slice_min, description: "Length of the slice: 30, 45, 60, 75 or 90."}
      - {name: slot_start_utc, description: Start of the slice.}
      - {name: slot_start_local, description: The same on the airport's clock.}
      - {name: taxi_out_min, description: Mean taxi-out of the pair's flights that pushed back in the slice. Not yet known when it ends.}
      - {name: departures, description: The pair's pushbacks in the slice.}
      - {name: home_carrier_departures, description: The pair's pushbacks in the slice by home carriers. Null where the records do not tell.}
      - {name: foreign_carrier_departures, description: The pair's pushbacks in the slice by other carriers. Null where the records do not tell.}
      - {name: category_c_departures, description: The pair's pushbacks in the slice of category C or smaller. Null where the records do not tell.}
      - {name: category_d_departures, description: The pair's pushbacks in the slice of category D. Null where the records do not tell.}
      - {name: category_e_departures, description: The pair's pushbacks in the slice of category E. Null where the records do not tell.}
      - {name: category_f_departures, description: The pair's pushbacks in the slice of category F. Null where the records do not tell.}
      - {name: restricted_departures, description: The pair's pushbacks in the slice under a flow restriction. Null where the records do not tell.}
      - {name: unrestricted_departures, description: The pair's pushbacks in the slice under none. Null where the records do not tell.}
      - {name: taxiing_at_start, description: Aircraft taxiing out when the slice starts.}
      - {name: taxiing_at_end, description: Aircraft taxiing out when it ends.}
      - {name: take_offs, description: "Take-offs in it: the paper's queue."}
      - {name: cumulative_flow, description: Aircraft that taxi out at any time in it.}
      - {name: pushbacks, description: "Pushbacks in it: the paper's resource demand."}
      - {name: corridor_departures, description: Pushbacks in it whose stand and runway lie in different zones.}
      - {name: departure_proportion, description: "The pair's pushbacks, as a share of those and the group's arrivals from the partner runway."}
      - {name: landings, description: Arrivals that reached their stand in it.}
      - {name: taxiing_long, description: Aircraft that have been taxiing out for 20 min or more when it ends.}
      - {name: overdue_departures, description: Flights past their departure time and still at the stand when it ends.}
      - {name: scheduled_departures, description: Flights scheduled to leave in it.}
      - {name: early_scheduled_departures, description: Those in its first half.}
      - {name: late_scheduled_departures, description: Those in its last 15 min.}
      - {name: bank_departures, description: "For those flights, the mean number scheduled in the 15 min up to each."}
      - {name: fortnight_scheduled_departures, description: Mean scheduled_departures at this hour over the 14 days before.}
      - {name: fortnight_bank_departures, description: The same for bank_departures.}
      - {name: scheduled_arrivals, description: Flights scheduled to arrive in it.}
      - {name: take_off_taxi_min, description: Mean taxi-out of the flights that took off in it.}
      - {name: late_take_off_taxi_min, description: The same for its last 15 min.}
      - {name: pair_take_off_taxi_min, description: The same for the pair's take-offs.}
      - {name: pushback_delay_min, description: "Mean delay of its pushbacks, each capped at 120."}
      - {name: taxi_in_min, description: Mean taxi-in of its arrivals.}
      - {name: taxiing_elapsed_min, description: Mean time since pushback of the aircraft still taxiing when it ends.}
      - {name: runway_taxiing_at_end, description: Aircraft taxiing to the pair's runway when it ends.}
      - {name: fortnight_taxi_out_min, description: The pair's median taxi_out_min at this hour over the 14 days before.}
      - {name: week_taxi_out_min, description: The same over 7 days.}
      - {name: wind_mph, description: marts.airport_weather in the last whole hour that is over when the slice ends.}
      - {name: precipitation_mm, description: marts.airport_weather in the last whole hour that is over when the slice ends.}
      - {name: visibility_mi, description: marts.airport_weather in the last whole hour that is over when the slice ends.}
      - {name: atmap_score, description: marts.airport_weather in the last whole hour that is over when the slice ends.}
