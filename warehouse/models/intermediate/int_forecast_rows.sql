select
    forecasts.* exclude (station),
    stations.station,
    stations.airport,
    case when stations.airport is null then {{ unknown_airport('stations.station') }} end as rejection,
    case when forecasts.change = 'temporary' then forecasts.valid_to_utc end as temporary_until_utc,
    {{ repeats('stations.station, issued_at_utc, change, valid_from_utc, temporary_until_utc', ['wind_kt', 'visibility_mi']) }}
from {{ ref('stg_forecasts') }} as forecasts
inner join {{ ref('int_stations') }} as stations on forecasts.station = stations.written_code
