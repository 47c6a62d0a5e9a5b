{{ config(meta={'days': ['flight_date', ['flights'], 3]}) }}

with timed as (
    select
        *,
        is_cancelled or is_diverted as is_flagged,
        scheduled_departure + departure_delay as gate_out,
        greatest(scheduled_arrival, scheduled_arrival + departure_delay) as should_land,
        coalesce(scheduled_departure, {{ minutes_since_1970('(flight_date + 1)::timestamp') }}) as due,
        -- A missing time says nothing until the flight is too old to be merely late.
        greatest(due, estimated_departure) + {{ too_old_min() }} as departure_deadline,
        coalesce(greatest(should_land, estimated_arrival), gate_out + {{ too_old_min() }}) + {{ too_old_min() }}
            as arrival_deadline,
        {{ minutes_since_1970('known_at_utc') }} as known_at
    from {{ ref('int_distinct_flights') }}
),

judged as (
    select
        *,
        case
            when is_cancelled then 'cancelled'
            when is_diverted then 'diverted'
            when has_arrived then 'arrived'
            when has_left and implies_diversion and arrival_deadline < known_at then 'diverted'
            when has_left then 'departed'
            when implies_cancellation and departure_deadline < known_at then 'cancelled'
            else 'scheduled'
        end as status
    from timed
),

flights as (
    select
        *,
        case
            when status = 'arrived' and coalesce(scheduled_arrival + arrival_delay > gate_out, true) then arrival_delay
        end as gate_in_delay
    from judged
)

select
    flight_id,
    flight_date,
    carrier,
    flight_number,
    tail_number,
    origin,
    dest,
    {{ instant('local_departure') }} as scheduled_departure_local,
    {{ instant('scheduled_departure') }} as scheduled_departure_utc,
    {{ instant('scheduled_arrival') }} as scheduled_arrival_utc,
    {{ instant('gate_out') }} as gate_out_utc,
    {{ instant('gate_out + taxi_out') }} as wheels_off_utc,
    {{ instant('scheduled_arrival + gate_in_delay') }} as gate_in_utc,
    departure_delay as departure_delay_min,
    gate_in_delay as arrival_delay_min,
    case when departure_delay > 0 then departure_delay when departure_delay <= 0 or left_on_time then 0 end
        as departure_lateness_min,
    case when gate_in_delay > 0 then gate_in_delay when gate_in_delay <= 0 or (arrived_on_time and status = 'arrived') then 0 end
        as arrival_lateness_min,
    taxi_out as taxi_out_min,
    case when status = 'arrived' then taxi_in end as taxi_in_min,
    case when status <> 'scheduled' then status = 'cancelled' when departure_deadline < known_at then is_cancelled end
        as is_cancelled,
    case
        when status = 'diverted' then true
        when status = 'arrived' or (status = 'cancelled' and reports_arrival is not false) then false
        when arrival_deadline < known_at then is_diverted
    end as is_diverted,
    cancellation_code,
    {% for cause in ['carrier', 'weather', 'nas', 'security', 'late_aircraft'] %}
        case when gate_in_delay >= 15 or (gate_in_delay is null and {{ cause }}_delay_min > 0) then {{ cause }}_delay_min end
            as {{ cause }}_delay_min,
    {% endfor %}
    distance_mi,
    marketing_carrier,
    has_clock_conflict,
    file_id,
    line,
    status,
    {{ instant('estimated_departure') }} as estimated_departure_utc,
    {{ instant('estimated_arrival') }} as estimated_arrival_utc,
    known_at_utc,
    case
        when status = 'cancelled' and is_flagged then least({{ instant('due') }}, first_cancelled_utc)
        when status = 'cancelled' then {{ instant('departure_deadline') }}
    end as cancelled_at_utc,
    case
        when status = 'diverted' and has_left
            then {{ instant('case when is_flagged then coalesce(should_land, gate_out) else arrival_deadline end') }}
    end as diverted_at_utc,
    reports_take_off,
    reports_arrival{% for name in carried() %}, carried_{{ name }} as "{{ name }}"{% endfor %}
from flights
