{{ config(meta={'days': ['flight_date', ['flights'], 14], 'reach': 60}) }}

with recursive turns as (
    select * from {{ ref('late_turns') }}
    where {{ near_changes('flight_date', ['flights'], 17, 60) }}
),

-- An aircraft's lateness is what its last leg had inherited, as far as that was not made up, and the rest is the leg's own.
links as materialized (
    select
        turns.flight_id,
        turns.flight_date,
        turns.airport,
        turns.inherited_delay_min,
        turns.inbound_flight_id,
        turns.inbound_flight_date,
        least(coalesce(earlier.inherited_delay_min, 0), turns.aircraft_delay_min - turns.swap_min) / turns.aircraft_delay_min
            as older_share
    from turns
    left join turns as earlier on turns.inbound_flight_id = earlier.flight_id
),

-- Each step up the aircraft's legs leaves a leg its share, and takes the older minutes further.
steps as (
    select
        flight_id,
        flight_date,
        airport,
        inbound_flight_id as root_flight_id,
        inbound_flight_date as root_flight_date,
        1 as depth,
        inherited_delay_min::double as traced_min,
        {{ older_minutes('inherited_delay_min', 'flight_date') }} as older_min
    from links
    union all
    select
        steps.flight_id,
        steps.flight_date,
        steps.airport,
        links.inbound_flight_id as root_flight_id,
        links.inbound_flight_date as root_flight_date,
        steps.depth + 1 as depth,
        steps.older_min as traced_min,
        {{ older_minutes('steps.older_min', 'steps.flight_date') }} as older_min
    from steps
    inner join links on steps.root_flight_id = links.flight_id
    where steps.older_min > 0
)

select
    flight_id,
    root_flight_id,
    depth,
    traced_min - older_min as inherited_min,
    flight_date,
    root_flight_date,
    airport
from steps
where traced_min > older_min
