{{ config(materialized='view') }}

with surface as (
    select * from {{ ref('surface_movements') }}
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
        coalesce(is_cancelled, false) as is_cancelled
    from {{ flights_in_scope() }}
    union all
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
        coalesce(is_cancelled or is_diverted, false) as is_cancelled
    from {{ flights_in_scope() }}
)

-- An airport's own records stand in for the flights on the days that they cover.
select
    *,
    'flights' as source
from from_flights
where
    not exists (
        select 1 from surface
        where
            surface.airport = from_flights.airport
            and surface.direction = from_flights.direction
            and surface.local_date = from_flights.local_date
    )
union all by name
select
    * exclude (aircraft_type),
    case when block_utc < scheduled_utc then 0 else (epoch(block_utc) - epoch(scheduled_utc)) / 60 end as lateness_min,
    false as is_cancelled,
    'surface' as source
from surface
