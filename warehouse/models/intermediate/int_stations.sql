{{ config(materialized='table', schema='ops', alias='stations', persist_docs={'relation': true, 'columns': true}) }}

with directory as (
    select * from {{ ref('int_airport_directory') }}
),

mentions as (
    select
        station,
        arg_max((latitude, longitude), file_id) filter (where abs(latitude) <= 90 and abs(longitude) <= 180) as place
    from {{ ref('stg_weather') }}
    group by station
    union all
    select distinct
        station,
        null as place
    from {{ ref('stg_forecasts') }}
),

stations as (
    select
        mentions.station as written_code,
        {{ station_code('coalesce(renames.former_icao, mentions.station)') }} as code,
        max(mentions.place) over (partition by code) as place
    from mentions
    left join {{ ref('airport_renames') }} as renames on mentions.station in (renames.current, renames.current_icao)
),

-- A three-letter station has a US code, which some airport abroad may have as its IATA code.
placed as (
    select distinct
        stations.written_code,
        stations.code as station,
        coalesce(by_icao.airport, by_code.airport) as airport,
        coalesce(stations.place[1], by_icao.latitude, by_code.latitude) as latitude,
        coalesce(stations.place[2], by_icao.longitude, by_code.longitude) as longitude
    from stations
    left join directory as by_icao on by_icao.icao = case when length(stations.code) = 3 then 'K' else '' end || stations.code
    left join directory as by_code
        on stations.code = by_code.airport and coalesce(abs(stations.place[1] - by_code.latitude) < 0.3, true)
)

select
    *,
    {{ cell_of('latitude', 'longitude') }} as cell_id
from placed
