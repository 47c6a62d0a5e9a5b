{{ config(materialized='view') }}

-- In records that are really measured, a flight or two in a hundred keeps both of its times to the minute.
select
    file_id,
    count(*) as flights,
    count(*) filter (where departure_delay_min = 0 and arrival_delay_min = 0) as repeating_flights
from {{ ref('flights') }}
where departure_delay_min is not null and arrival_delay_min is not null
group by file_id
having count(*) >= 100 and repeating_flights > count(*) / 10
