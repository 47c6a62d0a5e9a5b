{{ config(meta={'days': ['flight_date', ['flights'], 12], 'reach': 59}) }}

select
    inbound_origin as cause,
    airport as effect,
    flight_date,
    count(*)::integer as late_aircraft,
    sum(inherited_delay_min)::integer as inherited_delay_min
from {{ ref('late_turns') }}
where inbound_origin <> airport
group by inbound_origin, airport, flight_date
