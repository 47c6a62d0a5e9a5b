{{ config(materialized='view') }}

with passes as (
    select
        flights.flight_id,
        cells.position,
        cells.is_endpoint,
        cells.cell_id,
        {{ hour_of_passing('flights', 'cells') }} - to_hours(earlier.hours) as hour_utc
    from {{ ref('known_flights') }} as flights
    inner join {{ ref('route_cells') }} as cells on flights.origin = cells.origin and flights.dest = cells.dest
    inner join (values (false, 0), (true, 0), (true, 1), (true, 2)) as earlier (is_endpoint, hours)
        on cells.is_endpoint = earlier.is_endpoint
    where flights.scheduled_departure_utc is not null
)

select
    passes.*,
    grid.wind_mph,
    grid.precipitation_mm,
    grid.thunderstorm_pct,
    grid.visibility_mi
from passes
left join {{ ref('weather_grid') }} as grid on passes.cell_id = grid.cell_id and passes.hour_utc = grid.hour_utc
