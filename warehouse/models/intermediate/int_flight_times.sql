with schedules as (
    select * from {{ ref('int_flight_schedules') }}
),

departure_clocks as (
    select
        *,
        -- A clock has no date. More than 90 minutes early is rarer than most of a day late.
        case
            when is_dated then departure_clock
            when stated_departure_lateness = 0 then start_clock + {{ wrapped('departure_clock - start_clock', -720) }}
            else start_clock + {{ wrapped('departure_clock - start_clock', -90) }}
        end as dated_departure_clock,
    {% for event, scheduled in [('departure', 'start_clock'), ('arrival', 'dated_end_clock')] %}
        case
            when is_dated then estimated_{{ event }}_clock
            else {{ scheduled }} + {{ wrapped('estimated_' ~ event ~ '_clock - ' ~ scheduled, -180) }}
        end as dated_estimated_{{ event }}_clock{{ ',' if not loop.last }}
    {% endfor %}
    from schedules
),

departures as (
    select
        *,
        case
            when is_departure_doubted then null
            else coalesce(
                stated_departure_delay,
                nullif(stated_departure_lateness, 0),
                {{ clock_to_utc('origin', 'dated_departure_clock') }} - scheduled_departure
            )
        end as first_departure_delay
    from departure_clocks
),

arrival_clocks as (
    select
        *,
        case
            when stated_arrival_delay is not null then null
            when is_dated then arrival_clock
            else arrival_clock + {{ whole_days(
                'scheduled_arrival + coalesce(first_departure_delay, 0) - ' ~ clock_to_utc('dest', 'arrival_clock')
            ) }}
        end as dated_arrival_clock
    from departures
),

arrivals as (
    select
        *,
        case
            when is_cancelled or is_diverted or is_arrival_doubted then null
            else coalesce(
                stated_arrival_delay,
                nullif(stated_arrival_lateness, 0),
                first_departure_delay + actual_elapsed - (scheduled_arrival - scheduled_departure),
                {{ clock_to_utc('dest', 'dated_arrival_clock') }} - scheduled_arrival
            )
        end as first_arrival_delay
    from arrival_clocks
),

-- Some delays are a day off. No flight leaves five hours early, and none makes up twelve hours on the way.
repaired_departures as (
    select
        *,
        case
            when first_departure_delay < -300 then case when not is_dated then {{ wrapped('first_departure_delay') }} end
            when is_dated then first_departure_delay
            when first_departure_delay between 1140 and 1440 and first_arrival_delay between -300 and 300
                then first_departure_delay - 1440
            when
                stated_departure_delay is null and coalesce(stated_departure_lateness, 0) = 0
                and first_arrival_delay - first_departure_delay > 1200
                then first_departure_delay + {{ whole_days('first_arrival_delay - first_departure_delay') }}
            else first_departure_delay
        end as departure_delay
    from arrivals
),

repaired_arrivals as (
    select
        *,
        case
            when is_dated or departure_delay is null then first_arrival_delay
            else first_arrival_delay + {{ whole_days('departure_delay - first_arrival_delay + 360') }}
        end as arrival_delay,
        coalesce(scheduled_arrival - scheduled_departure + arrival_delay - departure_delay > 0, true) as is_in_order
    from repaired_departures
)

select
    file_id,
    line,
    flight_key,
    vagueness,
    flight_date,
    carrier,
    operating_carrier,
    marketing_carrier,
    flight_number,
    marketing_flight_number,
    tail_number,
    origin,
    dest,
    local_departure,
    scheduled_departure,
    scheduled_arrival,
    departure_delay,
    case when is_in_order then arrival_delay end as arrival_delay,
    -- A time that is of no use still shows that the event took place.
    coalesce(arrival_clock, stated_arrival_delay, stated_arrival_lateness, actual_elapsed) is not null as has_arrived,
    coalesce(departure_clock, stated_departure_delay, stated_departure_lateness) is not null or has_arrived as has_left,
    case when is_departure_doubted is null then stated_departure_lateness = 0 end as left_on_time,
    case when is_arrival_doubted is null then stated_arrival_lateness = 0 end as arrived_on_time,
    case
        when not coalesce(is_cancelled, false) or (stated_taxi_out > 0 and departure_delay is not null)
            then coalesce(stated_taxi_out, nullif({{ wrapped('wheels_off_clock - departure_clock') }}, 0))
    end as taxi_out,
    case
        when estimated_departure_clock is not null then {{ clock_to_utc('origin', 'dated_estimated_departure_clock') }}
    end as estimated_departure,
    case
        when estimated_arrival_clock is not null then {{ clock_to_utc('dest', 'dated_estimated_arrival_clock') }}
    end as estimated_arrival,
    coalesce(stated_taxi_in, nullif({{ wrapped('arrival_clock - wheels_on_clock') }}, 0)) as taxi_in,
    distance_mi,
    is_cancelled,
    cancellation_code,
    is_diverted,
    reports_take_off,
    reports_arrival,
    implies_cancellation,
    implies_diversion,
    carrier_delay_min,
    weather_delay_min,
    nas_delay_min,
    security_delay_min,
    late_aircraft_delay_min,
    {% for name in carried() %}
        carried_{{ name }},
    {% endfor %}
    abs(clocked_arrival - scheduled_departure - scheduled_elapsed) % 1440 >= 30 as has_clock_conflict
from repaired_arrivals
