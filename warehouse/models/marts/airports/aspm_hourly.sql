{% set means = {
    'departures': [
        'on_time_gate_departure_pct', 'on_time_airport_departure_pct', 'gate_departure_delay_min', 'taxi_out_min',
        'taxi_out_delay_min', 'airport_departure_delay_min'
    ],
    'arrivals': [
        'on_time_gate_arrival_pct', 'gate_arrival_delay_min', 'airborne_delay_min', 'taxi_in_delay_min', 'block_delay_min'
    ]
} %}

-- Flights listed under the hour that spring skips join the hour after it. A mean over no flights is unknown, not 0.
select
    airport,
    hour_utc,
    {% for flights, measures in means.items() %}
        sum(scheduled_{{ flights }})::integer as scheduled_{{ flights }},
        sum(coalesce(measured_{{ flights }}, scheduled_{{ flights }}))::integer as measured_{{ flights }},
        {% for measure in measures %}
            round(
                weighted_avg(
                    {% if measure.endswith('pct') %}
                        case when {{ measure }} between 0 and 100 then {{ measure }} end
                    {% else %}{{ measure }}{% endif %},
                    nullif(coalesce(measured_{{ flights }}, scheduled_{{ flights }}), 0)
                ),
                4
            ) as {{ measure }},
        {% endfor %}
    {% endfor %}
    min(local_date) as local_date
from {{ ref('int_aspm_rows') }}
where rejection is null and is_newest
group by airport, hour_utc
