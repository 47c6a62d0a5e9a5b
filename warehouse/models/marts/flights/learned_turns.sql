{{ config(schema='ops', meta={'days': ['month', ['flights'], 40]}) }}

{% set least_turns = 10 %}

with days as (
    select
        carrier,
        origin as airport,
        flight_date,
        bool_or(gate_out_utc is not null) as has_flown
    from {{ ref('flights') }}
    where {{ near_changes('flight_date', ['flights'], 72) }}
    group by all
),

served as (
    select distinct
        carrier,
        airport,
        {{ month_of('flight_date') }} as month
    from days
),

months as (
    select distinct
        carrier,
        month
    from served
),

flown as (
    select distinct
        carrier,
        flight_date
    from days
    where has_flown
),

-- A month learns from four weeks that end in time for the first forecast of it. Where the carrier's record starts too late
-- for that, it takes the record's first week.
spans as (
    select
        months.carrier,
        months.month,
        min(flown.flight_date) as learned_from,
        greatest(months.month - 4, min(flown.flight_date) + 6) as learned_until
    from months
    inner join flown
        on
            months.carrier is not distinct from flown.carrier
            and flown.flight_date between months.month - 31 and last_day(months.month)
    group by months.carrier, months.month
),

medians as (
    select
        spans.carrier,
        spans.month,
        turns.airport,
        count(*)::integer as tight_turns,
        quantile_disc(turns.actual_ground_min, 0.5) as ground_min
    from spans
    inner join {{ ref('tight_turns') }} as turns
        on
            spans.carrier is not distinct from turns.carrier
            and turns.flight_date between spans.learned_from and spans.learned_until
    where {{ near_changes('turns.flight_date', ['flights'], 78) }}
    group by grouping sets ((spans.carrier, spans.month, turns.airport), (spans.carrier, spans.month))
    having count(*) >= {{ least_turns }}
)

select
    served.carrier,
    served.airport,
    served.month,
    coalesce(here.ground_min, anywhere.ground_min) as ground_min,
    case when here.ground_min is not null then 'airport' when anywhere.ground_min is not null then 'carrier' end as source,
    coalesce(here.tight_turns, anywhere.tight_turns) as tight_turns,
    spans.learned_until
from served
left join spans on served.carrier is not distinct from spans.carrier and served.month = spans.month
left join medians as here
    on served.carrier is not distinct from here.carrier and served.month = here.month and served.airport = here.airport
left join medians as anywhere
    on served.carrier is not distinct from anywhere.carrier and served.month = anywhere.month and anywhere.airport is null
