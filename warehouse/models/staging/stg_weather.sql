-- Readings that no instrument gives, such as a wind of 1,048 mph, are unknown.
select
    file_id,
    line,
    station,
    observed_at_utc,
    latitude,
    longitude,
    {% for column, low, high in [
        ('temperature_c', -90, 60), ('dew_point_c', -90, 60), ('wind_kt', 0, 200), ('gust_kt', 0, 250),
        ('precipitation_mm', 0, 400), ('visibility_mi', 0, 200), ('ceiling_ft', 0, 100000)
    ] %}
        case when {{ column }} between {{ low }} and {{ high }} then {{ column }}::double end as {{ column }},
    {% endfor %}
    weather_codes,
    convective_clouds
from {{ source('records', 'weather') }}
