with slots as (
    select
        *,
        unnest(range({{ floor_to('valid_from_utc + interval 29 minute', 30) }}, valid_to_utc, interval 30 minute))
            as slot_start_utc
    from {{ ref('int_stated_periods') }}
)

select
    airport,
    issued_at_utc,
    slot_start_utc,
    {% for measure in ['wind_mph', 'visibility_mi', 'ceiling_ft', 'atmap_score'] %}
        max({{ measure }}) filter (where not is_temporary) as {{ measure }},
    {% endfor %}
    max(atmap_score) as worst_atmap_score
from slots
group by airport, issued_at_utc, slot_start_utc
having not bool_and(is_temporary)
-- A cancellation is a newer forecast that says nothing, so it counts only from its own issue.
union all by name
select distinct
    airport,
    cancelled_at_utc as issued_at_utc,
    slot_start_utc
from slots
where slot_start_utc >= cancelled_at_utc
