{{ config(materialized='table') }}

with written as (
    select distinct coalesce(carrier, '') as code from {{ ref('stg_flights') }}
    where {{ needs_reading('flight_date') }}
)

select
    written.code,
    nullif(coalesce(known.iata, written.code), '') as carrier,
    (md5_number_lower(coalesce(known.iata, written.code)) >> 1)::bigint as carrier_hash
from written
left join {{ ref('carrier_codes') }} as known on written.code = known.icao
