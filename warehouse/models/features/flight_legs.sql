-- Each flight with the minutes at which its events become known, so that a backtest can read it as of any instant.
with flights as (
    select
        *,
        {{ gate_time('departure') }} as left_utc,
        {{ awaited_until('departure') }} as departure_awaited_utc
    from {{ ref('known_flights') }}
    where scheduled_departure_utc is not null
),

airports as (
    select
        airports.airport,
        airports.latitude,
        airports.longitude,
        freshness.current_until_utc,
        freshness.known_at_utc
    from {{ ref('airports') }} as airports
    left join {{ ref('airport_freshness') }} as freshness on airports.airport = freshness.airport and freshness.source = 'flights'
)

{% set minutes = {
    'due_out': 'flights.scheduled_departure_utc',
    'due_in': 'flights.scheduled_arrival_utc',
    'gate_out': 'flights.left_utc',
    'wheels_off': 'flights.wheels_off_utc',
    'gate_in': gate_time('arrival', 'flights.'),
    'cancelled': 'flights.cancelled_at_utc',
    'awaited_out': 'flights.departure_awaited_utc',
    'awaited_in': awaited_until('arrival', 'flights.'),
    'taxied': 'least(flights.wheels_off_utc, ' ~ lost_at('flights.') ~ ', ' ~ longest_taxi_at('flights.left_utc') ~ ')',
    'estimated_out': 'flights.estimated_departure_utc',
    'estimated_in': 'flights.estimated_arrival_utc',
    'seen_until': 'case when origins.known_at_utc is not null then origins.current_until_utc end'
} %}

select
    flights.flight_id,
    flights.flight_date,
    flights.carrier,
    flights.flight_number,
    flights.tail_number,
    flights.origin,
    flights.dest,
    {% for name, moment in minutes.items() %}
        {{ minutes_since_1970(moment) }} as {{ name }}_minute,
    {% endfor %}
    -- Where no arrival will be reported, a flight is followed until it should have landed.
    case
        when flights.reports_arrival is not false and due_in_minute is not null then awaited_in_minute
        else greatest(awaited_out_minute, gate_out_minute + due_in_minute - due_out_minute)
    end as followed_minute,
    coalesce(flights.reports_take_off, true) as reports_take_off,
    {{ minutes_since_1970('flights.scheduled_departure_local') }} as local_minute,
    {{ foreseen_ground_min() }} as needed_ground_min,
    origins.latitude::float as origin_latitude,
    origins.longitude::float as origin_longitude,
    dests.latitude::float as dest_latitude,
    dests.longitude::float as dest_longitude
from flights
inner join airports as origins on flights.origin = origins.airport
inner join airports as dests on flights.dest = dests.airport
{{ join_turn_times() }}
