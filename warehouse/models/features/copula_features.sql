{% set weather = ['wind_mph', 'precipitation_mm', 'thunderstorm_pct', 'visibility_mi'] %}
{% set regions = {
    'northeast': 'Connecticut|Maine|Massachusetts|New Hampshire|New Jersey|New York|Pennsylvania|Rhode Island|Vermont',
    'midwest': 'Illinois|Indiana|Iowa|Kansas|Michigan|Minnesota|Missouri|Nebraska|(North|South) Dakota|Ohio|Wisconsin',
    'west': 'Alaska|Arizona|California|Colorado|Hawaii|Idaho|Montana|Nevada|New Mexico|Oregon|Utah|Washington|Wyoming'
} %}

with airports as (
    select
        *,
        case
            when coalesce(country, '') <> 'US' then 'other'
            {% for name, states in regions.items() %}
                when regexp_full_match(region, '{{ states }}') then '{{ name }}'
            {% endfor %}
            else 'south'
        end as census_region
    from {{ ref('airports') }}
),

conditions as (
    select * from {{ ref('recent_conditions') }}
),

network as (
    select
        slot_start_utc,
        {{ weighted_mean('recent_arrival_delay_min', 'recent_arrivals') }} as recent_delay_min
    from conditions
    group by slot_start_utc
),

-- Only what was known within a day of the scheduled departure, as that is when the route's record is first used.
outcomes as (
    select
        carrier,
        origin,
        dest,
        flight_date,
        case when gate_in_utc < scheduled_departure_utc + interval 1 day then arrival_delay_min - departure_delay_min end
            as block_delay_min,
        case when departure_lateness_min < 1440 then departure_lateness_min end as departure_lateness_min,
        case when coalesce(wheels_off_utc < scheduled_departure_utc + interval 1 day, true) then taxi_out_min end as taxi_out_min
    from {{ ref('known_flights') }}
),

route_days as (
    select
        carrier,
        origin,
        dest,
        flight_date,
        count(block_delay_min) as flights,
        sum({{ bounded('block_delay_min', -60, 60) }}) as block_delay,
        sum({{ bounded('departure_lateness_min', 0, 30) }}) as departure_delay,
        count(departure_lateness_min) as departures,
        sum(taxi_out_min) as taxi_out,
        count(taxi_out_min) as taxis
    from outcomes
    group by carrier, origin, dest, flight_date
),

routes as (
    select
        carrier,
        origin,
        dest,
        flight_date,
        -- Three flights that kept their block time are added, so that a rare route stays near 0.
        sum(block_delay) over fortnight / (sum(flights) over fortnight + 3) as block_delay_min,
        sum(departure_delay) over fortnight / nullif(sum(departures) over fortnight, 0) as departure_delay_min,
        sum(taxi_out) over fortnight / nullif(sum(taxis) over fortnight, 0) as taxi_min
    from route_days
    -- Yesterday's last flights may still be in the air.
    window fortnight as (partition by carrier, origin, dest order by flight_date range between 15 preceding and 2 preceding)
),

flights as (
    select
        flights.*,
        origins.census_region as origin_region,
        dests.census_region as dest_region,
        {{ floor_to('flights.scheduled_departure_utc', 30) }} as slot_start_utc,
        hour(flights.scheduled_departure_local) as departure_hour,
        hour({{ to_local('flights.scheduled_arrival_utc', 'dests.timezone') }}) as arrival_hour,
        coalesce(
            flights.distance_mi,
            3958.8 * acos(least(
                sin(radians(origins.latitude)) * sin(radians(dests.latitude))
                + cos(radians(origins.latitude))
                * cos(radians(dests.latitude))
                * cos(radians(dests.longitude - origins.longitude)),
                1
            ))
        ) as route_mi,
        date_diff('minute', flights.scheduled_departure_utc, flights.scheduled_arrival_utc) - 40 - route_mi / 8
        -- The jet stream makes flights to the west longer.
        + (dests.longitude - origins.longitude) * 0.5 as slack_min
    from {{ ref('known_flights') }} as flights
    inner join airports as origins on flights.origin = origins.airport
    inner join airports as dests on flights.dest = dests.airport
)

select
    flights.flight_id,
    flights.flight_date,
    flights.carrier,
    flights.flight_number,
    flights.origin,
    flights.dest,
    case when flights.is_cancelled is not true then flights.departure_lateness_min end as departure_lateness_min,
    flights.arrival_lateness_min,
    flights.route_mi::float as distance_mi,
    (case when abs(flights.slack_min) < 120 then flights.slack_min end)::float as block_slack_min,
    flights.departure_hour::float as departure_hour,
    flights.origin_region,
    flights.dest_region,
    {% for event in ['departure', 'arrival'] %}
        case
            when flights.{{ event }}_hour between 6 and 9 then 'morning'
            when flights.{{ event }}_hour between 10 and 15 then 'midday'
            when flights.{{ event }}_hour between 16 and 19 then 'evening'
            when flights.{{ event }}_hour is not null then 'night'
        end as {{ event }}_period,
    {% endfor %}
    case isodow(flights.flight_date) when 6 then 'saturday' when 7 then 'sunday' else 'weekday' end as weekday,
    case month(flights.flight_date) % 12 // 3 when 0 then 'winter' when 1 then 'spring' when 2 then 'summer' else 'fall' end
        as season,
    {% for column in [
        'origin_scheduled_departures', 'origin_on_time_gate_departure_pct', 'origin_on_time_airport_departure_pct',
        'origin_gate_departure_delay_min', 'origin_taxi_out_min', 'origin_taxi_out_delay_min',
        'origin_airport_departure_delay_min', 'dest_scheduled_arrivals', 'dest_on_time_gate_arrival_pct',
        'dest_gate_arrival_delay_min', 'dest_taxi_in_delay_min', 'dest_block_delay_min'
    ] %}
        traffic.{{ column }}::float as {{ column }},
    {% endfor %}
    {% for measure in weather %}
        {% for side in ['origin', 'dest'] %}
            weather.{{ side }}_local_{{ measure }} as {{ side }}_{{ measure }},
            weather.{{ side }}_{{ measure }} as {{ side }}_cell_{{ measure }},
        {% endfor %}
        weather.route_{{ measure }},
        weather.origin_last_{{ measure }},
    {% endfor %}
    weather.route_cells,
    weather.route_unknown_share,
    coalesce(inbound.inbound_state, 'unknown') as inbound_state,
    {% for measure in ['shortfall', 'delay', 'ground'] %}
        inbound.inbound_{{ measure }}_min::float as inbound_{{ measure }}_min,
    {% endfor %}
    {% for side, event in [('origin', 'departure'), ('dest', 'arrival')] %}
        at_{{ side }}.recent_{{ event }}s::float as {{ side }}_recent_{{ event }}s,
        at_{{ side }}.overdue_{{ event }}s::float as {{ side }}_overdue_{{ event }}s,
        at_{{ side }}.recent_{{ event }}_delay_min::float as {{ side }}_recent_delay_min,
        at_{{ side }}.day_{{ event }}_delay_min::float as {{ side }}_day_delay_min,
    {% endfor %}
    at_origin.recent_taxi_min::float as origin_recent_taxi_min,
    {% for measure in ['block_delay_min', 'departure_delay_min', 'taxi_min'] %}
        routes.{{ measure }}::float as route_recent_{{ measure }},
    {% endfor %}
    network.recent_delay_min::float as network_recent_delay_min
from flights
left join {{ ref('flight_traffic') }} as traffic on flights.flight_id = traffic.flight_id
left join {{ ref('flight_weather') }} as weather on flights.flight_id = weather.flight_id
left join {{ ref('inbound_aircraft') }} as inbound on flights.flight_id = inbound.flight_id
{% for side in ['origin', 'dest'] %}
    left join conditions as at_{{ side }}
        on flights.{{ side }} = at_{{ side }}.airport and flights.slot_start_utc = at_{{ side }}.slot_start_utc
{% endfor %}
left join network on flights.slot_start_utc = network.slot_start_utc
left join routes
    on
        flights.carrier is not distinct from routes.carrier
        and flights.origin = routes.origin
        and flights.dest = routes.dest
        and flights.flight_date = routes.flight_date
