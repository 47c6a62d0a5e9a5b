{{ config(materialized='table') }}

-- One flight can stand under two names only where files meet, or where two carriers name one aircraft.
with flights as not materialized (
    select * from {{ ref('stg_flights') }}
    where {{ needs_reading('flight_date') }}
),

days as (
    select
        flight_date,
        min(file_id) as first_file_id,
        max(file_id) as last_file_id,
        count(clock_zone) > 0 as has_other_clocks
    from flights
    group by flight_date
),

shared_aircraft as (
    select tail_number
    from flights
    group by tail_number
    having min(carrier) <> max(carrier)
),

codeshares as (
    select flights.flight_date
    from flights
    inner join shared_aircraft on flights.tail_number = shared_aircraft.tail_number
    group by flights.flight_date, flights.tail_number, flights.dest_code
    having min(flights.carrier) <> max(flights.carrier)
)

select
    flight_date,
    min(first_file_id) over nearby <> max(last_file_id) over nearby as is_border_day,
    first_file_id <> last_file_id
    or (is_border_day and bool_or(has_other_clocks) over nearby)
    or flight_date in (select codeshares.flight_date from codeshares) as is_shared_day
from days
window nearby as (order by flight_date range between 1 preceding and 1 following)
