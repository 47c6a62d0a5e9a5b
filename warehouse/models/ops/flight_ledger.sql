with flights as (
    select * from {{ ref('flights') }}
),

contested as (
    select
        file_id,
        is_named_better
        or row_number() over (partition by flight_id, is_named_better order by file_id, line) > 1 as is_duplicate
    from {{ ref('int_flight_versions') }}
),

unknown as (
    select code from {{ ref('int_flight_codes') }}
    where airport is null
),

unplaced as (
    select
        staged.file_id,
        staged.line,
        unknown.code
    from {{ ref('stg_flights') }} as staged
    inner join unknown on staged.origin_code = unknown.code
    union all
    select
        staged.file_id,
        staged.line,
        unknown.code
    from {{ ref('stg_flights') }} as staged
    inner join unknown on staged.dest_code = unknown.code
),

rejected as (
    select
        file_id,
        line,
        {{ unknown_airport('min(code)') }} as rejection,
        false as is_duplicate
    from unplaced
    group by file_id, line
)

{{ ledger_of('rejected', source('raw', 'flights')) }}
union all by name
select
    file_id,
    'loaded' as outcome,
    count(*) as row_count
from flights
group by file_id
union all by name
select
    file_id,
    'duplicate' as outcome,
    count(*) as row_count
from contested
where is_duplicate
group by file_id
union all by name
({{ ledger_of(ref('stg_airport_ids'), source('raw', 'airport_ids')) }})
