{% set key = 'identity, rejection is null' %}
{% set fields = [
    'aircraft_type', 'category', 'stand', 'runway', 'is_restricted', 'block_utc', 'runway_utc', 'target_runway_utc',
    'is_cancelled'
] %}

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
        -- By its first time, which an unfinished movement has too.
        concat_ws(
            '|', codes.airport, surface.is_departure, coalesce(surface.flight, surface.stand),
            coalesce(scheduled_utc, case when surface.is_departure then block_utc end, runway_utc, block_utc),
            case when coalesce(surface.flight, surface.stand) is null then block_utc end
        ) as identity
    from {{ ref('stg_surface') }} as surface
    left join {{ ref('int_airport_codes') }} as codes on surface.airport = codes.code
    left join {{ ref('int_airport_directory') }} as directory on codes.airport = directory.airport
)

select
    * exclude (taxi_min, {{ fields | join(', ') }}),
    {% for field in fields %}
        {{ newest_known(key, field) }} as {{ field }},
    {% endfor %}
    block_utc as own_block_utc,
    runway_utc as own_runway_utc,
    {{ repeats(key, ['block_utc', 'runway_utc', 'stand', 'runway']) }}
from movements
