{{ config(materialized='view') }}

with outcomes as (
    select
        file_id,
    {% for outcome in ['loaded', 'duplicate', 'disagreed', 'rejected'] %}
        sum(row_count) filter (where outcome = '{{ outcome }}') as {{ outcome }}{{ ',' if not loop.last }}
    {% endfor %}
    from {{ ref('ledger') }}
    group by file_id
),

deliveries as (
    select
        file_id,
        max(known_at_utc) as known_at_utc
    from {{ source('loads', 'deliveries') }}
    where source <> 'aspm'  -- Its hours are local.
    group by file_id
)

select
    files.file_id,
    files.path,
    files.kind,
    files.sha256,
    files.rows_read,
    coalesce(outcomes.loaded, 0)::bigint as rows_loaded,
    (coalesce(outcomes.duplicate, 0) + coalesce(outcomes.disagreed, 0) + files.rows_superseded)::bigint as rows_duplicate,
    coalesce(outcomes.rejected, 0)::bigint as rows_rejected,
    (coalesce(outcomes.disagreed, 0) + files.rows_disagreed)::bigint as disagreeing_rows,
    files.footer_lines,
    files.is_simulated,
    files.loaded_at_utc,
    deliveries.known_at_utc,
    files.unused_columns
from {{ source('loads', 'files') }} as files
left join outcomes on files.file_id = outcomes.file_id
left join deliveries on files.file_id = deliveries.file_id
where not files.is_superseded
order by files.file_id
