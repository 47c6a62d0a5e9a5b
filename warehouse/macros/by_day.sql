{# A table of which a load rewrites only the days near a change. `meta.days` gives near_changes its arguments: the margin
   is how far a changed row can reach in this table. The model itself must read as far again around those days. #}
{% materialization by_day, adapter='duckdb' %}
    {# A first build keeps the incomplete days at the edge of what it read, but the next stage rewrites those. #}
    {% if var('changed_days', none) is none or load_cached_relation(this) is none %}
        {{ return(dbt.materialization_table_duckdb()) }}
    {% endif %}
    {% set rewritten = near_changes(*model.config.meta.days) %}
    {% call statement('main') %}
        delete from {{ this }} where {{ rewritten }};
        insert into {{ this }} by name select * from ({{ compiled_code }}) where {{ rewritten }}
    {% endcall %}
    {% do adapter.commit() %}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}
