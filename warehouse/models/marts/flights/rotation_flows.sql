{{ config(meta={'days': ['flight_date', ['flights'], 8]}) }}

with turnarounds as (
    {{ turnarounds_among(ref('flights'), near_changes('flight_date', ['flights'], 13)) }}
)

select
    inbound_origin as cause,
    airport as effect,
    flight_date,
    count(*)::integer as late_aircraft,
    sum(inherited_delay_min)::integer as inherited_delay_min
from turnarounds
where inherited_delay_min > 0 and inbound_origin <> airport
group by inbound_origin, airport, flight_date
