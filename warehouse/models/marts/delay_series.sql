{{ config(materialized='by_day', meta={'days': ['slot_start_utc', ['flights'], 5]}) }}

{{ delay_by_slot('departure', 'origin', near_changes('flights.flight_date', ['flights'], 7)) }}
order by counted.airport, counted.slot_start_utc
