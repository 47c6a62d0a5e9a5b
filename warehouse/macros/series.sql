{# Mean delay by airport and slot of scheduled time, for `departure`s at the origin or `arrival`s at the dest. #}
{% macro delay_by_slot(event, airport, condition='1 = 1') -%}
    {% set events -%}
        select
            flights.{{ airport }} as airport,
            {{ floor_to('flights.scheduled_' ~ event ~ '_utc', 'settings.slot_min') }} as slot_start_utc,
            flights.is_cancelled,
            case when flights.is_cancelled is not true then flights.{{ event }}_lateness_min end as lateness_min,
            settings.cap_min,
            flights.scheduled_{{ event }}_utc as due_utc,
            {{ is_unfinished(event, 'flights.') }} as is_unfinished,
            flights.known_at_utc
        from {{ ref('flights') }} as flights
        cross join settings
        where flights.scheduled_{{ event }}_utc is not null and {{ condition }}
    {%- endset %}

    with settings as (
        select * from {{ source('loads', 'series_settings') }}
    ),

    slots as (
        select
            airport,
            slot_start_utc,
            count(*)::integer as scheduled,
            count(case when is_cancelled then 1 end)::integer as cancelled,
            count(lateness_min) as flown,
            sum(least(coalesce(lateness_min, 0), cap_min))::double as flown_delay
        from ({{ events }})
        group by all
    ),

    waiting as (
        {{ waiting_slots(events, 'slot_start_utc') }}
    ),

    counted as (
        select
            slots.*,
            settings.cap_min,
            case when settings.cancelled = 'cap' then slots.cancelled else 0 end as counted_cancelled,
            waiting.airport is null as has_settled
        from slots
        cross join settings
        left join waiting on slots.airport = waiting.airport and slots.slot_start_utc = waiting.slot_start_utc
    )

    select
        counted.airport,
        counted.slot_start_utc,
        {{ to_local('counted.slot_start_utc', 'airports.timezone') }} as slot_start_local,
        counted.scheduled as scheduled_{{ event }}s,
        counted.cancelled as cancelled_{{ event }}s,
        ((counted.flown + counted.counted_cancelled) * counted.has_settled::integer)::integer as counted_{{ event }}s,
        (counted.flown_delay + counted.counted_cancelled * counted.cap_min) / nullif(counted_{{ event }}s, 0) as mean_delay_min,
        case when counted.has_settled then counted.flown_delay / nullif(counted.flown, 0) end as mean_flown_delay_min
    from counted
    inner join {{ ref('airports') }} as airports on counted.airport = airports.airport
{%- endmacro %}

{# The first flights of a slot to move are the punctual ones, so its means wait for the last. They stop waiting once
   the airport's records, of that slot or the day after, have outlasted it: a plan may list flights that never fly.
   `events` is a query's text: a stored view forgets `not materialized`, and would hold a CTE that is read twice whole. #}
{% macro waiting_slots(events, slot) -%}
    -- Few days have unfinished flights, and a window over all the others would take most of the time.
    with open_days as materialized (
        select distinct unnest([{{ slot }}::date, {{ slot }}::date + 1]) as open_day
        from ({{ events }})
        where is_unfinished
    )

    select
        airport,
        {{ slot }}
    from ({{ events }})
    where
        due_utc >= (select min(open_days.open_day)::timestamp from open_days)
        -- Without the coalesce DuckDB may turn this test round, and hold every event in memory.
        and coalesce({{ slot }}::date in (select open_days.open_day from open_days), false)
    group by airport, {{ slot }}
    qualify bool_or(is_unfinished) and not {{ is_known(
        too_old_at('max(case when is_unfinished then due_utc end)'),
        'max(max(known_at_utc)) over (partition by airport order by ' ~ minutes_since_1970(slot)
        ~ ' range between current row and 1440 following)'
    ) }}
{%- endmacro %}

{# DuckDB's own weighted_avg is missing from 1.1, whose drivers must be able to read every view. #}
{% macro weighted_mean(value, weight, over='') -%}
    sum(({{ value }}) * ({{ weight }})) {{ over }}
    / nullif(sum(case when ({{ value }}) is not null then {{ weight }} end) {{ over }}, 0)
{%- endmacro %}
