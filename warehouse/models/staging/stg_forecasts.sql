select
    forecasts.* exclude (station),
    stations.station,
    stations.airport,
    case when stations.airport is null then {{ unknown_airport('stations.station') }} end as rejection,
    {{ repeats('stations.station, issued_at_utc, change, valid_from_utc, case when change = \'temporary\' then valid_to_utc end') }}
from {{ source('records', 'forecasts') }} as forecasts
inner join {{ ref('int_stations') }} as stations on forecasts.station = stations.written_code
