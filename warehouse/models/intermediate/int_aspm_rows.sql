{% set key = 'airport, hour_local, hour_utc' %}
{% set measures = [
    'scheduled_departures', 'scheduled_arrivals', 'measured_departures', 'measured_arrivals', 'on_time_gate_departure_pct',
    'on_time_airport_departure_pct', 'on_time_gate_arrival_pct', 'gate_departure_delay_min', 'taxi_out_min',
    'taxi_out_delay_min', 'airport_departure_delay_min', 'airborne_delay_min', 'taxi_in_delay_min', 'block_delay_min',
    'gate_arrival_delay_min'
] %}

with hours as (
    select
        aspm.* exclude (airport),
        codes.airport,
        aspm.airport as written_airport,
        directory.timezone,
        aspm.local_date + to_hours(aspm.local_hour) as hour_local,
        {{ to_utc('hour_local', 'directory.timezone') }} as latest_utc
    from {{ ref('stg_aspm') }} as aspm
    left join {{ ref('int_airport_codes') }} as codes on aspm.airport = codes.code
    left join {{ ref('int_airport_directory') }} as directory on codes.airport = directory.airport
),

placed as (
    select
        *,
        -- One row stands for both of the hours that share a clock in autumn. It goes to the first, unless it says not.
        case
            when
                {{ to_local('latest_utc - interval 1 hour', 'timezone') }} = hour_local
                and coalesce(utc_hour <> hour(latest_utc), true)
                then latest_utc - interval 1 hour
            else latest_utc
        end as hour_utc,
        case
            when airport is null then {{ unknown_airport('written_airport') }}
            when
                {{ to_local('latest_utc', 'timezone') }} <> hour_local and scheduled_departures + scheduled_arrivals
                + coalesce(measured_departures + measured_arrivals, 0) = 0
                then 'hour ' || local_hour || ' did not exist on ' || local_date || ', when the clocks went forward'
            when least(scheduled_departures, scheduled_arrivals, measured_departures, measured_arrivals) < 0
                then 'has a negative number of flights'
        end as rejection
    from hours
)

select
    * exclude ({{ measures | join(', ') }}),
    {% for measure in measures %}
        {{ newest_known(key ~ ', rejection is null', measure) }} as {{ measure }},
    {% endfor %}
    {{ repeats(key, measures) }}
from placed
