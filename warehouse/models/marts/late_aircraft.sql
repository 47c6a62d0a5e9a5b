{{ config(materialized='view') }}

-- A leg into the airport makes its own slot's arrivals late, and the departures of the slot in which its aircraft is
-- next due out. The leg before it shows lateness hours sooner.
with turnarounds as (
    select
        flight_id,
        inbound_flight_id,
        scheduled_ground_min
    from {{ ref('turnarounds') }}
),

legs as (
    select
        inbound.dest as airport,
        {{ leg_times('inbound') }},
        {{ leg_times('earlier') }},
        unnest([true, false]) as is_arrival,
        inbound_due + inbound_block + unnest([0, onward.scheduled_ground_min]) as due
    from {{ flights_in_scope() }} as inbound
    left join turnarounds as onward on inbound.flight_id = onward.inbound_flight_id
    left join turnarounds as previous on inbound.flight_id = previous.flight_id
    left join {{ flights_in_scope() }} as earlier on previous.inbound_flight_id = earlier.flight_id
    where inbound.is_cancelled is not true
),

seen as (
    select
        legs.airport,
        legs.is_arrival,
        legs.due // 30 * 30 as slot,
        slot - 30 * ahead.slots as issue,
        {{ expected_gate_in('inbound', 'issue', expected_gate_in('earlier', 'issue') ~ ' + 30') }}
        - legs.due + case when legs.is_arrival then 0 else 30 end as lateness
    from legs
    cross join range(12) as ahead (slots)
    where legs.due is not null
)

select
    airport,
    {{ instant('issue') }} as issued_at_utc,
    {{ instant('slot') }} as slot_start_utc,
    avg(case when not is_arrival then greatest(least(lateness, 180), 0) end) as inherited_delay_min,
    avg(case when is_arrival then greatest(least(lateness, 180), 0) end) as expected_arrival_delay_min
from seen
group by airport, issue, slot
