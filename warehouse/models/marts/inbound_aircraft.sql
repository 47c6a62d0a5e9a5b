{{ config(materialized='view') }}

-- What is known, when a flight is due to leave, of the flight that brings its aircraft.
with pairs as (
    select
        turnarounds.flight_id,
        {{ minutes_since_1970('inbound.scheduled_arrival_utc') }} + turnarounds.scheduled_ground_min as due,
        {{ minutes_since_1970('inbound.gate_out_utc') }} as gate_out,
        {{ minutes_since_1970('inbound.gate_in_utc') }} as gate_in,
        {{ minutes_since_1970('inbound.scheduled_arrival_utc') }}
        - {{ minutes_since_1970('inbound.scheduled_departure_utc') }} as block_min
    from {{ ref('turnarounds') }} as turnarounds
    inner join {{ ref('flights') }} as inbound on turnarounds.inbound_flight_id = inbound.flight_id
    where turnarounds.scheduled_ground_min is not null
)

select
    flight_id,
    case when gate_in <= due then 'arrived' when gate_out <= due then 'on its way' else 'not left' end as inbound_state,
    greatest(
        least(
            30 - due + case
                when gate_in <= due then gate_in
                when gate_out <= due then greatest(gate_out + block_min, due)
                else due + block_min
            end,
            120
        ),
        -90
    ) as inbound_shortfall_min
from pairs
