-- Readings that no instrument gives, such as a wind of 1,048 mph, are unknown.
select
    weather.file_id,
    weather.line,
    stations.station,
    weather.observed_at_utc,
    {% for column, low, high in [
        ('temperature_c', -90, 60), ('dew_point_c', -90, 60), ('wind_kt', 0, 200), ('gust_kt', 0, 250),
        ('precipitation_mm', 0, 400), ('visibility_mi', 0, 200), ('ceiling_ft', 0, 100000)
    ] %}
        case when weather.{{ column }} between {{ low }} and {{ high }} then weather.{{ column }}::double end
            as {{ column }},
    {% endfor %}
    weather.weather_codes,
    weather.convective_clouds,
    case
        when stations.cell_id is null
            then 'station ' || stations.station || ' has no coordinates until it is added under [airports] in knockon.toml'
    end as rejection
from {{ source('records', 'weather') }} as weather
inner join {{ ref('stations') }} as stations on weather.station = stations.written_code
where {{ near_changes('weather.observed_at_utc', ['weather'], 2) }}
