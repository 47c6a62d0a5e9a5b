{{ config(materialized='table') }}

with carriers as (
    select distinct coalesce(carrier, '') as carrier from {{ ref('stg_flights') }}
    where {{ needs_reading('flight_date') }}
)

select
    carrier,
    (md5_number_lower(carrier) >> 1)::bigint as carrier_hash
from carriers
