{{ config(materialized='view') }}

with forecasts as (
    select * from latest.taxi_predictions
    where split = 'forecast'
),

unimpeded as (
    select
        airport,
        stand,
        runway,
        arg_max(unimpeded_min, month_start) as unimpeded_min
    from {{ ref('unimpeded_taxi_out') }}
    where airport in (select forecasts.airport from forecasts)
    group by airport, stand, runway
),

coming as (
    select
        forecasts.run_id,
        movements.airport,
        movements.movement_id,
        movements.flight,
        forecasts.stand_group,
        forecasts.runway,
        movements.scheduled_utc as scheduled_off_block_utc,
        forecasts.predicted_min,
        forecasts.upper_min,
        coalesce(
            movements.target_runway_utc,
            movements.scheduled_utc + to_minutes(round(coalesce(unimpeded.unimpeded_min, forecasts.lower_min))::integer)
        ) as target_take_off_utc
    from forecasts
    inner join {{ ref('movements') }} as movements
        on
            forecasts.airport = movements.airport
            and forecasts.stand_group = coalesce(movements.stand_group, 'all')
            and forecasts.runway = coalesce(movements.runway, 'all')
            and forecasts.slot_start_utc = {{ floor_to('movements.scheduled_utc', 'forecasts.slice_min') }}
    left join unimpeded
        on
            movements.airport = unimpeded.airport
            and coalesce(movements.stand, 'all') = unimpeded.stand
            and forecasts.runway = unimpeded.runway
    where movements.direction = 'departure' and not {{ is_known('movements.awaited_until_utc', 'forecasts.issued_at_utc') }}
)

select
    * exclude (upper_min),
    target_take_off_utc - to_minutes(round(predicted_min)::integer) as off_block_utc,
    target_take_off_utc - to_minutes(ceil(upper_min)::integer) as safe_off_block_utc
from coming
