{# Following an aircraft from leg to leg. #}

{# One row per turn of an aircraft, among the flights that meet a condition. #}
{% macro turns_among(flights, condition='1 = 1') -%}
    with legs as (
        select
            flight_id,
            flight_date,
            carrier,
            tail_number,
            origin,
            dest,
            departure_delay_min,
            departure_lateness_min,
            arrival_lateness_min,
            coalesce(arrival_delay_min, arrival_lateness_min) as arrival_min,
            status = 'diverted' as is_diverted,
            {{ minutes_since_1970('scheduled_departure_utc') }} as due_out,
            {{ minutes_since_1970('scheduled_arrival_utc') }} as due_in,
            -- A swap has legs leave out of their scheduled order. One that has yet to leave follows those that have.
            due_out + case
                when status = 'scheduled' then {{ too_old_min() }} else least(coalesce(departure_delay_min, 0), 1440)
            end as position
        from {{ flights }}
        where tail_number is not null and is_cancelled is not true and scheduled_departure_utc is not null and {{ condition }}
    ),

    pairs as (
        select
            flight_id,
            lag(flight_id) over rotation as inbound_flight_id,
            flight_date,
            lag(flight_date) over rotation as inbound_flight_date,
            carrier,
            tail_number,
            lag(origin) over rotation as inbound_origin,
            origin as airport,
            lag(dest) over rotation = origin as is_turn,
            due_out - lag(due_in) over rotation as scheduled_ground_min,
            due_out > lag(due_out) over rotation + 3 * 1440 as has_rested,
            lag(arrival_min) over rotation as inbound_delay_min,
            lag(is_diverted) over rotation as is_after_diversion,
            departure_delay_min,
            departure_lateness_min
        from legs
        window rotation as (partition by tail_number order by position, due_out, flight_id)
    )

    select
        * exclude (is_turn),
        scheduled_ground_min + departure_delay_min - inbound_delay_min as actual_ground_min
    from pairs
    where is_turn
{%- endmacro %}

{# Joins marts.turn_times, as `turn_times`, to rows of this carrier, airport and date. #}
{% macro join_turn_times(carrier='flights.carrier', airport='flights.origin', flight_date='flights.flight_date') -%}
    left join {{ ref('turn_times') }} as turn_times
        on
            {{ carrier }} is not distinct from turn_times.carrier
            and {{ airport }} = turn_times.airport
            and {{ month_of(flight_date) }} = turn_times.month
{%- endmacro %}

{# The time that a turn needs, as it was known on a day. A day's last turns can end on the next. #}
{% macro known_ground_min(day) -%}
    case when turn_times.learned_until >= {{ day }} - 1 then turn_times.earlier_ground_min else turn_times.needed_ground_min end
{%- endmacro %}

{# The same for a forecast's inputs, which can be read two days before the flight's own. #}
{% macro foreseen_ground_min() -%}
    {{ known_ground_min('flights.flight_date - 2') }}
{%- endmacro %}

{# Adds to the rows of `turns_among` the time that each needs, and the delay that it passed on. #}
{% macro with_inherited_delay(turns, needed_ground_min='turn_times.needed_ground_min') -%}
    select
        turns.*,
        {{ needed_ground_min }} as needed_min,
        -- Slack absorbs a late arrival before any of it is passed on.
        greatest(turns.scheduled_ground_min - needed_min, 0) as slack_min,
        -- An aircraft that was due in after the flight was due out is late for it even when it is on time. One that
        -- was due hours later only came to the rescue of a flight whose own trouble began before.
        case
            when turns.scheduled_ground_min between -120 and -1 and turns.actual_ground_min >= 0
                then greatest(least(turns.inbound_delay_min, 0) - turns.scheduled_ground_min, 0)
            else 0
        end as swap_min,
        case
            when turns.inbound_delay_min is not null then greatest(turns.inbound_delay_min, 0) + swap_min
            -- No arrival is on record, so the next departure has to show how late the aircraft came.
            when turns.is_after_diversion and turns.scheduled_ground_min < 240 then turns.departure_lateness_min + slack_min
        end as aircraft_delay_min,
        case
            when aircraft_delay_min is null or turns.departure_lateness_min is null then null
            when turns.has_rested then 0
            else greatest(least(aircraft_delay_min - slack_min, turns.departure_lateness_min), 0)
        end as inherited_delay_min
    from {{ turns }} as turns
    {{ join_turn_times('turns.carrier', 'turns.airport', 'turns.flight_date') }}
{%- endmacro %}

{# Of the minutes traced to a link's inbound leg, those that it had inherited itself. A flight's are followed three days back.
   They are rounded to multiples of 2^-20, which add up without error in any order. #}
{% macro older_minutes(traced_min, flight_date) -%}
    case
        when inbound_flight_date >= {{ flight_date }} - 3 then round({{ traced_min }} * older_share * 1048576) / 1048576
        else 0
    end
{%- endmacro %}
