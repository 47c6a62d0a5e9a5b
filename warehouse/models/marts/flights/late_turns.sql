{{ config(meta={'days': ['flight_date', ['flights'], 12], 'reach': 59}) }}

-- A changed day can move the turn times of the next month, so this and what reads it reach that far.
with turns as (
    {{ with_inherited_delay(ref('changed_turns')) }}
)

select
    flight_id,
    inbound_flight_id,
    flight_date,
    inbound_flight_date,
    inbound_origin,
    airport,
    aircraft_delay_min,
    swap_min,
    inherited_delay_min
from turns
where inherited_delay_min > 0
