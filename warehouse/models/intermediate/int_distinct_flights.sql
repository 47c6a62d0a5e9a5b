{% set names = ['carrier', 'flight_number'] %}
{% set fields = [
    'flight_date', 'marketing_carrier', 'tail_number', 'origin', 'dest', 'local_departure', 'scheduled_departure',
    'distance_mi', 'has_clock_conflict', 'estimated_departure', 'estimated_arrival', 'implies_cancellation',
    'implies_diversion'
] %}
{% for name in carried() %}
    {% do fields.append('carried_' ~ name) %}
{% endfor %}
{% set outcomes = [
    'left_on_time', 'arrived_on_time', 'taxi_out', 'taxi_in', 'cancellation_code',
    'carrier_delay_min', 'weather_delay_min', 'nas_delay_min', 'security_delay_min', 'late_aircraft_delay_min'
] %}

with claims as (
    select
        * exclude (is_cancelled, is_diverted),
        {{ recency() }} as recency,
        -- A time says as much as a flag does.
        coalesce(is_cancelled, case when has_left then false end) as is_cancelled,
        coalesce(is_diverted, case when has_arrived then false end) as is_diverted
    from {{ ref('int_flight_versions') }}
    where not is_named_better
),

versions as (
    select
        *,
        coalesce(is_cancelled = arg_max(is_cancelled, recency) over flight, true) as is_current,
        arg_max(scheduled_departure, recency) over flight as due_out,
        arg_max(scheduled_arrival, recency) over flight as due_in
    from claims
    window flight as (partition by flight_id)
),

-- Each field takes its newest known value, so a file with fewer columns corrects a flight without emptying it.
merged as (
    select
        flight_id,
        {% for field in names %}
            arg_max(case when has_main_name then {{ field }} end, recency) as {{ field }},
        {% endfor %}
        {% for field in fields + ['is_cancelled', 'is_diverted'] %}
            arg_max({{ field }}, recency) as {{ field }},
        {% endfor %}
        {% for field in outcomes %}
            arg_max(case when is_current then {{ field }} end, recency) as {{ field }},
        {% endfor %}
        max(case when coalesce(due_in > due_out, true) then due_in end) as scheduled_arrival,
        -- A delay is counted from its own row's schedule, which a newer row may have moved.
        {% for event, due in [('departure', 'due_out'), ('arrival', 'due_in')] %}
            arg_max(case when is_current then {{ event }}_delay + coalesce(scheduled_{{ event }} - {{ due }}, 0) end, recency)
                as {{ event }}_delay,
        {% endfor %}
        bool_or(is_current and has_left) as has_left,
        bool_or(is_current and has_arrived) as has_arrived,
        bool_or(reports_take_off) as reports_take_off,
        bool_or(reports_arrival) as reports_arrival,
        max(known_at_utc) as known_at_utc,
        min(case when is_cancelled then delivered_at_utc end) as first_cancelled_utc,
        min(file_id) as file_id,
        arg_min(line, (file_id, line)) as line
    from versions
    group by flight_id
)

select
    flight_key as flight_id,
    {% for field in names + fields + outcomes %}
        {{ field }},
    {% endfor %}
    is_cancelled,
    is_diverted,
    scheduled_arrival,
    departure_delay,
    arrival_delay,
    has_left,
    has_arrived,
    reports_take_off,
    reports_arrival,
    known_at_utc,
    delivered_at_utc as first_cancelled_utc,
    file_id,
    line
from {{ delivered(ref('int_flight_times'), 'flights') }} as flights
anti join {{ ref('int_contested_keys') }} as keys on flights.flight_key = keys.flight_key
union all by name
select * from merged
