{{ config(materialized='table', schema='ops', alias='flight_codes', persist_docs={'relation': true, 'columns': true}) }}

-- A file names an airport by a code, by its DOT ID, or by both. Codes change; the ID does not.
with directory as (
    select * from {{ ref('int_airport_directory') }}
),

used as (
    select * from {{ ref('stg_flight_airports') }}
),

pairings as (
    select
        airport_id,
        airport as code,
        sequence_id as recency
    from {{ ref('stg_airport_ids') }}
    union all
    select
        airport_id,
        code,
        null as recency
    from used
),

identified as (
    select
        pairings.airport_id,
        first(directory.airport order by directory.is_listed desc, pairings.recency desc, directory.airport asc)
            as airport
    from pairings
    inner join directory on pairings.code = directory.airport
    group by pairings.airport_id
),

resolved as (
    select
        used.code,
        min(
            case
                when directory.is_listed then codes.airport
                else coalesce(identified.airport, codes.airport)
            end
        ) as airport
    from used
    left join {{ ref('int_airport_codes') }} as codes on used.code = codes.code
    left join directory on codes.airport = directory.airport
    left join identified on used.airport_id = identified.airport_id
    group by used.code
)

select
    resolved.code,
    resolved.airport,
    directory.timezone
from resolved
left join directory on resolved.airport = directory.airport
