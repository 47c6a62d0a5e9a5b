-- What is known, when a flight is due to leave, of the flight that brings its aircraft.
with pairs as (
    select
        flights.flight_id,
        {{ minutes_since_1970('flights.scheduled_departure_utc') }} as due,
        {{ foreseen_ground_min() }} as needed_ground_min,
        {{ leg_times('inbound') }}
    from {{ ref('known_flights') }} as flights
    inner join {{ ref('aircraft_links') }} as links on flights.flight_id = links.flight_id
    inner join {{ ref('known_flights') }} as inbound on links.previous_flight_id = inbound.flight_id
    {{ join_turn_times() }}
    where
        inbound.dest = flights.origin
        and {{ link_holds('links.valid_from_utc', 'links.valid_until_utc', 'flights.scheduled_departure_utc') }}
),

expected as (
    select
        *,
        {{ expected_gate_in('inbound', 'due') }} as gate_in,
        {{ bounded('due - inbound_due - inbound_block', 0, 120) }} as inbound_ground_min
    from pairs
)

select
    flight_id,
    case when inbound_gate_in < due then 'arrived' when inbound_gate_out < due then 'on its way' else 'not left' end
        as inbound_state,
    inbound_ground_min,
    {{ bounded('gate_in - inbound_due - inbound_block', -30, 120) }} as inbound_delay_min,
    {{ bounded('gate_in + least(inbound_ground_min, needed_ground_min) - due', -90, 120) }} as inbound_shortfall_min
from expected
where gate_in is not null and inbound_ground_min is not null
