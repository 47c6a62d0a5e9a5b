{{ config(materialized='table', schema='ops', alias='airport_directory', persist_docs={'relation': true, 'columns': true}) }}

-- A renamed airport keeps its former code whatever the list's age, and so its flights keep their ids.
with world as (
    select
        listed.* exclude (iata),
        coalesce(renames.former, nullif(listed.iata, ''), listed.icao) as airport
    from {{ source('raw', 'world_airports') }} as listed
    left join {{ ref('airport_renames') }} as renames on listed.iata = renames.current
),

users as (
    select users.* replace (coalesce(world.airport, users.airport) as airport)
    from {{ source('raw', 'user_airports') }} as users
    left join world on users.airport = world.icao
),

master_coordinate as (
    select
        airport,
        name,
        latitude,
        longitude,
        timezone
    from {{ ref('stg_airport_ids') }}
    qualify row_number() over (partition by airport order by is_latest desc, sequence_id desc, precedence desc) = 1
),

claims as (
    select
        *,
        1 as precedence
    from users
    union all by name
    select
        *,
        2 as precedence
    from {{ ref('airport_corrections') }}
    union all by name
    select
        *,
        3 as precedence
    from world
    union all by name
    select
        *,
        4 as precedence
    from master_coordinate
)

select
    airport,
    min(precedence) < 4 as is_listed,
    {% for field in ['icao', 'name', 'country', 'region', 'latitude', 'longitude'] %}
        arg_min({{ field }}, precedence) as {{ field }},
    {% endfor %}
    coalesce(arg_min(timezone, precedence), min(located_timezone)) as timezone
from claims
group by airport
having coalesce(min(timezone), min(located_timezone)) is not null
