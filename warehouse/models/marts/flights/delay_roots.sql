{{ config(meta={'days': ['flight_date', ['flights', 'weather'], 21], 'reach': 55}) }}

{% set causes = {'carrier': 'carrier', 'weather': 'weather', 'nas': 'air system', 'security': 'security'} %}

with reached as (
    select
        root_flight_id as flight_id,
        sum(inherited_min) as downstream_delay_min,
        count(*)::integer as downstream_flights,
        list_unique(list(airport))::integer as downstream_airports
    from {{ ref('delay_attribution') }}
    where {{ near_changes('root_flight_date', ['flights', 'weather'], 21, 55) }}
    group by root_flight_id
),

turns as not materialized (
    select * from {{ ref('late_turns') }}
    where {{ near_changes('flight_date', ['flights', 'weather'], 23, 58) }}
),

flights as (
    select * from {{ ref('flights') }}
    where {{ near_changes('flight_date', ['flights', 'weather'], 21, 55) }}
),

weather as (
    select * from {{ ref('airport_weather') }}
    where {{ near_changes('hour_utc', ['flights', 'weather'], 23, 56) }}
)

select
    flights.flight_id,
    flights.flight_date,
    flights.carrier,
    flights.flight_number,
    flights.tail_number,
    flights.origin,
    flights.dest,
    greatest(onward.aircraft_delay_min - onward.swap_min - coalesce(earlier.inherited_delay_min, 0), 0) + onward.swap_min
        as own_delay_min,
    reached.downstream_delay_min,
    reached.downstream_flights,
    reached.downstream_airports,
    reached.downstream_delay_min * (select costs.cost_per_min from {{ source('loads', 'cost_settings') }} as costs) as cost,
    case
        when flights.is_diverted then 'diversion'
        when 2 * onward.swap_min > own_delay_min then 'aircraft swap'
        {% for cause, name in causes.items() %}
            when
                flights.{{ cause }}_delay_min > 0 and flights.{{ cause }}_delay_min = greatest(
                    flights.carrier_delay_min, flights.weather_delay_min, flights.nas_delay_min, flights.security_delay_min
                ) then '{{ name }}'
        {% endfor %}
        when flights.late_aircraft_delay_min > 0 then 'late aircraft'
    end as cause,
    {% for end in ['origin', 'dest'] %}
        {% for measure in ['has_thunderstorm', 'wind_mph', 'precipitation_mm', 'visibility_mi'] %}
            {{ end }}_weather.{{ measure }} as {{ end }}_{{ measure }},
        {% endfor %}
    {% endfor %}
    {% for name in carried() %}
        flights."{{ name }}",
    {% endfor %}
    flights.scheduled_departure_local
from reached
inner join flights on reached.flight_id = flights.flight_id
inner join turns as onward on reached.flight_id = onward.inbound_flight_id
left join turns as earlier on reached.flight_id = earlier.flight_id
left join weather as origin_weather
    on flights.origin = origin_weather.airport and {{ floor_to('flights.scheduled_departure_utc', 60) }} = origin_weather.hour_utc
left join weather as dest_weather
    on flights.dest = dest_weather.airport and {{ floor_to('flights.scheduled_arrival_utc', 60) }} = dest_weather.hour_utc
