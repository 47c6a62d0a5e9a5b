{{ config(materialized='view') }}

-- How far each new file has got. A load reads this before it builds the marts, and keeps it in raw.deliveries.
with untimed as (
    select * from {{ source('loads', 'deliveries') }}
    where not is_timed
),

flights as (
    select
        flights.*,
        flights.scheduled_departure + flights.departure_delay + coalesce(flights.taxi_out, 0) as last_at_origin,
        coalesce(flights.is_cancelled or flights.is_diverted, false) as is_lost
    from {{ ref('int_flight_times') }} as flights
    inner join untimed on flights.file_id = untimed.file_id and untimed.source = 'flights'
),

movements as (
    select
        file_id,
        'flights' as source,
        {{ instant('greatest(last_at_origin, scheduled_arrival + arrival_delay)') }} as event_utc,
        case
            when not (is_lost or has_left) then {{ instant('coalesce(estimated_departure, scheduled_departure)') }}
        end as due_utc,
        case
            when not (is_lost or has_arrived or (has_left and not reports_arrival))
                then {{ instant('case when has_left then scheduled_arrival else scheduled_departure end') }}
        end as open_utc
    from flights
    union all
    select
        file_id,
        'surface' as source,
        greatest(own_block_utc, own_runway_utc) as event_utc,
        case when event_utc is null and is_cancelled is not true then scheduled_utc end as due_utc,
        case
            when (own_block_utc is null or own_runway_utc is null) and is_cancelled is not true then coalesce(event_utc, due_utc)
        end as open_utc
    from {{ ref('int_surface_rows') }}
    where rejection is null and file_id in (select untimed.file_id from untimed)
),

-- One mistyped time must not age a whole feed. Its last four events count only until 50 more flights have come due.
sure as (
    select
        file_id,
        source,
        list_min(max(event_utc, 5)) as sure_utc
    from movements
    group by file_id, source
),

limits as (
    select
        movements.file_id,
        movements.source,
        min(movements.due_utc, 50)[50] as limit_utc
    from movements
    inner join sure on movements.file_id = sure.file_id and movements.source = sure.source
    where movements.due_utc > sure.sure_utc
    group by movements.file_id, movements.source
)

select
    untimed.file_id,
    untimed.source,
    max(case when coalesce(movements.event_utc <= limits.limit_utc + interval 1 hour, true) then movements.event_utc end)
        as last_event_utc,
    min(movements.due_utc) as first_due_utc,
    coalesce(
        untimed.last_time::date > untimed.last_active_date + 2
        or {{ too_old_at('max(movements.open_utc)') }} > coalesce(untimed.stated_at_utc, max(movements.event_utc), '-infinity'),
        false
    ) as is_open
from untimed
left join movements on untimed.file_id = movements.file_id and untimed.source = movements.source
left join limits on untimed.file_id = limits.file_id and untimed.source = limits.source
group by untimed.file_id, untimed.source, untimed.last_time, untimed.last_active_date, untimed.stated_at_utc
