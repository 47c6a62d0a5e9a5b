{{ config(meta={'days': ['slot_start_utc', ['flights'], 6]}) }}

{{ delay_by_slot('departure', 'origin', near_changes('flights.flight_date', ['flights'], 9)) }}
order by counted.airport, counted.slot_start_utc
