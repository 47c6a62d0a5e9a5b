with learned as (
    select
        *,
        -- A record that starts at the end of a month learns that month's figure too late for the next.
        last_value(case when learned_until <= last_day(month) - 3 then ground_min end ignore nulls) over (
            partition by carrier, airport order by month rows between unbounded preceding and 1 preceding
        ) as last_ground_min
    from {{ ref('learned_turns') }}
),

settings as (
    select
        settings.* replace (
            coalesce(carriers.iata, settings.carrier) as carrier, coalesce(airports.airport, settings.airport) as airport
        )
    from {{ source('loads', 'turn_settings') }} as settings
    left join {{ ref('carrier_codes') }} as carriers on settings.carrier = carriers.icao
    left join {{ ref('int_airport_codes') }} as airports on settings.airport = airports.code
),

-- Of the user's figures, one for a carrier at an airport comes first, then a carrier's, then an airport's.
chosen as (
    select
        learned.*,
        max(settings.needed_min) filter (where settings.is_default) as default_min,
        arg_max(settings.needed_min, (settings.carrier is not null, settings.airport is not null, settings.position))
        filter (where not settings.is_default) as set_min
    from learned
    inner join settings
        on
            (settings.carrier is null or learned.carrier = settings.carrier)
            and (settings.airport is null or learned.airport = settings.airport)
    group by all
)

select
    carrier,
    airport,
    month,
    -- A month with no flown days near it is a plan, which keeps the last figure.
    coalesce(set_min, ground_min, case when learned_until is null then last_ground_min end, default_min)
        as needed_ground_min,
    case
        when set_min is not null then 'set'
        when ground_min is not null then source
        when learned_until is null and last_ground_min is not null then 'earlier month'
        else 'default'
    end as source,
    case when set_min is null then tight_turns end as tight_turns,
    case when set_min is null then learned_until end as learned_until,
    coalesce(set_min, last_ground_min, default_min) as earlier_ground_min
from chosen
