{{ config(materialized='by_day', meta={'days': ['row_date', ['weather'], 0]}) }}

with reports as not materialized (
    select
        reports.*,
        coalesce(repeated.is_duplicate, false) as is_duplicate,
        repeated.has_disagreed
    from {{ ref('stg_weather') }} as reports
    left join {{ ref('int_repeated_reports') }} as repeated on reports.file_id = repeated.file_id and reports.line = repeated.line
)

{{ ledger_of('reports', source('records', 'weather'), 'observed_at_utc') }}
