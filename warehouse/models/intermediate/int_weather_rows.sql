select
    weather.* exclude (station, latitude, longitude),
    stations.station,
    case
        when stations.cell_id is null
            then 'station ' || stations.station || ' has no coordinates until it is added under [airports] in knockon.toml'
    end as rejection
from {{ ref('stg_weather') }} as weather
inner join {{ ref('int_stations') }} as stations on weather.station = stations.written_code
where {{ near_changes('weather.observed_at_utc', ['weather'], 2) }}
