{{ delay_by_slot('departure', 'origin') }}
order by counted.airport, counted.slot_start_utc
