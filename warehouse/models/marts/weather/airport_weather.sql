{{ config(materialized='view') }}

{% set columns = 'airport, hour_utc, wind_mph, precipitation_mm, visibility_mi, ceiling_ft, has_thunderstorm, atmap_score' %}

-- Nearly every airport has one station, and only the others pay for a choice.
with shared as (
    select airport from {{ ref('int_stations') }}
    where airport is not null
    group by airport
    having count(distinct station) > 1
)

select {{ columns }}
from {{ ref('weather_hourly') }} as hours
anti join shared on hours.airport = shared.airport
where hours.airport is not null
union all
select {{ columns }}
from {{ ref('weather_hourly') }} as hours
semi join shared on hours.airport = shared.airport
qualify row_number() over (partition by airport, hour_utc order by reports desc, station asc) = 1
