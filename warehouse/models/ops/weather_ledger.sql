{{ config(meta={'days': ['row_date', ['weather'], 0]}) }}

with reports as not materialized (  -- noqa: ST03
    select
        reports.*,
        reports.observed_at_utc::date as row_date,
        coalesce(repeated.is_duplicate, false) as is_duplicate,
        repeated.has_disagreed
    from {{ ref('int_weather_rows') }} as reports
    left join {{ ref('int_repeated_reports') }} as repeated on reports.file_id = repeated.file_id and reports.line = repeated.line
)

select * from knockon_working.ledger_of('reports', '{{ source('records', 'weather') }}')
