{{ config(materialized='table') }}

-- One row per name and time under which a file gives a numbered flight, where it may have another.
with flights as (
    select * from {{ delivered(ref('int_flight_schedules'), 'flights') }} as flights
    where may_have_alias and flight_number is not null
)

select
    flight_key,
    any_value(flight_date) as flight_date,
    any_value(origin) as origin,
    any_value(dest) as dest,
    any_value(carrier) as carrier,
    any_value(flight_number) as flight_number,
    any_value(scheduled_departure) as scheduled_departure,
    {% for field in ['tail_number', 'marketing_carrier', 'marketing_flight_number'] %}
        arg_max({{ field }}, {{ recency() }}) as {{ field }},
    {% endfor %}
    min(vagueness) as vagueness,
    max(precedence) as precedence,
    list(file_id) as file_ids
from flights
group by flight_key
