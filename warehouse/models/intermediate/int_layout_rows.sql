select
    layouts.* exclude (airport),
    codes.airport,
    case when codes.airport is null then {{ unknown_airport('layouts.airport') }} end as rejection,
    {{ repeats('codes.airport, stand, runway, home_carrier', ['stand_group', 'zone', 'partner_runway']) }}
from {{ ref('stg_layouts') }} as layouts
left join {{ ref('int_airport_codes') }} as codes on layouts.airport = codes.code
