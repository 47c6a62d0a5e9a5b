{% set surface = ref('surface_movements') %}

with flights as not materialized (
    select * from {{ ref('flights') }}
),

routes as (
    select
        origin,
        dest,
        max(known_at_utc) as known_at_utc,
        max(gate_out_utc) as last_departure_utc,
        max(case when status in ('departed', 'arrived') then flight_date end) as last_flown_date
    from flights
    group by origin, dest
),

-- A finished record's last flights land during the next day, of which it says nothing: that day's plan is not overdue.
uncovered as (
    select min(flights.scheduled_departure_utc) as first_due_utc
    from flights
    where flights.known_at_utc is null and flights.flight_date > (select max(routes.last_flown_date) from routes)
),

ends as (
    select
        unnest([routes.origin, routes.dest]) as airport,
        'flights' as source,
        case when uncovered.first_due_utc < routes.known_at_utc then uncovered.first_due_utc else routes.known_at_utc end
            as known_at_utc,
        unnest([routes.last_departure_utc, null]) as last_departure_utc
    from routes
    cross join uncovered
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
),

newest as (
    select
        known.*,
        coming.first_open_date,
        coming.tenth_due_utc,
        max(known.known_at_utc) over (partition by known.source) as newest_utc
    from known
    left join coming on known.airport = coming.airport and known.source = coming.source
),

-- A quiet spell is no news, and a feed of changes says nothing of a quiet airport. But once the silence has lasted
-- through ten departures, the feed has stopped.
caught_up as (
    select
        * replace (
            case
                when
                    first_open_date is not null and source = 'flights' and coalesce(tenth_due_utc > newest_utc, true)
                    and {{ too_old_at('known_at_utc') }} > newest_utc
                    then newest_utc
                else known_at_utc
            end as known_at_utc
        )
    from newest
),

silences as (
    select
        caught_up.source,
        caught_up.known_at_utc,
        min(waiting.due_utc, 10)[10] as tenth_due_utc
    from caught_up
    inner join waiting on caught_up.airport = waiting.airport and caught_up.source = waiting.source
    where waiting.due_utc > caught_up.known_at_utc
    group by caught_up.source, caught_up.known_at_utc
)

select
    caught_up.* exclude (tenth_due_utc, newest_utc),
    case
        when caught_up.known_at_utc is null then timestamp '1900-01-01'
        when silences.tenth_due_utc is not null then greatest(silences.tenth_due_utc, caught_up.known_at_utc + interval 15 minute)
    end as current_until_utc
from caught_up
left join silences on caught_up.source = silences.source and caught_up.known_at_utc = silences.known_at_utc
order by caught_up.airport, caught_up.source
