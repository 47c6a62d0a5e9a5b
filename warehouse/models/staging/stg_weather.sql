-- Readings that no instrument gives, such as a wind of 1,048 mph, are unknown.
select
    file_id,
    line,
    station,
    observed_at_utc,
    latitude,
    longitude,
    {% for column, low, high in possible_readings() %}
        case when {{ column }} between {{ low }} and {{ high }} then {{ column }}::double end as {{ column }},
    {% endfor %}
    weather_codes,
    convective_clouds
from {{ source('records', 'weather') }}
