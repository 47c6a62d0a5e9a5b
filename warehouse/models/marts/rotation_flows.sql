select
    inbound_origin as cause,
    airport as effect,
    flight_date,
    count(*)::integer as late_aircraft,
    sum(inherited_delay_min)::integer as inherited_delay_min
from {{ ref('turnarounds') }}
where inherited_delay_min > 0 and inbound_origin <> airport
group by inbound_origin, airport, flight_date
