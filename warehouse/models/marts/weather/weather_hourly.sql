{{ config(meta={'days': ['hour_utc', ['weather'], 1]}) }}

with scored as (
    {{ with_atmap_score(ref('int_weather_reports')) }}
),

late_minutes as (
    select
        station,
        observed_at_utc::date as report_date,
        minute(observed_at_utc) as report_minute,
        count(*) as reports
    from {{ ref('int_weather_reports') }}
    where minute(observed_at_utc) >= 45
    group by all
),

-- The rain total starts again after each routine report. Five-minute reports are as frequent, but are on the fives.
routines as (
    select
        station,
        report_date,
        first(report_minute order by reports * (report_minute % 5 <> 0)::integer * 1.2 + reports desc, abs(report_minute - 53))
            as routine_minute
    from late_minutes
    where report_minute between 50 and 56 or reports > 1
    group by station, report_date
),

hours as (
    select
        scored.station,
        date_trunc('hour', scored.observed_at_utc) as hour_utc,
        count(*)::integer as reports,
        max(scored.wind_kt) as wind_kt,
        max(scored.gust_kt) as gust_kt,
        min(scored.visibility_mi) as visibility_mi,
        min(scored.ceiling_ft) as ceiling_ft,
        avg(scored.temperature_c) as temperature_c,
        bool_or(contains(scored.weather_codes, 'TS')) as has_thunderstorm,
        max(scored.atmap_score) as atmap_score,
        max(
            case
                when minute(scored.observed_at_utc) <= coalesce(routines.routine_minute, 56) then scored.precipitation_mm
            end
        ) as precipitation_mm
    from scored
    left join routines on scored.station = routines.station and scored.observed_at_utc::date = routines.report_date
    group by all
),

carried_over as (
    select
        reports.station,
        date_trunc('hour', reports.observed_at_utc) + interval 1 hour as hour_utc,
        max(reports.precipitation_mm) as precipitation_mm
    from {{ ref('int_weather_reports') }} as reports
    left join routines on reports.station = routines.station and reports.observed_at_utc::date = routines.report_date
    where minute(reports.observed_at_utc) > coalesce(routines.routine_minute, 56) and reports.precipitation_mm > 0
    group by all
),

stations as (
    select distinct
        station,
        airport,
        cell_id
    from {{ ref('int_stations') }}
)

select
    stations.station,
    coalesce(hours.hour_utc, carried_over.hour_utc) as hour_utc,
    {{ mph('hours.wind_kt') }} as wind_mph,
    greatest(hours.precipitation_mm, carried_over.precipitation_mm) as precipitation_mm,
    hours.visibility_mi,
    hours.has_thunderstorm,
    {{ mph('hours.gust_kt') }} as gust_mph,
    hours.ceiling_ft::integer as ceiling_ft,
    round(hours.temperature_c, 1) as temperature_c,
    hours.atmap_score,
    coalesce(hours.reports, 0) as reports,
    stations.airport,
    stations.cell_id
from hours
full join carried_over on hours.station = carried_over.station and hours.hour_utc = carried_over.hour_utc
inner join stations on coalesce(hours.station, carried_over.station) = stations.station
-- Flights come in order of time too, so a join with them stays within the processor's cache.
order by coalesce(hours.hour_utc, carried_over.hour_utc)
