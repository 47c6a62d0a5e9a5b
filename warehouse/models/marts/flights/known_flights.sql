{{ config(materialized='view') }}

-- The flights that the other views read. With knockon_as_of, they are as a feed cut at that instant would show them.
{% set erased = {
    'has_left': ['gate_out_utc', 'departure_delay_min', 'departure_lateness_min'],
    'has_taken_off': ['wheels_off_utc', 'taxi_out_min'],
    'has_arrived': [
        'gate_in_utc', 'arrival_delay_min', 'arrival_lateness_min', 'taxi_in_min', 'carrier_delay_min', 'weather_delay_min',
        'nas_delay_min', 'security_delay_min', 'late_aircraft_delay_min'
    ],
    'was_cancelled': ['cancelled_at_utc', 'cancellation_code'],
    'was_diverted': ['diverted_at_utc'],
    'was_delivered': ['estimated_departure_utc', 'estimated_arrival_utc']
} %}

with flights as not materialized (
    select
        *,
        {{ has_happened(gate_time('departure')) }} as has_left,
        {{ has_happened('wheels_off_utc') }} as has_taken_off,
        {{ has_happened(gate_time('arrival')) }} as has_arrived,
        {{ has_happened('cancelled_at_utc') }} as was_cancelled,
        {{ has_happened('diverted_at_utc') }} as was_diverted,
        {{ has_happened('known_at_utc - interval 1 minute') }} as was_delivered
    from {{ ref('flights') }}
    -- A filter on a view cannot pass through its windows, so without these a few days of it would cost as much as all years.
    where
        (getvariable('knockon_first_date') is null or flight_date >= getvariable('knockon_first_date')::date)
        and (getvariable('knockon_last_date') is null or flight_date <= getvariable('knockon_last_date')::date)
)

select
    -- Nothing tells when a user's own columns became known.
    * exclude ({{ erased | join(', ') }}{% for name in carried() %}, "{{ name }}"{% endfor %}) replace (
        {% for test, columns in erased.items() %}
            {% for column in columns %}
                case when {{ test }} then {{ column }} end as {{ column }},
            {% endfor %}
        {% endfor %}
        case when was_cancelled then is_cancelled when has_left then false end as is_cancelled,
        case when was_diverted or was_cancelled or has_arrived then is_diverted end as is_diverted,
        case when was_delivered then known_at_utc else {{ as_of() }} end as known_at_utc,
        case when was_cancelled or was_diverted or has_arrived then status when has_left then 'departed' else 'scheduled' end
            as status
    )
from flights
