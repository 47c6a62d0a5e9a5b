with movements as (
    select
        surface.* exclude (airport),
        codes.airport,
        directory.timezone,
        {% for event in ['scheduled', 'block', 'runway', 'target_runway'] %}
            {{ to_utc('surface.' ~ event ~ '_time', 'coalesce(surface.clock_zone, directory.timezone)') }} as {{ event }}_utc,
        {% endfor %}
        case when surface.is_departure then 1 else -1 end * (epoch(runway_utc) - epoch(block_utc)) / 60 as taxi_min,
        case
            when codes.airport is null then {{ unknown_airport('surface.airport') }}
            when taxi_min < 0 then 'its block and runway times are in the wrong order'
            when taxi_min > 720 then 'its block and runway times are more than 12 hours apart'
        end as rejection,
        concat_ws(
            '|', codes.airport, surface.is_departure, coalesce(surface.flight, surface.stand || ' ' || block_utc),
            coalesce(scheduled_utc, runway_utc, block_utc)
        ) as identity
    from {{ source('records', 'surface') }} as surface
    left join {{ ref('int_airport_codes') }} as codes on surface.airport = codes.code
    left join {{ ref('int_airport_directory') }} as directory on codes.airport = directory.airport
)

select
    *,
    {{ repeats('identity, rejection is null') }}
from movements
