{{ config(schema='ops', meta={'days': ['flight_date', ['flights'], 8]}) }}

-- With the aircraft in no more than 20 minutes before the flight is due out, nothing but the turn itself holds it up.
select
    flight_id,
    flight_date,
    carrier,
    airport,
    actual_ground_min
from {{ ref('changed_turns') }}
where
    inbound_delay_min >= scheduled_ground_min - 20
    and scheduled_ground_min >= 0
    and actual_ground_min > 0
    and departure_delay_min < {{ too_old_min() }}
    and not has_rested
