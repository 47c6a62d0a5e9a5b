-- A leg into the airport makes its own slot's arrivals late, and the departures of the slot in which its aircraft is
-- next due out. The leg before it shows lateness hours sooner.
with flights as not materialized (
    select
        flights.*,
        {{ foreseen_ground_min() }} as needed_ground_min
    from {{ ref('known_flights') }} as flights
    {{ join_turn_times() }}
),

links as (
    select
        flight_id,
        previous_flight_id,
        {{ minutes_since_1970('valid_from_utc') }} as valid_from,
        {{ minutes_since_1970('valid_until_utc') }} as valid_until
    from {{ ref('aircraft_links') }}
),

ends as (
    select
        dest as airport,
        true as is_arrival,
        {{ minutes_since_1970('scheduled_arrival_utc') }} as due,
        flight_id as inbound_flight_id,
        0 as needed_ground_min
    from {{ ref('known_flights') }}
    union all by name
    select
        flights.origin as airport,
        false as is_arrival,
        {{ minutes_since_1970('flights.scheduled_departure_utc') }} as due,
        links.previous_flight_id as inbound_flight_id,
        flights.needed_ground_min,
        links.valid_from,
        least(links.valid_until, {{ minutes_since_1970('flights.cancelled_at_utc') }}) as valid_until
    from flights
    inner join links on flights.flight_id = links.flight_id
),

legs as (
    select
        ends.airport,
        ends.is_arrival,
        ends.due,
        ends.needed_ground_min,
        inbound.needed_ground_min as inbound_needed_min,
        greatest(ends.valid_from, links.valid_from) as valid_from,
        least(ends.valid_until, links.valid_until) as valid_until,
        {{ leg_times('inbound') }},
        {{ leg_times('earlier') }}
    from ends
    inner join flights as inbound on ends.inbound_flight_id = inbound.flight_id and ends.airport = inbound.dest
    left join links on inbound.flight_id = links.flight_id
    left join {{ ref('known_flights') }} as earlier
        on links.previous_flight_id = earlier.flight_id and inbound.origin = earlier.dest
    where ends.due is not null
),

seen as (
    select
        legs.airport,
        legs.is_arrival,
        legs.due // 30 * 30 as slot,
        slot - 30 * ahead.slots as issue,
        {{ expected_gate_in('inbound', 'issue', expected_gate_in('earlier', 'issue') ~ ' + legs.inbound_needed_min') }}
        - legs.due + legs.needed_ground_min as lateness
    from legs
    cross join range(13) as ahead (slots)
    where {{ link_holds('legs.valid_from', 'legs.valid_until', 'issue') }}
),

slots as (
    select
        airport,
        {{ instant('issue') }} as issued_at_utc,
        {{ instant('slot') }} as slot_start_utc,
        avg(case when not is_arrival then greatest(least(lateness, 180), 0) end) as inherited_delay_min,
        avg(case when is_arrival then greatest(least(lateness, 180), 0) end) as expected_arrival_delay_min
    from seen
    where lateness is not null
    group by airport, issue, slot
)

select slots.*
from slots
inner join {{ ref('airport_freshness') }} as freshness on slots.airport = freshness.airport and freshness.source = 'flights'
where coalesce(slots.issued_at_utc <= freshness.current_until_utc, true)
