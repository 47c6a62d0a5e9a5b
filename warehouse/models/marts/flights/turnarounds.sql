{{ config(materialized='view') }}

with turns as (
    {{ turns_among(ref('known_flights')) }}
),

passed_on as (
    {{ with_inherited_delay('turns', known_ground_min(as_of() ~ '::date')) }}
)

select
    flight_id,
    inbound_flight_id,
    flight_date,
    tail_number,
    inbound_origin,
    airport,
    scheduled_ground_min,
    inherited_delay_min,
    carrier,
    needed_min as needed_ground_min,
    slack_min,
    actual_ground_min,
    inbound_delay_min,
    aircraft_delay_min,
    scheduled_ground_min < 0 as is_swap,
    is_after_diversion
from passed_on
