{{ config(materialized='view') }}

select
    files.path,
    ledger.line % 10000000000 as line,
    ledger.reason,
    ledger.content,
    ledger.file_id
from {{ ref('ledger') }} as ledger
inner join {{ source('loads', 'files') }} as files on ledger.file_id = files.file_id
where ledger.outcome = 'rejected'
