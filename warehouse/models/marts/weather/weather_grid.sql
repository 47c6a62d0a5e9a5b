{{ config(meta={'days': ['hour_utc', ['weather'], 1]}) }}

select
    cell_id,
    hour_utc,
    quantile_cont(wind_mph, 0.9) as wind_mph,
    quantile_cont(precipitation_mm, 0.9) as precipitation_mm,
    100 * avg(has_thunderstorm::integer) as thunderstorm_pct,
    quantile_cont(visibility_mi, 0.1) as visibility_mi,
    count(*)::integer as stations,
    cell_id // 100 * 5 - 90 as south_deg,
    cell_id % 100 * 5 - 180 as west_deg
from {{ ref('weather_hourly') }}
where {{ near_changes('hour_utc', ['weather'], 1) }}
group by cell_id, hour_utc
order by hour_utc
