{% set measures = [
    'departure_delay_min', 'arrival_delay_min', 'taxi_out_min', 'gate_outs',
    'gate_out_delay_min', 'gate_ins', 'gate_in_delay_min', 'take_off_taxi_min', 'overdue_departures', 'overdue_arrivals',
    'wind_mph', 'visibility_mi', 'precipitation_mm', 'atmap_score'
] %}

-- The slots are read once. Read twice, they would be worked out for every airport, whatever the filter.
with slots as (
    select
        *,
        -- Stragglers of the last loaded day spill into the next, whose own schedule is not loaded.
        bool_or(scheduled_departures > 0 and hour(slot_start_local) > 0) over (partition by airport, slot_start_local::date)
            as has_schedule,
        coalesce(
            lead(slot_start_utc) over (partition by airport order by slot_start_utc) > slot_start_utc + interval 1 day, true
        ) as is_last,
        -- The schedule's end is no lull: the slots after each stretch of data are there, with unknown demand.
        unnest(range(case when is_last then 19 else 1 end)) as later
    from {{ ref('airport_slots') }}
),

timeline as (
    select
        airport,
        slot_min,
        slot_start_utc + to_minutes(slot_min * later) as slot_start_utc,
        slot_start_local + to_minutes(slot_min * later) as slot_start_local,
        scheduled_departures,
        scheduled_arrivals,
        {% for column in measures %}
            case when later = 0 then {{ column }} end as {{ column }},
        {% endfor %}
        later = 0 and has_schedule as is_scheduled
    from slots
)

select
    airport,
    slot_start_utc,
    slot_start_local,
    slot_min,
    is_scheduled,
    case when is_scheduled then scheduled_departures end as scheduled_departures,
    case when is_scheduled then scheduled_arrivals end as scheduled_arrivals,
    {% for column in measures %}
        {{ column }},
    {% endfor %}
    {% for measure in ['departure_delay_min', 'arrival_delay_min', 'taxi_out_min'] %}
        median({{ measure }}) over fortnight as fortnight_{{ measure }},
    {% endfor %}
    {{ weighted_mean(bounded('gate_out_delay_min', 0, 120), 'gate_outs', 'over day') }} as day_departure_delay_min,
    {{ weighted_mean(bounded('gate_in_delay_min', 0, 120), 'gate_ins', 'over day') }} as day_arrival_delay_min
from timeline
window
    -- Two days back, even the latest flight has left by the time of any forecast for this slot.
    fortnight as (
        partition by airport, slot_start_local::time order by slot_start_utc
        range between interval 15 day preceding and interval 36 hour preceding
    ),
    day as (partition by airport order by slot_start_utc range between interval 1 day preceding and current row)
