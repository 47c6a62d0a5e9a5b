{# Schemas are named as configured, not prefixed with the target's. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name or target.schema }}
{%- endmacro %}

{# A view that named its database would break when the published file is renamed or attached under another name. #}
{% macro ref(model_name) -%}
    {{ return(builtins.ref(model_name).include(database=false)) }}
{%- endmacro %}

{% macro source(source_name, table_name) -%}
    {{ return(builtins.source(source_name, table_name).include(database=false)) }}
{%- endmacro %}

{# dbt would first ask twice for the columns, and DuckDB reads those of every view to answer. #}
{% macro duckdb__persist_docs(relation, model, for_relation, for_columns) -%}
    {% set comments %}
        {% if for_relation and config.persist_relation_docs() and model.description %}
            {{ alter_relation_comment(relation, model.description) }}
        {% endif %}
        {% for name, column in model.columns.items() if for_columns and config.persist_column_docs() %}
            comment on column {{ relation }}.{{ adapter.quote(name) }} is {{ duckdb_escape_comment(column.description) }};
        {% endfor %}
    {% endset %}
    {% if comments | trim %}
        {% do run_query(comments) %}
    {% endif %}
{%- endmacro %}
