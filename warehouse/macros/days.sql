{# Whether a date or instant is within `margin` days of one on which these raw tables changed. A load passes those days
   as ranges, which let DuckDB skip the rest of a table unread. Without them, every day counts as changed. #}
{% macro near_changes(column, sources, margin) -%}
    {%- set changed = var('changed_days', none) -%}
    {%- if changed is mapping -%}
        (
            false
            {%- for source in sources -%}
                {%- for first, last in changed[source] %}
                    or ({{ column }} >= date '{{ first }}' - {{ margin }} and {{ column }} < date '{{ last }}' + {{ margin + 1 }})
                {%- endfor -%}
            {%- endfor %}
        )
    {%- else -%}
        1 = 1
    {%- endif -%}
{%- endmacro %}

{# A row's local date is up to three days from the date in its file: by its zone, and by a clock of 2400. So flights
   within three days of a change are rewritten, from the rows within three days of those. #}
{% macro needs_reading(flight_date) -%}
    {{ near_changes(flight_date, ['flights'], var('reading_margin_days', 6)) }}
{%- endmacro %}
