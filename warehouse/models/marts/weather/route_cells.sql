-- A great circle is P(t) = A cos t + U sin t, from the origin A at t = 0 to the destination at t = arc. It meets each
-- meridian and parallel of the grid at a t in closed form, and lies in one cell between any two such cuts.
with places as (
    select
        airport,
        cos(radians(latitude)) * cos(radians(longitude)) as x,
        cos(radians(latitude)) * sin(radians(longitude)) as y,
        sin(radians(latitude)) as z
    from {{ ref('int_airport_directory') }}
    where latitude is not null and longitude is not null
),

routes as (
    select distinct
        origin,
        dest
    from {{ ref('flights') }}
    where exists (select 1 from {{ ref('weather_grid') }})
),

circles as (
    select
        routes.origin,
        routes.dest,
        greatest(acos(least(a.x * b.x + a.y * b.y + a.z * b.z, 1)), 1e-7) as arc,
        {% for axis in 'xyz' %}
            a.{{ axis }} as a_{{ axis }},
            (b.{{ axis }} - a.{{ axis }} * cos(arc)) / sin(arc) as u_{{ axis }},
        {% endfor %}
        sqrt(a_z * a_z + u_z * u_z) as highest_z
    from routes
    inner join places as a on routes.origin = a.airport
    inner join places as b on routes.dest = b.airport
),

lines as (
    select radians(unnest(range(-90, 90, 5))) as angle
),

crossings as (
    select
        circles.*,
        unnest([
            (atan2(a_x * sin(angle) - a_y * cos(angle), u_y * cos(angle) - u_x * sin(angle)) + 2 * pi()) % pi(),
            {% for side in '+-' %}
                case
                    when abs(sin(angle)) < highest_z
                        then (atan2(u_z, a_z) {{ side }} acos(sin(angle) / highest_z) + 4 * pi()) % (2 * pi())
                end,
            {% endfor %}
            0
        ]) as cut
    from circles
    cross join lines
),

cuts as (
    select distinct * from crossings
    where cut < arc
),

stretches as (
    select
        *,
        (cut + lead(cut, 1, arc) over route) / 2 as middle,
        row_number() over route - 1 as position,
        count(*) over (partition by origin, dest) - 1 as last_position
    from cuts
    window route as (partition by origin, dest order by cut)
),

cells as (
    select
        *,
        {% for axis in 'xyz' %}
            a_{{ axis }} * cos(middle) + u_{{ axis }} * sin(middle) as {{ axis }},
        {% endfor %}
        -- A route within one cell has it twice, as the origin's and as the destination's.
        unnest(case when last_position = 0 then [0, 1] else [position] end) as place
    from stretches
)

select
    origin,
    dest,
    place::integer as position,
    place = 0 or place >= last_position as is_endpoint,
    {{ cell_of('degrees(atan2(z, sqrt(x * x + y * y)))', 'degrees(atan2(y, x))') }} as cell_id,
    case when place = 0 then 0 when place >= last_position then 1 else middle / arc end as fraction,
    arc * 3958.8 as route_mi
from cells
order by origin, dest, position
