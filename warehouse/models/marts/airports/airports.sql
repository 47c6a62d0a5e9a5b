with routes as (
    select
        origin,
        dest,
        count(*) as flights,
        count(has_clock_conflict) as checked,
        count(*) filter (where has_clock_conflict) as conflicts
    from {{ ref('flights') }}
    group by origin, dest
),

ends as (
    select
        * exclude (origin, dest),
        origin as airport,
        flights as departures
    from routes
    union all by name
    select
        * exclude (origin, dest),
        dest as airport,
        flights as arrivals
    from routes
    {% for model in ['aspm_hourly', 'surface_movements', 'taf_periods'] %}
        union all by name
        select distinct airport from {{ ref(model) }}
    {% endfor %}
),

used as (
    select
        airport,
        coalesce(sum(departures), 0)::bigint as departures,
        coalesce(sum(arrivals), 0)::bigint as arrivals,
        sum(conflicts) / nullif(sum(checked), 0) as clock_conflict_share
    from ends
    group by airport
)

select
    directory.airport,
    directory.name,
    directory.latitude,
    directory.longitude,
    directory.timezone,
    directory.icao,
    directory.region,
    directory.country,
    used.departures,
    used.arrivals,
    used.clock_conflict_share
from used
inner join {{ ref('int_airport_directory') }} as directory on used.airport = directory.airport
order by directory.airport
