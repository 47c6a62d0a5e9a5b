-- A TAF's groups share its line, which counts once.
with forecasts as (
    select * from {{ ref('stg_forecasts') }}
    where position = 0
),

first_groups as (
    select * from {{ source('records', 'forecasts') }}
    where position = 0
)

{% for table in ['aspm', 'surface', 'layouts'] %}
    {{ ledger_of(ref('stg_' ~ table), source('records', table)) }}
    union all
{% endfor %}
{{ ledger_of('forecasts', 'first_groups') }}
union all
{{ ledger_of(ref('stg_airport_ids'), source('raw', 'airport_ids')) }}
