{{ config(materialized='view') }}

with doubted as (
    select * from {{ source('loads', 'doubted_values') }}
    {% for reading, low, high in possible_readings() %}
        union all by name
        select
            file_id,
            line,
            '{{ reading }}' as field,
            {{ reading }}::double as value,
            'is a reading that no instrument gives' as reason
        from {{ source('records', 'weather') }}
        where {{ reading }} < {{ low }} or {{ reading }} > {{ high }}
    {% endfor %}
)

select
    files.path,
    doubted.line % 10000000000 as line,
    doubted.field,
    doubted.value,
    doubted.reason,
    doubted.file_id
from doubted
inner join {{ source('loads', 'files') }} as files on doubted.file_id = files.file_id
