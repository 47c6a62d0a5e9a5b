{{ config(materialized='table') }}

with directory as (
    select * from {{ ref('int_airport_directory') }}
),

names as (
    select
        airport as code,
        airport,
        case when is_listed then 1 else 4 end as precedence
    from directory
    union all
    select
        icao as code,
        airport,
        2 as precedence
    from directory
    where icao is not null
    union all
    select
        unnest([renames.former, renames.former_icao, renames.current, renames.current_icao]) as code,
        directory.airport,
        0 as precedence
    from {{ ref('airport_renames') }} as renames
    inner join directory on renames.former = directory.airport
)

select
    code,
    arg_min(airport, precedence) as airport
from names
group by code
