{{ config(materialized='view') }}

select
    airport,
    hour_utc,
    wind_mph,
    precipitation_mm,
    visibility_mi,
    ceiling_ft,
    has_thunderstorm,
    atmap_score
from {{ ref('weather_hourly') }}
where airport is not null
qualify row_number() over (partition by airport, hour_utc order by reports desc, station asc) = 1
