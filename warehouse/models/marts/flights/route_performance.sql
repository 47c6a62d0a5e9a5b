{{ config(materialized='view') }}

select
    carrier,
    origin,
    dest,
    flight_date,
    count(*) as flights,
    count(*) filter (where arrival_lateness_min < 15) as on_time_flights,
    count(*) filter (where arrival_lateness_min >= 15) as late_flights,
    count(*) filter (where is_cancelled) as cancelled_flights,
    count(*) filter (where is_diverted) as diverted_flights,
    count(*) filter (where arrival_lateness_min is null and (is_cancelled or is_diverted) is not true)
        as unknown_flights,
    count(*) filter (where {{ is_unfinished('arrival') }}) as unfinished_flights,
    {% for cause in ['carrier', 'weather', 'nas', 'security', 'late_aircraft'] %}
        sum({{ cause }}_delay_min)::bigint as {{ cause }}_delay_min,
    {% endfor %}
    sum(departure_lateness_min)::bigint as departure_delay_min,
    sum(arrival_lateness_min)::bigint as arrival_delay_min
from {{ ref('known_flights') }}
group by carrier, origin, dest, flight_date
