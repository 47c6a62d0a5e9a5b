{{ config(materialized='view') }}

with surface_times as (
    select
        * exclude (status, known_at_utc, aircraft_type) replace (
            {% for event in ['block_utc', 'runway_utc', 'cancelled_at_utc'] %}
                case when {{ has_happened(event) }} then {{ event }} end as {{ event }},
            {% endfor %}
            case when {{ has_happened('greatest(block_utc, runway_utc)') }} then taxi_min end as taxi_min
        )
    from {{ ref('surface_movements') }}
),

surface as (
    select
        *,
        case when block_utc < scheduled_utc then 0 else (epoch(block_utc) - epoch(scheduled_utc)) / 60 end as lateness_min,
        cancelled_at_utc is not null as is_cancelled,
        least(
            block_utc, cancelled_at_utc, {{ too_old_at('scheduled_utc') }}, case when direction = 'departure' then runway_utc end
        ) as awaited_until_utc,
        case
            when direction = 'departure' and block_utc is not null
                then least(runway_utc, cancelled_at_utc, {{ longest_taxi_at('block_utc') }})
        end as taxiing_until_utc,
        'surface' as source
    from surface_times
    where coalesce(scheduled_utc, block_utc, runway_utc) is not null
),

from_flights as (
    select
        flight_id as movement_id,
        origin as airport,
        'departure' as direction,
        carrier,
        carrier || flight_number as flight,
        flight_date as local_date,
        scheduled_departure_utc as scheduled_utc,
        gate_out_utc as block_utc,
        wheels_off_utc as runway_utc,
        departure_lateness_min::double as lateness_min,
        taxi_out_min::double as taxi_min,
        coalesce(is_cancelled, false) as is_cancelled,
        cancelled_at_utc,
        {{ awaited_until('departure') }} as awaited_until_utc,
        case
            when gate_out_utc is not null and reports_take_off is not false
                then least(wheels_off_utc, gate_in_utc, {{ lost_at() }}, {{ longest_taxi_at('gate_out_utc') }})
        end as taxiing_until_utc
    from {{ ref('known_flights') }}
    union all by name
    select
        flight_id as movement_id,
        dest as airport,
        'arrival' as direction,
        carrier,
        carrier || flight_number as flight,
        flight_date as local_date,
        scheduled_arrival_utc as scheduled_utc,
        gate_in_utc as block_utc,
        gate_in_utc - to_minutes(taxi_in_min) as runway_utc,
        arrival_lateness_min::double as lateness_min,
        taxi_in_min::double as taxi_min,
        coalesce(is_cancelled or is_diverted, false) as is_cancelled,
        least(cancelled_at_utc, diverted_at_utc) as cancelled_at_utc,
        {{ awaited_until('arrival') }} as awaited_until_utc
    from {{ ref('known_flights') }}
),

-- An airport's own records stand in for the flights on the days that they cover.
movements as (
    select
        *,
        'flights' as source
    from from_flights
    anti join surface
        on
            from_flights.airport = surface.airport
            and from_flights.direction = surface.direction
            and from_flights.local_date = surface.local_date
    union all by name
    select * from surface
),

present as (
    select
        airport,
        source,
        current_until_utc,
        {{ present_at() }} as now_utc
    from {{ ref('airport_freshness') }}
)

select
    movements.*,
    movements.block_utc is not null
    and not {{ is_known('movements.cancelled_at_utc', 'movements.block_utc + interval 1 second') }}
        as has_moved,
    movements.lateness_min is null and not movements.is_cancelled
    and not {{ is_known('movements.awaited_until_utc', 'present.now_utc') }} as is_awaited,
    movements.taxiing_until_utc is not null and movements.runway_utc is null and not movements.is_cancelled
    and not {{ is_known('movements.taxiing_until_utc', 'present.now_utc') }} as is_taxiing,
    present.now_utc,
    present.current_until_utc
from movements
left join present on movements.airport = present.airport and movements.source = present.source
