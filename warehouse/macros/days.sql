{# Whether a date or instant is within `margin` days of one on which these raw tables changed, or `reach` more after. #}
{% macro near_changes(column, sources, margin, reach=0) -%}
    ({% for source in sources -%}
        {{ ' or ' if not loop.first }}knockon_working.near_{{ source }}({{ column }}, {{ margin }}, {{ reach }})
    {%- endfor %})
{%- endmacro %}

{# A row's local date is up to three days from the date in its file: by its zone, and by a clock of 2400. So flights
   within three days of a change are rewritten, from the rows within three days of those. #}
{% macro needs_reading(flight_date) -%}
    {{ near_changes(flight_date, ['flights'], 'knockon_working.reading_margin()') }}
{%- endmacro %}

{# For plain dbt every day has changed. A load defines these with its own days, so one compiled query serves all loads. #}
{% macro define_changes() -%}
    create schema if not exists knockon_working;
    create macro if not exists knockon_working.near_flights(moment, margin, reach) as true;
    create macro if not exists knockon_working.near_weather(moment, margin, reach) as true;
    create macro if not exists knockon_working.reading_margin() as 6
{%- endmacro %}
