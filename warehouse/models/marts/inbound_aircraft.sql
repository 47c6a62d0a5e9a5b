{{ config(materialized='view') }}

-- What is known, when a flight is due to leave, of the flight that brings its aircraft.
with pairs as (
    select
        turnarounds.flight_id,
        turnarounds.scheduled_ground_min,
        {{ leg_times('inbound') }},
        inbound_due + inbound_block + turnarounds.scheduled_ground_min as due
    from {{ ref('turnarounds') }} as turnarounds
    inner join {{ flights_in_scope() }} as inbound on turnarounds.inbound_flight_id = inbound.flight_id
    where turnarounds.scheduled_ground_min is not null
)

select
    flight_id,
    case when inbound_gate_in <= due then 'arrived' when inbound_gate_out <= due then 'on its way' else 'not left' end
        as inbound_state,
    greatest(least(scheduled_ground_min, 120), 0) as inbound_ground_min,
    greatest(least({{ expected_gate_in('inbound', 'due') }} - inbound_due - inbound_block, 120), -30) as inbound_delay_min,
    greatest(least({{ expected_gate_in('inbound', 'due') }} + least(inbound_ground_min, 30) - due, 120), -90)
        as inbound_shortfall_min
from pairs
