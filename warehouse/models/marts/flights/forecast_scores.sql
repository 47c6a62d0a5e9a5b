{{ config(materialized='view') }}

with kept as (
    select * from {{ source('forecast_record', 'kept_forecasts') }}
),

outcomes as (
    select
        flight_id,
        status,
        arrival_delay_min as actual_min,
        status in ('scheduled', 'departed')
        and {{ too_old_at('coalesce(scheduled_arrival_utc, scheduled_departure_utc)') }}
        > (select max(freshness.known_at_utc) from {{ ref('airport_freshness') }} as freshness) as is_awaited
    from {{ ref('flights') }}
    where flight_date between (select min(kept.flight_date) from kept) and (select max(kept.flight_date) from kept)
),

forecasts as (
    select
        kept.flight_date,
        kept.is_replay,
        kept.lead_h,
        outcomes.status,
        outcomes.actual_min,
        outcomes.is_awaited,
        unnest(['default', 'usual', 'rule']) as model,
        unnest([kept.arrival_delay_min, kept.usual_arrival_delay_min, kept.rule_arrival_delay_min]) as predicted_min,
        unnest([kept.arrival_late_probability, kept.usual_arrival_late_probability]) as late_probability,
        unnest([kept.cancel_probability, kept.usual_cancel_probability]) as cancel_probability,
        unnest([outcomes.actual_min between kept.arrival_lower_min and kept.arrival_upper_min]) as is_covered
    from kept
    inner join outcomes on kept.flight_id = outcomes.flight_id
),

{% set chances = {
    'log_loss': ('late_probability', 'actual_min >= 15', 'actual_min is not null'),
    'cancel_log_loss': ('cancel_probability', "status = 'cancelled'", "status <> 'scheduled' and lead_h >= 0")
} %}

scores as (
    select
        flight_date,
        is_replay,
        lead_h,
        model,
        count(actual_min - predicted_min) as flights,
        count(*) filter (where is_awaited) as awaited_flights,
        avg(abs(actual_min - predicted_min)) as mae_min,
        {% for name, (chance, happened, is_known) in chances.items() %}
            avg(-ln(greatest(case when {{ happened }} then {{ chance }} else 1 - {{ chance }} end, 1e-6)))
            filter (where {{ is_known }} and {{ chance }} is not null) as {{ name }},
        {% endfor %}
        avg(is_covered::integer) as coverage,
        avg(late_probability) filter (where actual_min is not null) as predicted_late_share,
        avg((actual_min >= 15)::integer) as late_share
    from forecasts
    group by flight_date, is_replay, lead_h, model
)

select * from scores
union all by name
select settled.* from {{ source('forecast_record', 'settled_scores') }} as settled
where not exists (
    select 1 from kept
    where kept.flight_date = settled.flight_date and kept.is_replay = settled.is_replay
)
