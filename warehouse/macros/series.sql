{# Mean delay by airport and slot of scheduled time, for `departure`s at the origin or `arrival`s at the dest. #}
{% macro delay_by_slot(event, airport, condition='1 = 1') -%}
    with settings as (
        select * from {{ source('loads', 'series_settings') }}
    ),

    slots as (
        select
            flights.{{ airport }} as airport,
            {{ floor_to('flights.scheduled_' ~ event ~ '_utc', 'settings.slot_min') }} as slot_start_utc,
            count(*)::integer as scheduled,
            sum(coalesce(flights.is_cancelled, false)::integer)::integer as cancelled,
            count(case when flights.is_cancelled is not true then flights.{{ event }}_lateness_min end) as flown,
            sum(
                case
                    when flights.is_cancelled then 0
                    else least(coalesce(flights.{{ event }}_lateness_min, 0), settings.cap_min)
                end
            )::double as flown_delay,
            max(case when {{ is_unfinished(event, 'flights.') }} then flights.scheduled_{{ event }}_utc end) as last_unfinished_utc,
            max(flights.known_at_utc) as known_at_utc
        from {{ ref('flights') }} as flights
        cross join settings
        where flights.scheduled_{{ event }}_utc is not null and {{ condition }}
        group by all
    ),

    counted as (
        select
            slots.*,
            settings.cap_min,
            case when settings.cancelled = 'cap' then slots.cancelled else 0 end as counted_cancelled,
            {{ has_settled('slots.airport', 'slots.slot_start_utc') }} as has_settled
        from slots
        cross join settings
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
   the airport's records, of that slot or the day after, have outlasted it: a plan may list flights that never fly. #}
{% macro has_settled(airport, slot) -%}
    (
        last_unfinished_utc is null
        or {{ is_known(
            too_old_at('last_unfinished_utc'),
            'max(known_at_utc) over (partition by ' ~ airport ~ ' order by ' ~ minutes_since_1970(slot)
            ~ ' range between current row and 1440 following)'
        ) }}
    )
{%- endmacro %}

{# DuckDB's own weighted_avg is missing from 1.1, whose drivers must be able to read every view. #}
{% macro weighted_mean(value, weight, over='') -%}
    sum(({{ value }}) * ({{ weight }})) {{ over }}
    / nullif(sum(case when ({{ value }}) is not null then {{ weight }} end) {{ over }}, 0)
{%- endmacro %}
