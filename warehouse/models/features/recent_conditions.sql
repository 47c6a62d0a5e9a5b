-- Everything here happened before the slot started.
with slots as (
    select * from {{ ref('airport_slots') }}
    where slot_min = 30
),

airports as (
    select
        airport,
        slot_start_utc,
        sum(gate_outs) over recent as recent_departures,
        sum(gate_ins) over recent as recent_arrivals,
        {% for event, gate in [('departure', 'gate_out'), ('arrival', 'gate_in')] %}
            {% for span in ['recent', 'day'] %}
                {{ weighted_mean(bounded(gate ~ '_delay_min', 0, 120), gate ~ 's', 'over ' ~ span) }}
                    as {{ span }}_{{ event }}_delay_min,
            {% endfor %}
            lag(overdue_{{ event }}s) over (partition by airport order by slot_start_utc) as overdue_{{ event }}s,
        {% endfor %}
        sum(take_offs * take_off_taxi_min) over recent / nullif(sum(take_offs) over recent, 0) as recent_taxi_min
    from slots
    window
        recent as (partition by airport order by slot_start_utc rows between 4 preceding and 1 preceding),
        day as (partition by airport order by slot_start_utc rows between 48 preceding and 1 preceding)
)

select * from airports
