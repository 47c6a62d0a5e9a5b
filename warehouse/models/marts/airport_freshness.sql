{% set surface = ref('surface_movements') %}

with flights as not materialized (
    select * from {{ ref('flights') }}
),

routes as (
    select
        origin,
        dest,
        max(known_at_utc) as known_at_utc,
        max(gate_out_utc) as last_departure_utc
    from flights
    group by origin, dest
),

ends as (
    select
        unnest([origin, dest]) as airport,
        'flights' as source,
        known_at_utc,
        unnest([last_departure_utc, null]) as last_departure_utc
    from routes
    union all
    select
        airport,
        'surface' as source,
        known_at_utc,
        case when direction = 'departure' then block_utc end as last_departure_utc
    from {{ surface }}
),

known as (
    select
        airport,
        source,
        max(known_at_utc) as known_at_utc,
        max(last_departure_utc) as last_departure_utc
    from ends
    group by airport, source
),

waiting as (
    select
        origin as airport,
        'flights' as source,
        flight_date as local_date,
        scheduled_departure_utc as due_utc
    from flights
    where {{ is_unfinished('departure') }}
    union all
    select
        airport,
        'surface' as source,
        local_date,
        scheduled_utc as due_utc
    from {{ surface }}
    where direction = 'departure' and status = 'scheduled'
),

coming as (
    select
        known.airport,
        known.source,
        min(waiting.local_date) as first_open_date,
        min(case when waiting.due_utc > known.known_at_utc then waiting.due_utc end, 10)[10] as tenth_due_utc
    from known
    inner join waiting on known.airport = waiting.airport and known.source = waiting.source
    where {{ too_old_at('waiting.due_utc') }} > known.known_at_utc
    group by known.airport, known.source
)

select
    known.*,
    coming.first_open_date,
    -- A quiet spell after the last event is no news. Once it has lasted through ten departures, the feed has stopped.
    case
        when known.known_at_utc is null then timestamp '1900-01-01'
        when coming.tenth_due_utc is not null then greatest(coming.tenth_due_utc, known.known_at_utc + interval 1 hour)
    end as current_until_utc
from known
left join coming on known.airport = coming.airport and known.source = coming.source
order by known.airport, known.source
