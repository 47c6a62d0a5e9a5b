{% set ends = {
    'origin': ('departure', [
        'on_time_gate_departure_pct', 'on_time_airport_departure_pct', 'gate_departure_delay_min', 'taxi_out_min',
        'taxi_out_delay_min', 'airport_departure_delay_min'
    ]),
    'dest': ('arrival', ['on_time_gate_arrival_pct', 'gate_arrival_delay_min', 'taxi_in_delay_min', 'block_delay_min'])
} %}

-- Each hour is spread over the six that follow it, so a window also exists for an hour that has no row of its own.
with windows as (
    select
        traffic.airport,
        traffic.source,
        traffic.hour_utc + to_hours(later.hours) as hour_utc,
        {% for event, measures in ends.values() %}
            sum(case when later.hours > 0 then traffic.scheduled_{{ event }}s else 0 end)::integer as scheduled_{{ event }}s,
            {% for measure in measures %}
                {{ weighted_mean('traffic.' ~ measure, 'traffic.measured_' ~ event ~ 's * (later.hours > 0)::integer') }}
                    as {{ measure }},
            {% endfor %}
        {% endfor %}
        min(later.hours) as nearest_hours
    from {{ ref('airport_traffic') }} as traffic
    cross join range(7) as later (hours)
    group by traffic.airport, traffic.source, traffic.hour_utc + to_hours(later.hours)
    -- A window never mixes sources: it takes that of its own hour, or of the last one before.
    qualify row_number() over (partition by traffic.airport, traffic.hour_utc + to_hours(later.hours) order by nearest_hours) = 1
)

select
    flights.flight_id,
    {% for side, (event, measures) in ends.items() %}
        {{ side }}s.source as {{ side }}_source,
        {{ side }}s.scheduled_{{ event }}s as {{ side }}_scheduled_{{ event }}s,
        {% for measure in measures %}
            {{ side }}s.{{ measure }} as {{ side }}_{{ measure }},
        {% endfor %}
    {% endfor %}
    flights.flight_date
from {{ ref('known_flights') }} as flights
{% for side, (event, measures) in ends.items() %}
    left join windows as {{ side }}s
        on
            flights.{{ side }} = {{ side }}s.airport
            and {{ side }}s.hour_utc = {{ floor_to('flights.scheduled_' ~ event ~ '_utc', 60) }}
{% endfor %}
