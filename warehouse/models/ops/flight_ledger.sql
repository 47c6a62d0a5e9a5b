{{ config(meta={'days': ['row_date', ['flights'], 3]}) }}

with flights as (
    select * from {{ ref('flights') }}
    where {{ needs_reading('flight_date') }}
),

staged as not materialized (
    select * from {{ ref('stg_flights') }}
    where {{ needs_reading('flight_date') }}
),

contested as (
    select
        file_id,
        flight_date,
        is_named_better
        or row_number() over (partition by flight_id, is_named_better order by file_id, line) > 1 as is_duplicate,
        not is_named_better and {{ disagrees('flight_id, is_named_better', [
            'tail_number', 'scheduled_departure', 'scheduled_departure + departure_delay', 'taxi_out',
            'scheduled_arrival + arrival_delay', 'case when is_cancelled then true when departure_delay is not null then false end'
        ]) }} as has_disagreed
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
        staged.flight_date,
        unknown.code
    from staged
    inner join unknown on staged.origin_code = unknown.code
    union all
    select
        staged.file_id,
        staged.line,
        staged.flight_date,
        unknown.code
    from staged
    inner join unknown on staged.dest_code = unknown.code
),

rejected as (  -- noqa: ST03
    select
        file_id,
        line,
        flight_date as row_date,
        {{ unknown_airport('min(code)') }} as rejection,
        false as is_duplicate,
        false as has_disagreed
    from unplaced
    group by file_id, line, flight_date
)

select * from knockon_working.ledger_of('rejected', '{{ source('raw', 'flights') }}')
union all by name
select
    file_id,
    flight_date as row_date,
    'loaded' as outcome,
    count(*) as row_count
from flights
group by file_id, flight_date
union all by name
select
    file_id,
    flight_date as row_date,
    case when has_disagreed then 'disagreed' else 'duplicate' end as outcome,
    count(*) as row_count
from contested
where is_duplicate
group by all
