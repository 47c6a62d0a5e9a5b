{{ config(meta={'days': ['flight_date', ['flights', 'weather'], 4]}) }}

{% set measures = {'wind_mph': 'max', 'precipitation_mm': 'max', 'thunderstorm_pct': 'max', 'visibility_mi': 'min'} %}

-- The same as grouping route_weather, but an end's three hours are combined once a cell instead of once a flight.
with grid as (
    select * from {{ ref('weather_grid') }}
    where {{ near_changes('hour_utc', ['flights', 'weather'], 7) }}
),

stations as (
    select
        *,
        100 * has_thunderstorm::integer as thunderstorm_pct
    from {{ ref('airport_weather') }}
    where {{ near_changes('hour_utc', ['flights', 'weather'], 7) }}
),

three_hours as (
    select
        grid.cell_id,
        grid.hour_utc + to_hours(later.hours) as hour_utc,
    {% for measure, worst in measures.items() %}
        max(case when later.hours = 1 then grid.{{ measure }} end) as last_{{ measure }},
        {{ worst }}(grid.{{ measure }}) as {{ measure }}{{ ',' if not loop.last }}
    {% endfor %}
    from grid
    cross join range(3) as later (hours)
    group by all
),

flights as not materialized (
    select * from {{ ref('flights') }}
    where
        scheduled_departure_utc is not null
        and {{ near_changes('flight_date', ['flights', 'weather'], 4) }}
        and flight_date in (select distinct unnest([hour_utc::date - 1, hour_utc::date, hour_utc::date + 1]) from grid)
),

on_the_way as (
    select
        flights.flight_id,
        count(*)::integer as route_cells,
        count(grid.cell_id)::integer as known_cells,
    {% for measure in measures %}
        sum(grid.{{ measure }})::float as {{ measure }}{{ ',' if not loop.last }}
    {% endfor %}
    from flights
    inner join {{ ref('route_cells') }} as cells on flights.origin = cells.origin and flights.dest = cells.dest
    left join grid on cells.cell_id = grid.cell_id and grid.hour_utc = {{ hour_of_passing('flights', 'cells') }}
    where not cells.is_endpoint
    group by flights.flight_id
)

select
    flights.flight_id,
    flights.flight_date,
    {% for side in ['origin', 'dest'] %}
        {% for measure in measures %}
            {{ side }}_weather.{{ measure }}::float as {{ side }}_{{ measure }},
        {% endfor %}
    {% endfor %}
    -- A storm over a 5° cell seldom is over the airport, so its own station comes first.
    {% for place, cell in [
        ('origin_local', 'origin_weather.'), ('dest_local', 'dest_weather.'), ('origin_last', 'origin_weather.last_')
    ] %}
        {% for measure in measures %}
            (case when {{ place }}.airport is null then {{ cell ~ measure }} else {{ place }}.{{ measure }} end)::float
                as {{ place }}_{{ measure }},
        {% endfor %}
    {% endfor %}
    {% for measure in measures %}
        case when on_the_way.flight_id is null then 0 else on_the_way.{{ measure }} end as route_{{ measure }},
    {% endfor %}
    coalesce(on_the_way.route_cells, 0) as route_cells,
    coalesce(1 - on_the_way.known_cells / on_the_way.route_cells, 0)::float as route_unknown_share
from flights
-- After inner joins DuckDB would expect a handful of flights, and hold them all in memory for each later join.
{% for side, fraction in [('origin', 0), ('dest', 1)] %}
    left join {{ ref('route_cells') }} as {{ side }}_cell
        on
            flights.origin = {{ side }}_cell.origin
            and flights.dest = {{ side }}_cell.dest
            and {{ side }}_cell.fraction = {{ fraction }}
    left join three_hours as {{ side }}_weather
        on
            {{ side }}_cell.cell_id = {{ side }}_weather.cell_id
            and {{ side }}_weather.hour_utc = {{ hour_of_passing('flights', side ~ '_cell') }}
    left join stations as {{ side }}_local
        on
            flights.{{ side }} = {{ side }}_local.airport
            and {{ side }}_local.hour_utc = {{ hour_of_passing('flights', side ~ '_cell') }}
{% endfor %}
left join stations as origin_last
    on
        flights.origin = origin_last.airport
        and origin_last.hour_utc = {{ floor_to('flights.scheduled_departure_utc - interval 1 hour', 60) }}
left join on_the_way on flights.flight_id = on_the_way.flight_id
where coalesce(origin_weather.cell_id, dest_weather.cell_id, nullif(on_the_way.known_cells, 0)) is not null
