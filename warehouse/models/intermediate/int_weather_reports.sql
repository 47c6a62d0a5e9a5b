{% set readings = [
    'temperature_c', 'dew_point_c', 'wind_kt', 'gust_kt', 'precipitation_mm', 'visibility_mi', 'ceiling_ft',
    'weather_codes', 'convective_clouds'
] %}

with repeated as (
    select * from {{ ref('int_repeated_reports') }}
)

select
    station,
    {% for reading in readings %}
        {{ reading }},
    {% endfor %}
    observed_at_utc
from {{ ref('int_weather_rows') }} as reports
where
    rejection is null
    and not exists (
        select 1 from repeated
        where repeated.station = reports.station and repeated.observed_at_utc = reports.observed_at_utc
    )
union all
select
    station,
    {% for reading in readings %}
        arg_max({{ reading }}, {{ recency() }}) as {{ reading }},
    {% endfor %}
    observed_at_utc
from repeated
group by station, observed_at_utc
