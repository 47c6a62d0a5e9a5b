-- Every join and window is by airport, so a filter on one airport reads only its movements.
with movements as not materialized (
    select
        *,
        direction = 'departure' as is_departure
    from {{ ref('movements') }}
),

-- A movement counts in the slot for which it was scheduled, and again in those in which things happened to it.
events as (
    select
        airport,
        source,
        is_departure,
        {{ floor_to('scheduled_utc', 30) }} as slot_start_utc,
        1 as scheduled,
        is_cancelled::integer as cancelled,
        -- A delay of a day and a half is known too late for the forecasts that look back on this slot.
        case when not is_cancelled and lateness_min < 2160 then lateness_min end as scheduled_lateness_min,
        case when not is_cancelled and lateness_min < 2160 then taxi_min end as scheduled_taxi_min,
        is_awaited,
        is_taxiing,
        current_until_utc,
        case when awaited_until_utc > scheduled_utc then 1 end as overdue_change
    from movements
    union all by name
    select
        airport,
        source,
        is_departure,
        {{ floor_to('block_utc', 30) }} as slot_start_utc,
        has_moved::integer as blocked,
        case when has_moved then lateness_min end as block_lateness_min,
        current_until_utc,
        case when awaited_until_utc > scheduled_utc and awaited_until_utc = block_utc then -1 end as overdue_change
    from movements
    union all by name
    select
        airport,
        source,
        is_departure,
        {{ floor_to('awaited_until_utc', 30) }} as slot_start_utc,
        current_until_utc,
        -1 as overdue_change
    from movements
    where
        awaited_until_utc > scheduled_utc and awaited_until_utc is distinct from block_utc
        and coalesce(awaited_until_utc <= current_until_utc, true)
    union all by name
    select
        airport,
        source,
        is_departure,
        {{ floor_to('runway_utc', 30) }} as slot_start_utc,
        1 as took_off,
        taxi_min as runway_taxi_min,
        current_until_utc
    from movements
    where is_departure and has_moved and not {{ is_known('cancelled_at_utc', 'runway_utc + interval 1 second') }}
),

counted as (
    select
        airport,
        slot_start_utc,
        max(source) as source,
        max(current_until_utc) as current_until_utc,
        {% for event, test, gate in [('departure', 'is_departure', 'gate_out'), ('arrival', 'not is_departure', 'gate_in')] %}
            sum(case when {{ test }} then scheduled end) as scheduled_{{ event }}s,
            sum(case when {{ test }} then cancelled end) as cancelled_{{ event }}s,
            -- The first flights to move are the punctual ones, so a mean waits for the last.
            case
                when bool_or({{ test }} and is_awaited) is not true then avg(case when {{ test }} then scheduled_lateness_min end)
            end as {{ event }}_delay_min,
            sum(case when {{ test }} then blocked end) as {{ gate }}s,
            avg(case when {{ test }} then block_lateness_min end) as {{ gate }}_delay_min,
            sum(case when {{ test }} then overdue_change end) as {{ event }}_change,
        {% endfor %}
        case
            when bool_or(is_departure and (is_awaited or is_taxiing)) is not true
                then avg(case when is_departure then scheduled_taxi_min end)
        end as taxi_out_min,
        sum(took_off) as take_offs,
        avg(runway_taxi_min) as take_off_taxi_min
    from events
    where slot_start_utc is not null
    group by airport, slot_start_utc
),

-- Quiet slots are filled in up to the next busy one, but not across a gap in the data.
spread as (
    select
        *,
        lead(slot_start_utc, 1, slot_start_utc) over in_time as next_utc,
        sum(departure_change) over in_time as overdue_departures,
        sum(arrival_change) over in_time as overdue_arrivals,
        unnest(
            range(
                greatest(
                    case
                        when next_utc < slot_start_utc + interval 2 day then date_diff('minute', slot_start_utc, next_utc) // 30
                    end,
                    1
                )
            )
        ) as later
    from counted
    window in_time as (partition by airport order by slot_start_utc)
),

-- What happens after a feed has stopped is unknown: its planned flights are not overdue.
seen as (
    select
        *,
        coalesce(slot_start_utc + to_minutes(30 * later + 30) <= current_until_utc, true) as is_seen
    from spread
),

from_movements as (
    select
        airport,
        slot_start_utc + to_minutes(30 * later) as slot_start_utc,
        30 as slot_min,
        source,
        {% for count in ['scheduled_departures', 'scheduled_arrivals', 'cancelled_departures', 'cancelled_arrivals'] %}
            case when later = 0 then coalesce({{ count }}, 0) else 0 end::integer as {{ count }},
        {% endfor %}
        {% for count in ['gate_outs', 'gate_ins', 'take_offs'] %}
            case when not is_seen then null when later = 0 then coalesce({{ count }}, 0) else 0 end::integer as {{ count }},
        {% endfor %}
        {% for mean in [
            'departure_delay_min', 'arrival_delay_min', 'taxi_out_min', 'gate_out_delay_min', 'gate_in_delay_min', 'take_off_taxi_min'
        ] %}
            case when later = 0 then {{ mean }} end as {{ mean }},
        {% endfor %}
        case when is_seen then coalesce(overdue_departures, 0) end::integer as overdue_departures,
        case when is_seen then coalesce(overdue_arrivals, 0) end::integer as overdue_arrivals
    from seen
),

slots as (
    select * from from_movements
    union all by name
    select
        airport,
        hour_utc as slot_start_utc,
        60 as slot_min,
        'aspm' as source,
        scheduled_departures,
        scheduled_arrivals,
        gate_departure_delay_min as departure_delay_min,
        gate_arrival_delay_min as arrival_delay_min,
        taxi_out_min
    from {{ ref('aspm_hourly') }} as aspm
    anti join {{ ref('movements') }} as movements on aspm.airport = movements.airport and aspm.local_date = movements.local_date
),

in_force as (
    select * from {{ ref('taf_slots') }}
    where issued_at_utc <= slot_start_utc
    qualify row_number() over (partition by airport, slot_start_utc order by issued_at_utc desc) = 1
)

select
    slots.*,
    {{ to_local('slots.slot_start_utc', 'airports.timezone') }} as slot_start_local,
    {% for measure in ['wind_mph', 'precipitation_mm', 'visibility_mi', 'ceiling_ft', 'has_thunderstorm', 'atmap_score'] %}
        weather.{{ measure }},
    {% endfor %}
    {% for measure in ['wind_mph', 'visibility_mi', 'ceiling_ft', 'atmap_score', 'worst_atmap_score'] %}
        in_force.{{ measure }} as taf_{{ measure }},
    {% endfor %}
    in_force.issued_at_utc as taf_issued_at_utc
from slots
inner join {{ ref('airports') }} as airports on slots.airport = airports.airport
left join {{ ref('airport_weather') }} as weather
    on
        slots.airport = weather.airport
        and weather.hour_utc = {{ floor_to('slots.slot_start_utc + to_minutes(slots.slot_min - 60)', 60) }}
left join in_force on slots.airport = in_force.airport and slots.slot_start_utc = in_force.slot_start_utc
qualify row_number() over (partition by slots.airport, slots.slot_start_utc order by slots.slot_min desc) = 1
