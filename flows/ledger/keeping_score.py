"""Keeps what marts.forecast_scores needs of each forecast, and later only the scores."""

from knockon.flows.inputs.legs import Present
from knockon.flows.session import Session

# For each flight and lead, the last forecast that was issued at least that long before it was due.
_KEEP = [
    """
    create or replace temp table newly_kept as
    select flight_id, flight_date, $is_replay as is_replay, issued_at_utc, arrival_lower_min, arrival_upper_min,
        columns('^(rule_|usual_)?(arrival_delay_min|arrival_late_probability|cancel_probability)$'),
        coalesce(list_max(list_filter([0, 1, 3, 6, 12], lambda hours: 60 * hours <= lead_min)), -1) as lead_h
    from results.flight_forecasts where run_id = $run_id
    """,
    """
    delete from ops.kept_forecasts as kept using newly_kept as new
    where (kept.flight_id, kept.lead_h, kept.is_replay) = (new.flight_id, new.lead_h, new.is_replay)
        and kept.issued_at_utc <= new.issued_at_utc
    """,
    "insert into ops.kept_forecasts by name from newly_kept anti join ops.kept_forecasts using (flight_id, lead_h, is_replay)",
]
# Corrections come for a few days. BTS comes months later, and the outcome of some flights never does.
_SETTLE = [
    """
    create or replace temp table settled as
    from marts.forecast_scores semi join ops.kept_forecasts using (flight_date, is_replay)
    where is_replay = $is_replay and abs(flight_date - $today) > 3
    qualify sum(awaited_flights) over (partition by flight_date) = 0 or flight_date < $today - 180
    """,
    "delete from ops.settled_scores where (flight_date, is_replay) in (select flight_date, is_replay from settled)",
    "delete from ops.kept_forecasts where (flight_date, is_replay) in (select flight_date, is_replay from settled)",
    "insert into ops.settled_scores by name from settled",
]


def keep_forecast(session: Session, run_id: str, present: Present) -> None:
    with session.draft.transaction() as connection:
        for (first, *rest), parameters in ((_KEEP, {"run_id": run_id}), (_SETTLE, {"today": present.issue.date()})):
            connection.execute(first, parameters | {"is_replay": present.is_replay})
            connection.execute(";".join(rest))
