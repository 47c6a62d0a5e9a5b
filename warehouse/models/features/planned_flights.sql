-- Cancelled flights are here too. As of the instant at which a plan is made, `status` tells only those known by then.
with flights as (
    select
        flights.flight_id,
        flights.flight_date,
        flights.carrier,
        flights.flight_number,
        flights.tail_number,
        flights.origin,
        flights.dest,
        flights.scheduled_departure_utc,
        flights.scheduled_arrival_utc,
        flights.gate_out_utc,
        flights.status,
        {{ foreseen_ground_min() }} as needed_ground_min
    from {{ ref('known_flights') }} as flights
    {{ join_turn_times() }}
    where flights.scheduled_departure_utc is not null
),

onward as (
    select
        *,
        case
            when tail_number is not null
                then date_diff(
                    'minute',
                    coalesce(scheduled_arrival_utc, scheduled_departure_utc + interval 1 day),
                    lead(scheduled_departure_utc) over rotation
                )
        end as ground_after_min,
        case when tail_number is not null then lead(needed_ground_min) over rotation end as needed_after_min
    from flights
    window rotation as (partition by tail_number order by scheduled_departure_utc, flight_id)
),

later_turns as (
    select
        *,
        [
            {% for later in range(5) %}
                lead(
                    case when ground_after_min < needed_after_min then 0 else ground_after_min - needed_after_min end, {{ later }}
                )
                    over rotation{{ ',' if not loop.last }}
            {% endfor %}
        ] as later_slacks_min
    from onward
    window rotation as (partition by tail_number order by scheduled_departure_utc, flight_id)
)

select
    * exclude (scheduled_arrival_utc, needed_ground_min),
    unnest([origin, dest]) as airport,
    unnest(['departure', 'arrival']) as direction,
    unnest([scheduled_departure_utc, scheduled_arrival_utc]) as scheduled_utc
from later_turns
