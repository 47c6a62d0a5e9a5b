with movements as (
    select
        *,
        regexp_extract(flight, '^([A-Z]{3}|[A-Z0-9]{2})', 1) as carrier,
        case when is_departure then 1 else -1 end * (epoch(runway_utc) - epoch(block_utc)) / 60 as taxi_min
    from {{ ref('int_surface_rows') }}
    where rejection is null and is_newest
),

layouts as (
    select * from {{ ref('int_layout_rows') }}
    where rejection is null
),

stands as (
    select
        airport,
        stand,
        arg_max(stand_group, precedence) as stand_group,
        arg_max(zone, precedence) as zone
    from layouts
    group by airport, stand
),

-- A layout may name both ends of a runway at once, as 16R/34L.
runway_ends as (
    select
        *,
        unnest(string_split(runway, '/')) as runway_end
    from layouts
),

runways as (
    select
        airport,
        runway_end,
        arg_max(zone, precedence) as zone,
        arg_max(partner_runway, precedence) as partner_runway
    from runway_ends
    group by airport, runway_end
),

homes as (
    select
        airport,
        list(distinct home_carrier) as carriers
    from layouts
    where home_carrier is not null
    group by airport
),

types as (
    select
        seen.aircraft_type,
        max(categories.category) as category
    from (select distinct aircraft_type from movements) as seen
    inner join {{ ref('aircraft_categories') }} as categories on regexp_full_match(seen.aircraft_type, categories.pattern)
    group by seen.aircraft_type
)

select
    (md5_number_lower(movements.identity) >> 1)::bigint as movement_id,
    movements.airport,
    case when movements.is_departure then 'departure' else 'arrival' end as direction,
    movements.flight,
    nullif(movements.carrier, '') as carrier,
    list_contains(homes.carriers, movements.carrier) as is_home_carrier,
    movements.aircraft_type,
    case
        when regexp_full_match(movements.category, '[A-F]') then movements.category
        when regexp_full_match(movements.aircraft_type, '[A-F]') then movements.aircraft_type
        else types.category
    end as aircraft_category,
    movements.stand,
    stands.stand_group,
    stands.zone as stand_zone,
    movements.runway,
    runways.zone as runway_zone,
    runways.partner_runway,
    movements.scheduled_utc,
    movements.block_utc,
    movements.runway_utc,
    movements.target_runway_utc,
    case when movements.taxi_min between 0 and 720 then movements.taxi_min end as taxi_min,
    movements.is_restricted,
    {{ to_local('coalesce(movements.scheduled_utc, movements.block_utc, movements.runway_utc)', 'movements.timezone') }}::date
        as local_date,
    case
        when movements.is_cancelled then 'cancelled'
        when movements.is_departure and movements.runway_utc is not null then 'departed'
        when not movements.is_departure and movements.block_utc is not null then 'arrived'
        when coalesce(movements.block_utc, movements.runway_utc) is not null then 'taxiing'
        when movements.is_cancelled is null and {{ too_old_at('movements.scheduled_utc') }} < movements.known_at_utc
            then 'cancelled'
        else 'scheduled'
    end as status,
    case
        when movements.is_cancelled then least(movements.scheduled_utc, movements.known_at_utc)
        when status = 'cancelled' then {{ too_old_at('movements.scheduled_utc') }}
    end as cancelled_at_utc,
    movements.known_at_utc
from movements
left join stands on movements.airport = stands.airport and movements.stand = stands.stand
left join runways on movements.airport = runways.airport and movements.runway = runways.runway_end
left join homes on movements.airport = homes.airport
left join types on movements.aircraft_type = types.aircraft_type
