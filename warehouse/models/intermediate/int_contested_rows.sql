{{ config(materialized='table') }}

select
    flights.*,
    -- Without a carrier or a number, look-alikes in one file are different flights.
    case
        when flights.carrier is not null and flights.flight_number is not null then 0
        else row_number() over (
            partition by flights.file_id, flights.flight_key
            order by flights.departure_delay, flights.tail_number, flights.line
        ) - 1
    end as look_alike
from {{ delivered(ref('int_flight_times'), 'flights') }} as flights
inner join {{ ref('int_contested_keys') }} as keys on flights.flight_key = keys.flight_key
