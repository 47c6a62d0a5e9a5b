-- Cancelled flights are here too. As of the instant at which a plan is made, `status` tells only those known by then.
with flights as (
    select
        flight_id,
        flight_date,
        carrier,
        flight_number,
        tail_number,
        origin,
        dest,
        scheduled_departure_utc,
        scheduled_arrival_utc,
        gate_out_utc,
        status
    from {{ ref('known_flights') }}
    where scheduled_departure_utc is not null
),

onward as (
    select
        *,
        case
            when tail_number is not null
                then date_diff(
                    'minute',
                    coalesce(scheduled_arrival_utc, scheduled_departure_utc + interval 1 day),
                    lead(scheduled_departure_utc) over (partition by tail_number order by scheduled_departure_utc, flight_id)
                )
        end as ground_after_min
    from flights
)

select
    * exclude (scheduled_arrival_utc),
    unnest([origin, dest]) as airport,
    unnest(['departure', 'arrival']) as direction,
    unnest([scheduled_departure_utc, scheduled_arrival_utc]) as scheduled_utc
from onward
