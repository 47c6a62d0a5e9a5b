select * exclude (cancelled_at_utc) replace (least(valid_to_utc, cancelled_at_utc) as valid_to_utc)
from {{ ref('int_stated_periods') }}
where cancelled_at_utc is null or cancelled_at_utc > valid_from_utc
