with flights as (
    select * from {{ ref('stg_flights') }}
    where {{ needs_reading('flight_date') }}
),

airport_days as (
    select * from {{ ref('int_airport_days') }}
),

placed as (
    select
        flights.* exclude (carrier, operating_carrier),
        carriers.carrier,
        case when flights.operating_carrier is not null then carriers.carrier end as operating_carrier,
        origins.is_shared_day
        or (origins.is_border_day and flights.scheduled_departure_clock not between 121 and 1319) as may_have_alias,
        origins.airport as origin,
        dests.airport as dest,
        origins.timezone as origin_timezone,
        xor(xor(origins.origin_hash, dests.dest_hash), carriers.carrier_hash) as service_hash,
        (flights.flight_date - date '1970-01-01')::integer * 1440 as midnight,
        coalesce(flights.clock_zone, origins.timezone) as origin_zone,
        coalesce(flights.clock_zone, dests.timezone) as dest_zone,
        case when flights.clock_zone is null then origins.utc_offset end as origin_offset,
        case when flights.clock_zone is null then dests.utc_offset end as dest_offset,
        -- Old files write 0000 at both ends for a schedule that they do not know.
        coalesce(flights.scheduled_departure_clock, 0) = 0 and coalesce(flights.scheduled_arrival_clock, 0) = 0
        and not flights.is_dated as is_unscheduled
    from flights
    -- As inner joins, DuckDB would pair all origins with all destinations of each day first.
    left join airport_days as origins
        on flights.origin_code = origins.code and flights.flight_date = origins.flight_date
    left join airport_days as dests on flights.dest_code = dests.code and flights.flight_date = dests.flight_date
    left join {{ ref('int_carriers') }} as carriers on coalesce(flights.carrier, '') = carriers.code
    where coalesce(origins.flight_date - dests.flight_date, -1) = 0  -- Both airports are known.
),

restored as (
    select
        *,
        case
            when not is_unscheduled and scheduled_departure_clock is not null then scheduled_departure_clock
            else coalesce(
                {{ wrapped('departure_clock - stated_departure_delay') }},
                case when scheduled_arrival_clock is null then scheduled_departure_clock end
            )
        end as start_clock,
        case
            when not is_unscheduled then scheduled_arrival_clock
            else {{ wrapped('arrival_clock - stated_arrival_delay') }}
        end as end_clock
    from placed
),

converted as (
    select
        *,
        {{ clock_to_utc('origin', 'start_clock') }} as start_utc,
        {{ clock_to_utc('dest', 'end_clock') }} as end_utc
    from restored
),

departures as (
    select
        *,
        -- When clocks go back an hour comes twice. It is the first, unless the elapsed time speaks for the second.
        case
            when origin_offset is not null then start_utc
            when
                {{ to_local(instant('start_utc - 60'), 'origin_zone') }} = {{ instant('midnight + start_clock') }}
                and coalesce({{ wrapped('end_utc - start_utc') }} <> scheduled_elapsed, true)
                then start_utc - 60
            else start_utc
        end as scheduled_departure,
        case
            when clock_zone is null then midnight + start_clock
            else {{ minutes_since_1970(to_local(instant('start_utc'), 'origin_timezone')) }}
        end as local_departure,
        -- There is no arrival date: the flight arrives the next time that the clock there shows its time.
        case
            when is_dated then end_clock
            else end_clock + {{ whole_days('start_utc - end_utc + 660') }}
        end as dated_end_clock
    from converted
),

arrivals as (
    select
        *,
        {{ clock_to_utc('dest', 'dated_end_clock') }} as clocked_arrival
    from departures
)

select
    * replace (case when clock_zone is null then flight_date else {{ instant('local_departure') }}::date end as flight_date),
    coalesce(
        scheduled_departure + scheduled_elapsed,
        case when clocked_arrival > scheduled_departure then clocked_arrival end
    ) as scheduled_arrival,
    -- Tabulation hashing: the low bits hold number and time exactly, so ids collide only by a 63-bit accident.
    xor(
        service_hash,
        (coalesce(local_departure * 2, midnight * 2 + 1)::bigint + 33554432) * 1048576 + coalesce(flight_number + 1, 0)
    ) as flight_key,
    case
        when operating_carrier is not null and flight_number is not null then 0
        when flight_number is not null then 1
        when carrier is not null then 2
        else 3
    end as vagueness
from arrivals
