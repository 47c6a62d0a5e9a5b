select
    *,
    null::varchar as rejection,
    {{ repeats('airport_id, sequence_id, airport') }}
from {{ source('raw', 'airport_ids') }}
