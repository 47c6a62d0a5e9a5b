{# The names of the user's own columns: those of a role, `label` or `amount`, or all. dbt runs again when they change. #}
{% macro carried(role='') -%}
    {% if execute is true %}
        {% set found = run_query("select name from raw.carried_columns where role like '" ~ role ~ "%' order by name") %}
        {{ return(found.columns[0].values() | list) }}
    {% endif %}
    {{ return([]) }}
{%- endmacro %}
