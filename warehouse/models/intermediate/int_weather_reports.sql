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
anti join repeated on reports.station = repeated.station and reports.observed_at_utc = repeated.observed_at_utc
where rejection is null
union all
select
    station,
    {% for reading in readings %}
        arg_max({{ reading }}, {{ recency() }}) as {{ reading }},
    {% endfor %}
    observed_at_utc
from repeated
group by station, observed_at_utc
