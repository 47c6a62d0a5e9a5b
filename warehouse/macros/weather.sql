{# The Mesonet drops the K of US stations; raw reports keep it. #}
{% macro station_code(station) -%}
    case when length({{ station }}) = 4 and {{ station }}[1] = 'K' then {{ station }}[2:] else {{ station }} end
{%- endmacro %}

{# Each reading of a weather report, with the least and the most that it can be. #}
{% macro possible_readings() -%}
    {{ return([
        ('temperature_c', -90, 60), ('dew_point_c', -90, 60), ('wind_kt', 0, 200), ('gust_kt', 0, 250),
        ('precipitation_mm', 0, 400), ('visibility_mi', 0, 200), ('ceiling_ft', 0, 100000)
    ]) }}
{%- endmacro %}

{% macro mph(knots) -%}
    ({{ knots }} * 1.150779)
{%- endmacro %}

{# Cells are 5° squares on multiples of 5°: 100 × the row from the south pole, plus the column from the date line. #}
{% macro cell_of(latitude, longitude) -%}
    (floor(({{ latitude }} + 90) / 5) * 100 + floor(({{ longitude }} + 180) / 5) % 72)::integer
{%- endmacro %}

{# The rows of `reports` with their ATMAP score. Each rule is tried once for each distinct value, not for each report. #}
{% macro with_atmap_score(reports) -%}
    with points as (
        select * from {{ ref('atmap_points') }}
    ),

    limits as (
        select
            {% for name, measure, field in [
                ('gust', 'gust', 'points'), ('cold_c', 'cold_c', 'threshold'),
                ('spread_c', 'dew_point_spread_c', 'threshold'), ('spread', 'dew_point_spread_c', 'points'),
                ('bitter_c', 'any_moisture_c', 'threshold'), ('bitter', 'any_moisture_c', 'points')
            ] %}
                max({{ field }}) filter (where measure = '{{ measure }}') as {{ name }}{{ ',' if not loop.last }}
            {% endfor %}
        from points
    ),

    {% for column, measure, test in [
        ('visibility_mi', 'visibility_m', '* 1609.344 <='), ('ceiling_ft', 'ceiling_ft', '<='), ('wind_kt', 'wind_kt', '- 0.5 >=')
    ] %}
        by_{{ column }} as (
            select
                seen.{{ column }},
                max(points.points) as points
            from (select distinct {{ column }} from {{ reports }}) as seen
            inner join points on points.measure = '{{ measure }}' and seen.{{ column }} {{ test }} points.threshold
            group by all
        ),
    {% endfor %}

    by_codes as (
        select
            seen.weather_codes,
            seen.convective_clouds,
            {% for class in ['precipitation', 'freezing', 'dangerous'] %}
                max(points.points) filter (where points.class = '{{ class }}') as {{ class }}{{ ',' if not loop.last }}
            {% endfor %}
        from (select distinct weather_codes, convective_clouds from {{ reports }}) as seen
        inner join points
            -- What is only in the vicinity does not count.
            on regexp_matches(
                regexp_replace(concat_ws(' ', seen.weather_codes, seen.convective_clouds), '\bVC\w+', '', 'g'),
                points.pattern
            )
        group by all
    )

    select
        reports.*,
        case
            when coalesce(reports.wind_kt, reports.visibility_mi, reports.ceiling_ft) is null
                and coalesce(reports.weather_codes, '') = '' then null
            else
                coalesce(greatest(by_visibility_mi.points, by_ceiling_ft.points), 0)
                + coalesce(by_wind_kt.points, 0)
                + case when reports.gust_kt > 0 then limits.gust else 0 end
                + coalesce(by_codes.precipitation, 0)
                + coalesce(by_codes.dangerous, 0)
                + case
                    when coalesce(reports.temperature_c > limits.cold_c, true) then 0
                    when reports.temperature_c <= limits.bitter_c and by_codes.freezing > 0 then limits.bitter
                    when by_codes.freezing > 0 then by_codes.freezing
                    when reports.temperature_c - reports.dew_point_c < limits.spread_c then limits.spread
                    else 0
                end
        end::integer as atmap_score
    from {{ reports }} as reports
    cross join limits
    {% for column in ['visibility_mi', 'ceiling_ft', 'wind_kt'] %}
        left join by_{{ column }} on reports.{{ column }} = by_{{ column }}.{{ column }}
    {% endfor %}
    left join by_codes
        on reports.weather_codes is not distinct from by_codes.weather_codes
        and reports.convective_clouds is not distinct from by_codes.convective_clouds
{%- endmacro %}

{# When a flight is a fraction of the way along its route. Without a scheduled arrival, it flies at a jet's pace. #}
{% macro hour_of_passing(flights, cells) -%}
    {{ instant(
        '(' ~ minutes_since_1970(flights ~ '.scheduled_departure_utc') ~ ' + floor(' ~ cells ~ '.fraction * coalesce('
        ~ minutes_since_1970(flights ~ '.scheduled_arrival_utc') ~ ' - ' ~ minutes_since_1970(flights ~ '.scheduled_departure_utc')
        ~ ', 40 + ' ~ cells ~ '.route_mi / 8))::integer) // 60 * 60'
    ) }}
{%- endmacro %}
