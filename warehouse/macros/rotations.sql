{# One row per turn of an aircraft, among the flights that meet a condition. #}
{% macro turnarounds_among(flights, condition='1 = 1') -%}
    with legs as (
        select
            flight_id,
            flight_date,
            tail_number,
            origin,
            scheduled_departure_utc,
            departure_lateness_min,
            lag(flight_id) over rotation as inbound_flight_id,
            lag(origin) over rotation as inbound_origin,
            lag(dest) over rotation as inbound_dest,
            lag(scheduled_departure_utc) over rotation as inbound_scheduled_departure_utc,
            lag(scheduled_arrival_utc) over rotation as inbound_scheduled_arrival_utc,
            lag(arrival_lateness_min) over rotation as inbound_lateness_min
        from {{ flights }}
        where tail_number is not null and is_cancelled is not true and scheduled_departure_utc is not null and {{ condition }}
        window rotation as (partition by tail_number order by scheduled_departure_utc, flight_id)
    ),

    turns as (
        select
            *,
            {{ minutes_since_1970('scheduled_departure_utc') }}
            - {{ minutes_since_1970('inbound_scheduled_arrival_utc') }} as scheduled_ground_min
        from legs
        where inbound_dest = origin
    )

    select
        flight_id,
        inbound_flight_id,
        flight_date,
        tail_number,
        inbound_origin,
        origin as airport,
        scheduled_ground_min,
        case
            when inbound_lateness_min is null or departure_lateness_min is null then null
            when scheduled_departure_utc > inbound_scheduled_departure_utc + interval 3 day then 0
            -- Ground time beyond 30 minutes is slack, which absorbs a late arrival before any of it is passed on.
            else greatest(least(inbound_lateness_min - greatest(scheduled_ground_min - 30, 0), departure_lateness_min), 0)
        end as inherited_delay_min
    from turns
{%- endmacro %}
