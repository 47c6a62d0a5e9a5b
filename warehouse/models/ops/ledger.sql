{{ config(materialized='view') }}

select * from {{ ref('flight_ledger') }}
union all by name
select * from {{ ref('weather_ledger') }}
union all by name
select * exclude (source) from {{ source('ops', 'airport_ledger') }}
union all by name
select
    *,
    'rejected' as outcome,
    1 as row_count
from {{ source('loads', 'unreadable_rows') }}
