with reports as not materialized (
    select
        reports.*,
        coalesce(repeated.is_duplicate, false) as is_duplicate
    from {{ ref('stg_weather') }} as reports
    left join {{ ref('int_repeated_reports') }} as repeated on reports.file_id = repeated.file_id and reports.line = repeated.line
),

-- A TAF's groups share its line, which counts once.
forecasts as (
    select * from {{ ref('stg_forecasts') }}
    where position = 0
),

first_groups as (
    select * from {{ source('records', 'forecasts') }}
    where position = 0
)

{{ ledger_of('reports', source('records', 'weather')) }}
union all
{{ ledger_of('forecasts', 'first_groups') }}
