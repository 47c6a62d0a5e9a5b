select
    *,
    null::varchar as rejection,
    {{ repeats('airport_id, sequence_id, airport', ['latitude', 'longitude']) }}
from {{ delivered(source('raw', 'airport_ids'), 'airport_ids') }} as airport_ids
