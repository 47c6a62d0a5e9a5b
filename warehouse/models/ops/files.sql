with outcomes as (
    select
        file_id,
    {% for outcome in ['loaded', 'duplicate', 'rejected'] %}
        sum(row_count) filter (where outcome = '{{ outcome }}') as {{ outcome }}{{ ',' if not loop.last }}
    {% endfor %}
    from {{ ref('ledger') }}
    group by file_id
)

select
    files.file_id,
    files.path,
    files.kind,
    files.sha256,
    files.rows_read,
    coalesce(outcomes.loaded, 0)::bigint as rows_loaded,
    (coalesce(outcomes.duplicate, 0) + files.rows_superseded)::bigint as rows_duplicate,
    coalesce(outcomes.rejected, 0)::bigint as rows_rejected,
    files.footer_lines,
    files.is_simulated,
    files.loaded_at_utc
from {{ source('loads', 'files') }} as files
left join outcomes on files.file_id = outcomes.file_id
order by files.file_id
