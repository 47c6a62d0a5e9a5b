{{ config(materialized='table') }}

-- Nearly every row is the only one of its flight. Only the others pay for being compared.
select flight_key
from {{ ref('int_flight_schedules') }}
group by flight_key
having count(*) > 1 or max(vagueness) > 0
union distinct
select flight_key from {{ ref('int_flight_aliases') }}
