-- Every join and window is by airport and slice length, so a filter on both reads only what it needs.
with lengths as not materialized (
    select unnest([30, 45, 60, 75, 90]) as slice_min
),

movements as not materialized (
    select
        movements.airport,
        lengths.slice_min,
        movements.direction = 'departure' as is_departure,
        coalesce(movements.stand_group, 'all') as stand_group,
        coalesce(movements.runway, 'all') as runway,
        movements.partner_runway,
        movements.is_home_carrier,
        movements.aircraft_category,
        movements.is_restricted,
        movements.stand_zone <> movements.runway_zone as crosses_corridor,
        movements.lateness_min,
        movements.taxi_min,
        {% for event in ['scheduled', 'block', 'runway', 'awaited_until', 'taxiing_until', 'now', 'current_until'] %}
            {{ minutes_since_1970('movements.' ~ event ~ '_utc') }} as {{ event }}_minute,
        {% endfor %}
        movements.has_moved,
        movements.is_taxiing,
        movements.has_moved and not {{ is_known('movements.cancelled_at_utc', 'movements.runway_utc + interval 1 second') }}
            as may_take_off,
        coalesce(is_departure and awaited_until_minute > scheduled_minute, false) as is_ever_overdue,
        coalesce(movements.has_moved and taxiing_until_minute > block_minute, false) as is_ever_taxiing,
        is_ever_taxiing and taxiing_until_minute >= block_minute + 20 as is_ever_long,
        count(*) over (
            partition by movements.airport, movements.direction, lengths.slice_min order by scheduled_minute
            range between 15 preceding and current row
        ) as bank_flights
    from {{ ref('movements') }} as movements
    cross join lengths
),

-- Each movement is a few events. A running sum of the changes gives the state at the end of each slice.
events as (
    select
        *,
        unnest(['scheduled', 'block', 'runway', 'long', 'not awaited', 'not taxiing']) as event,
        unnest(
            [
                scheduled_minute,
                block_minute,
                case when is_departure then runway_minute end,
                case when is_ever_long then block_minute + 20 end,
                case
                    when
                        is_ever_overdue and coalesce(awaited_until_minute <= current_until_minute, true)
                        then awaited_until_minute
                end,
                case when is_ever_taxiing then taxiing_until_minute end
            ]
        )
            as event_minute
    from movements
),

placed as (
    select
        *,
        event_minute // slice_min as slice,
        is_departure and event = 'block' and has_moved as is_pushback,
        is_departure and event = 'runway' and may_take_off as is_take_off,
        not is_departure and event = 'block' as is_arrival,
        (is_pushback and is_ever_taxiing)::integer - (event = 'not taxiing')::integer as taxiing_change
    from events
    where event_minute is not null
),

by_pair as (
    select
        airport,
        slice_min,
        slice,
        stand_group,
        runway,
        max(partner_runway) as partner_runway,
        sum(is_pushback::integer) as departures,
        avg(case when is_pushback and taxi_min <= 720 then taxi_min end) as taxi_out_min,
        bool_or(is_pushback and is_taxiing) as is_taxiing,
        max(now_minute) as now_minute,
        max(current_until_minute) as current_until_minute,
        {% for name, test in [
            ('home_carrier', 'is_home_carrier'), ('foreign_carrier', 'not is_home_carrier'),
            ('category_c', "aircraft_category <= 'C'"), ('category_d', "aircraft_category = 'D'"),
            ('category_e', "aircraft_category = 'E'"), ('category_f', "aircraft_category = 'F'"),
            ('restricted', 'is_restricted'), ('unrestricted', 'not is_restricted'), ('corridor', 'crosses_corridor')
        ] %}
            sum(is_pushback::integer * ({{ test }})::integer) as {{ name }}_departures,
        {% endfor %}
        sum(is_take_off::integer) as take_offs,
        sum(case when is_take_off then taxi_min end) as take_off_taxi_min,
        sum((is_take_off and event_minute % slice_min >= slice_min - 15)::integer) as late_take_offs,
        sum(case when is_take_off and event_minute % slice_min >= slice_min - 15 then taxi_min end) as late_taxi_min,
        sum(taxiing_change) as taxiing_change,
        sum(taxiing_change * block_minute::bigint) as pushback_minutes_change,
        sum((event = 'long')::integer - (event = 'not taxiing' and is_ever_long)::integer) as long_change,
        sum(case when is_pushback then {{ bounded('lateness_min', 0, 120) }} end) as pushback_delay_min,
        count(case when is_pushback then lateness_min end) as scheduled_pushbacks,
        sum((event = 'scheduled' and is_ever_overdue)::integer - (event = 'not awaited')::integer) as overdue_change,
        sum(is_arrival::integer) as arrivals,
        sum(case when is_arrival then taxi_min end) as taxi_in_min,
        sum((is_departure and event = 'scheduled')::integer) as scheduled_departures,
        sum((is_departure and event = 'scheduled' and event_minute % slice_min < slice_min / 2)::integer) as early_departures,
        sum((is_departure and event = 'scheduled' and event_minute % slice_min >= slice_min - 15)::integer) as late_departures,
        sum(case when is_departure and event = 'scheduled' then bank_flights end) as bank_flights,
        sum((not is_departure and event = 'scheduled')::integer) as scheduled_arrivals
    from placed
    group by airport, slice_min, slice, stand_group, runway
),

-- Every slice within two hours of an event, or between two that are under a day apart.
slices as (
    select
        airport,
        slice_min,
        unnest(range(slice, case when following < slice + 1440 / slice_min then following else slice + 5 end)) as slice
    from (
        select distinct
            airport,
            slice_min,
            slice,
            min(slice)
                over (partition by airport, slice_min order by slice range between 1 following and unbounded following)
                as following
        from by_pair
    ) as busy
),

by_airport as (
    select
        slices.airport,
        slices.slice_min,
        slices.slice,
        {{ instant('slices.slice * slices.slice_min') }} as slot_start_utc,
        -- What happens after a feed has stopped is unknown: its planned flights are not overdue.
        coalesce(
            (slices.slice + 1) * slices.slice_min
            <= last_value(max(by_pair.current_until_minute) ignore nulls) over in_time, true
        ) as is_seen,
        coalesce(sum(by_pair.departures), 0) as pushbacks,
        coalesce(sum(by_pair.take_offs), 0) as take_offs,
        coalesce(sum(by_pair.arrivals), 0) as landings,
        coalesce(sum(by_pair.scheduled_departures), 0) as scheduled_departures,
        coalesce(sum(by_pair.early_departures), 0) as early_scheduled_departures,
        coalesce(sum(by_pair.scheduled_arrivals), 0) as scheduled_arrivals,
        coalesce(sum(by_pair.late_departures), 0) as late_scheduled_departures,
        sum(by_pair.bank_flights) / nullif(sum(by_pair.scheduled_departures), 0) as bank_departures,
        sum(by_pair.corridor_departures) as corridor_departures,
        sum(by_pair.take_off_taxi_min) / nullif(sum(by_pair.take_offs), 0) as take_off_taxi_min,
        sum(by_pair.late_taxi_min) / nullif(sum(by_pair.late_take_offs), 0) as late_take_off_taxi_min,
        sum(by_pair.pushback_delay_min) / nullif(sum(by_pair.scheduled_pushbacks), 0) as pushback_delay_min,
        sum(by_pair.taxi_in_min) / nullif(sum(by_pair.arrivals), 0) as taxi_in_min,
        coalesce(sum(by_pair.taxiing_change), 0) as taxiing_change,
        {% for name, change in [
            ('taxiing_at_end', 'taxiing_change'), ('pushback_minutes', 'pushback_minutes_change'),
            ('taxiing_long', 'long_change'), ('overdue_departures', 'overdue_change')
        ] %}
        coalesce(sum(sum(by_pair.{{ change }})) over in_time, 0) as {{ name }}{{ ',' if not loop.last }}
    {% endfor %}
    from slices
    left join
        by_pair
        on slices.airport = by_pair.airport and slices.slice_min = by_pair.slice_min and slices.slice = by_pair.slice
    group by slices.airport, slices.slice_min, slices.slice
    window in_time as (partition by slices.airport, slices.slice_min order by slices.slice)
),

pairs as (
    select
        airport,
        slice_min,
        stand_group,
        runway,
        max(partner_runway) as partner_runway,
    {% for name in ['home_carrier', 'category_c', 'restricted', 'corridor'] %}
        case when count({{ name }}_departures) > 0 then 0 end as no_{{ name }}{{ ',' if not loop.last }}
    {% endfor %}
    from by_pair
    group by airport, slice_min, stand_group, runway
    having count(taxi_out_min) > 0
),

features as (
    select
        by_airport.airport,
        pairs.stand_group,
        pairs.runway,
        by_airport.slice_min,
        by_airport.slot_start_utc,
        {{ to_local('by_airport.slot_start_utc', 'airports.timezone') }} as slot_start_local,
        by_airport.is_seen,
        -- The first aircraft to take off are the quick ones, so a mean waits for the last.
        case
            when not own.is_taxiing and (by_airport.slice + 1) * by_airport.slice_min <= own.now_minute + 1 then own.taxi_out_min
        end as taxi_out_min,
        coalesce(own.departures, 0)::integer as departures,
        {% for name, like in [
            ('home_carrier', 'home_carrier'), ('foreign_carrier', 'home_carrier'), ('category_c', 'category_c'),
            ('category_d', 'category_c'), ('category_e', 'category_c'), ('category_f', 'category_c'),
            ('restricted', 'restricted'), ('unrestricted', 'restricted')
        ] %}
            coalesce(own.{{ name }}_departures, pairs.no_{{ like }})::integer as {{ name }}_departures,
        {% endfor %}
        (by_airport.taxiing_at_end - by_airport.taxiing_change)::integer as taxiing_at_start,
        (by_airport.taxiing_at_end - by_airport.taxiing_change + by_airport.pushbacks)::integer as cumulative_flow,
        coalesce(by_airport.corridor_departures, pairs.no_corridor)::integer as corridor_departures,
        coalesce(own.departures, 0)
        / nullif(coalesce(own.departures, 0) + coalesce(partner.arrivals, 0), 0) as departure_proportion,
        {% for count in [
            'taxiing_at_end', 'take_offs', 'pushbacks', 'landings', 'taxiing_long', 'overdue_departures',
            'scheduled_departures', 'early_scheduled_departures', 'late_scheduled_departures', 'scheduled_arrivals'
        ] %}
            by_airport.{{ count }}::integer as {{ count }},
        {% endfor %}
        {% for mean in ['take_off_taxi_min', 'late_take_off_taxi_min', 'pushback_delay_min', 'taxi_in_min', 'bank_departures'] %}
            by_airport.{{ mean }},
        {% endfor %}
        (by_airport.slice + 1) * by_airport.slice_min - by_airport.pushback_minutes / nullif(by_airport.taxiing_at_end, 0)
            as taxiing_elapsed_min,
        own.take_off_taxi_min / nullif(own.take_offs, 0) as pair_take_off_taxi_min,
        coalesce(
            sum(own.taxiing_change)
                over (partition by by_airport.airport, by_airport.slice_min, pairs.runway order by by_airport.slice),
            0
        )::integer as runway_taxiing_at_end
    from by_airport
    inner join pairs on by_airport.airport = pairs.airport and by_airport.slice_min = pairs.slice_min
    inner join {{ ref('airports') }} as airports on by_airport.airport = airports.airport
    {% for name, runway in [('own', 'pairs.runway'), ('partner', 'coalesce(pairs.partner_runway, pairs.runway)')] %}
        left join by_pair as {{ name }}
            on
                by_airport.airport = {{ name }}.airport and by_airport.slice_min = {{ name }}.slice_min
                and by_airport.slice = {{ name }}.slice and pairs.stand_group = {{ name }}.stand_group
                and {{ runway }} = {{ name }}.runway
    {% endfor %}
)

select
    features.* exclude (
        is_seen, scheduled_departures, early_scheduled_departures, late_scheduled_departures, scheduled_arrivals
    ) replace (
        {% for count in [
            'departures', 'home_carrier_departures', 'foreign_carrier_departures', 'category_c_departures',
            'category_d_departures', 'category_e_departures', 'category_f_departures', 'restricted_departures',
            'unrestricted_departures', 'corridor_departures', 'taxiing_at_start', 'taxiing_at_end', 'runway_taxiing_at_end',
            'taxiing_long', 'taxiing_elapsed_min', 'cumulative_flow', 'take_offs', 'pushbacks', 'landings', 'overdue_departures'
        ] %}
            case when features.is_seen then features.{{ count }} end as {{ count }}{{ ',' if not loop.last }}
        {% endfor %}
    ),
    -- A day whose schedule is not loaded has unknown demand, not none.
    {% for count in ['scheduled_departures', 'early_scheduled_departures', 'late_scheduled_departures', 'scheduled_arrivals'] %}
        case
            when
                bool_or(features.scheduled_departures > 0 and hour(features.slot_start_local) > 0)
                    over (partition by features.airport, features.slice_min, features.slot_start_local::date)
                then features.{{ count }}
        end as {{ count }},
    {% endfor %}
    {% for name, days in [('fortnight', 14), ('week', 7)] %}
        median(features.taxi_out_min) over (
            partition by
                features.airport, features.slice_min, features.stand_group, features.runway, hour(features.slot_start_local)
            order by
                features.slot_start_utc
            range between interval {{ days * 24 + 12 }} hour preceding and interval 18 hour preceding
        ) as {{ name }}_taxi_out_min,
    {% endfor %}
    {% for column in ['scheduled_departures', 'bank_departures'] %}
        avg(features.{{ column }}) over (
            partition by
                features.airport, features.slice_min, features.stand_group, features.runway, hour(features.slot_start_local)
            order by features.slot_start_utc range between interval 348 hour preceding and interval 18 hour preceding
        ) as fortnight_{{ column }},
    {% endfor %}
    weather.wind_mph,
    weather.precipitation_mm,
    weather.visibility_mi,
    weather.atmap_score
from features
left join {{ ref('airport_weather') }} as weather
    on
        features.airport = weather.airport
        and weather.hour_utc = {{ floor_to('features.slot_start_utc + to_minutes(features.slice_min - 60)', 60) }}
