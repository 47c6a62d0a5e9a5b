{{ config(materialized='table') }}

with reports as (
    select * from {{ delivered(ref('int_weather_rows'), 'weather') }} as weather
    where rejection is null
),

repeated as (
    select
        station,
        observed_at_utc
    from {{ ref('int_weather_rows') }}
    group by all
    having count(*) > 1
)

select
    reports.*,
    {{ repeats('reports.station, reports.observed_at_utc', ['wind_kt', 'visibility_mi', 'precipitation_mm']) }}
from reports
inner join repeated on reports.station = repeated.station and reports.observed_at_utc = repeated.observed_at_utc
