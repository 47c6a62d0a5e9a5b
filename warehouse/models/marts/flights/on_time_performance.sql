{{ config(meta={'days': ['flight_date', ['flights'], 12], 'reach': 59}) }}

{% set causes = ['carrier', 'weather', 'nas', 'security', 'late_aircraft'] %}

with flights as not materialized (
    select * from {{ ref('flights') }}
    where {{ near_changes('flight_date', ['flights'], 12, 59) }}
),

turns as (
    select * from {{ ref('late_turns') }}
    where {{ near_changes('flight_date', ['flights'], 12, 59) }}
),

departures as (
    select
        flights.carrier,
        flights.origin as airport,
        flights.flight_date,
        {% for name in carried('label') %}
            flights."{{ name }}",
        {% endfor %}
        {% for name in carried('amount') %}
            sum(flights."{{ name }}") as "{{ name }}",
        {% endfor %}
        count(*)::integer as scheduled_departures,
        count(case when flights.is_cancelled then 1 end)::integer as cancelled_departures,
        count(case when flights.status not in ('scheduled', 'cancelled') then 1 end)::integer as operated_departures,
        count(case when not flights.is_cancelled then flights.departure_lateness_min end)::integer as measured_departures,
        count(case when not flights.is_cancelled and flights.departure_lateness_min = 0 then 1 end)::integer as d0_departures,
        sum(case when not flights.is_cancelled then flights.departure_lateness_min end)::integer as departure_delay_min,
        sum(turns.inherited_delay_min)::integer as inherited_delay_min
    from flights
    left join turns on flights.flight_id = turns.flight_id
    group by all
),

arrivals as (
    select
        carrier,
        dest as airport,
        flight_date,
        {% for name in carried('label') %}
            "{{ name }}",
        {% endfor %}
        count(*)::integer as scheduled_arrivals,
        count(case when arrival_lateness_min is not null or is_cancelled or is_diverted then 1 end)::integer as measured_arrivals,
        count(case when arrival_lateness_min < 15 then 1 end)::integer as a14_arrivals,
        count(case when is_diverted then 1 end)::integer as diverted_arrivals,
        {% for cause in causes %}
            sum({{ cause }}_delay_min)::integer as {{ cause }}_delay_min,
        {% endfor %}
        sum(arrival_lateness_min)::integer as arrival_delay_min
    from flights
    group by all
)

select
    coalesce(departures.carrier, arrivals.carrier) as carrier,
    coalesce(departures.airport, arrivals.airport) as airport,
    coalesce(departures.flight_date, arrivals.flight_date) as flight_date,
    {% for name in carried('label') %}
        coalesce(departures."{{ name }}", arrivals."{{ name }}") as "{{ name }}",
    {% endfor %}
    {% for name in carried('amount') %}
        departures."{{ name }}",
    {% endfor %}
    {% for count in ['scheduled', 'cancelled', 'operated', 'measured', 'd0'] %}
        coalesce(departures.{{ count }}_departures, 0) as {{ count }}_departures,
    {% endfor %}
    {% for count in ['scheduled', 'diverted', 'measured', 'a14'] %}
        coalesce(arrivals.{{ count }}_arrivals, 0) as {{ count }}_arrivals,
    {% endfor %}
    departures.departure_delay_min,
    departures.departure_delay_min - coalesce(departures.inherited_delay_min, 0) as own_delay_min,
    departures.departure_delay_min - own_delay_min as inherited_delay_min,
    {% for cause in causes %}
        arrivals.{{ cause }}_delay_min,
    {% endfor %}
    arrivals.arrival_delay_min
from departures
full join arrivals
    on
        departures.carrier is not distinct from arrivals.carrier
        and departures.airport = arrivals.airport
        {% for name in carried('label') %}
            and departures."{{ name }}" is not distinct from arrivals."{{ name }}"
        {% endfor %}
        and departures.flight_date = arrivals.flight_date
