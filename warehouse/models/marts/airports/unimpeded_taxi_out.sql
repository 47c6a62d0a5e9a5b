{{ config(materialized='view') }}

-- EUROCONTROL's method: the 10th percentile of the twelve months up to each month, without taxis over two hours.
with taxis as (
    select
        airport,
        coalesce(stand, 'all') as stand,
        coalesce(runway, 'all') as runway,
        date_trunc('month', local_date)::date as month_start,
        taxi_min,
        count(*) as departures
    from {{ ref('movements') }}
    where direction = 'departure' and taxi_min <= 120 and not is_cancelled
    group by all
),

years as (
    select
        taxis.* exclude (month_start),
        (taxis.month_start + to_months(later.months::integer))::date as month_start,
        later.months = 0 as is_own_month
    from taxis
    cross join range(12) as later (months)
),

ranked as (
    select
        *,
        sum(departures) over (pair order by taxi_min) as at_or_under,
        sum(departures) over pair as in_year
    from years
    window pair as (partition by airport, stand, runway, month_start)
),

percentiles as (
    select
        airport,
        stand,
        runway,
        month_start,
        sum(departures) filter (where is_own_month)::integer as departures,
        {{ weighted_mean('taxi_min', 'departures * is_own_month::integer') }} as taxi_out_min,
        min(taxi_min) filter (where at_or_under * 10 >= in_year) as tenth_percentile,
        min(at_or_under) filter (where at_or_under * 10 >= in_year) >= 10 as is_valid
    from ranked
    group by airport, stand, runway, month_start
)

select
    * exclude (tenth_percentile, is_valid),
    case when is_valid then tenth_percentile end as unimpeded_min,
    case when is_valid then taxi_out_min - tenth_percentile end as additional_min
from percentiles
where departures > 0
