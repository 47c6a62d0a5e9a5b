{{ config(materialized='table', schema='ops', alias='stated_taf_periods', persist_docs={'relation': true, 'columns': true}) }}

with cancellations as (
    select distinct
        airport,
        issued_at_utc
    from {{ ref('int_forecast_rows') }}
    where rejection is null and change = 'cancelled'
),

groups as (
    select
        *,
        -- A `from` group states everything anew. The other kinds keep what they leave unsaid.
        sum((change = 'from')::integer) over (forecast order by valid_from_utc, change = 'from' desc rows unbounded preceding)
            as statement,
        coalesce(
            max(valid_to_utc) filter (where change = 'from') over forecast,
            greatest(min(valid_from_utc) over forecast + interval 24 hour, max(valid_from_utc) over forecast + interval 1 hour)
        ) as expires_at_utc,
        case when wind_kt is not null then { 'speed': wind_kt, 'gust': gust_kt } end as wind,
        case when has_sky then { 'ceiling': ceiling_ft, 'convective': convective_clouds } end as sky
    from {{ ref('int_forecast_rows') }}
    where rejection is null and is_newest and change <> 'cancelled'
    window forecast as (partition by station, issued_at_utc)
),

completed as (
    select
        airport,
        issued_at_utc,
        change = 'temporary' as is_temporary,
        valid_from_utc,
        case
            when is_temporary then coalesce(valid_to_utc, valid_from_utc + interval 1 hour)
            else lead(valid_from_utc, 1, expires_at_utc) over (
                partition by station, issued_at_utc, is_temporary order by valid_from_utc asc, change desc
            )
        end as ends_at_utc,
    {% for part in ['wind', 'sky', 'visibility_mi', 'weather_codes'] %}
        coalesce({{ part }}, last_value(case when not is_temporary then {{ part }} end ignore nulls) over earlier)
            as known_{{ part }}{{ ',' if not loop.last }}
    {% endfor %}
    from groups
    window earlier as (
        partition by station, issued_at_utc, statement order by valid_from_utc asc, change = 'temporary', change desc
    )
),

periods as (
    select
        * exclude (known_wind, known_sky, known_visibility_mi, known_weather_codes),
        known_wind['speed']::double as wind_kt,
        known_wind['gust']::double as gust_kt,
        known_visibility_mi::double as visibility_mi,
        known_sky['ceiling']::double as ceiling_ft,
        coalesce(known_weather_codes, '') as weather_codes,
        known_sky['convective'] as convective_clouds,
        null::double as temperature_c,
        null::double as dew_point_c
    from completed
    where ends_at_utc > valid_from_utc
),

scored as (
    {{ with_atmap_score('periods') }}
)

select
    scored.airport,
    scored.issued_at_utc,
    scored.is_temporary,
    scored.valid_from_utc,
    least(scored.ends_at_utc, scored.issued_at_utc + interval 48 hour) as valid_to_utc,
    {{ mph('scored.wind_kt') }} as wind_mph,
    {{ mph('scored.gust_kt') }} as gust_mph,
    scored.visibility_mi,
    scored.ceiling_ft::integer as ceiling_ft,
    scored.weather_codes,
    scored.atmap_score,
    (
        select min(cancellations.issued_at_utc) from cancellations
        where
            cancellations.airport = scored.airport
            and cancellations.issued_at_utc > scored.issued_at_utc
            and cancellations.issued_at_utc < scored.ends_at_utc
    ) as cancelled_at_utc
from scored
where scored.valid_from_utc < scored.issued_at_utc + interval 48 hour
