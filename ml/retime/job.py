"""Plans a carrier's shifts for each budget of ground time, and replays them."""

import numpy as np
import polars as pl

from knockon.ml.progress import tracked
from knockon.ml.results import FLIGHT_NAME, JobResult, UnusableInput
from knockon.ml.retime.draws import Days
from knockon.ml.retime.planning import Planner
from knockon.ml.retime.rolling import costs_of_changes
from knockon.ml.retime.schedule import STEP_MIN, Legs, Limits, Records, services_of
from knockon.ml.retime.settings import RetimeSettings

BUDGETS_MIN = (0.0, 1.0, 2.0, 3.0)
_MOSTLY = 0.9
_LISTED = 10
_NAMES = ("flight_id", "flight_date", "carrier", "flight_number", "tail_number", "origin", "dest")
_TIMES = ("scheduled_departure_local", "scheduled_departure_utc", "scheduled_arrival_utc")


def retime(records: Records, budget: float, pinned: list[str], settings: RetimeSettings, seed: int) -> JobResult:
    """`budget` is the extra ground time, in minutes a flight."""
    services = services_of(records, pinned)
    planned, flown = (Legs(rows, records.is_asked, services) for rows in (records.planned, records.flown))
    if not (planned.passes_on & planned.is_asked).any():
        raise UnusableInput("These flights have no turns to retime. That takes tail numbers and scheduled arrivals.")
    random, flights = np.random.default_rng(seed), len(services)
    # A plan fits the luck of its own draws, so others judge it.
    fitted, unseen = (Days.drawn(planned, records.history, settings.draws, random) for _ in range(2))
    planner = Planner(planned, Limits.of(planned, flown), fitted.ready, settings.move_cost)
    budgets = sorted({*BUDGETS_MIN, budget})
    plans = {each: planner.shifts(each * flights) for each in tracked(budgets, "Budgets", len(budgets))}
    record = Days.flown(flown)
    has_flown = record.is_counted.sum() >= _MOSTLY * flights
    trials = {"earlier days": unseen} | ({"own days": record} if has_flown else {})
    gains = pl.concat(
        _gains(planned, plans, days).with_columns(replayed_on=pl.lit(name)) for name, days in trials.items()
    ).with_columns(carrier=pl.lit(records.carrier), is_chosen=pl.col("budget_min") == budget)
    shifted, turns = _shifted(planned, plans[budget]), _turn_gains(planned, unseen.ready)
    result = JobResult({"retimed_flights": shifted, "retiming_gains": gains, "turn_gains": turns})
    for row in gains.filter("is_chosen").to_dicts():
        split = "test" if row["replayed_on"] == "own days" else "forecast"
        result.measure("retime", split, inherited_cut=row["inherited_cut"], on_time_points=row["on_time_points"])
        result.measure("even_padding", split, inherited_cut=row["even_padding_cut"])
    shown = gains.filter(replayed_on=[*trials][-1])
    period = {"carrier": records.carrier, "first": records.first, "last": records.last, "flights": flights}
    chosen = shown.filter("is_chosen").row(0, named=True) | period
    result.find("shifts" if len(shifted) else "no_shifts", **chosen)
    if len(shifted):
        result.find("replayed" if has_flown else "drawn", **chosen)
    days = records.history.drop_nulls("own_arrival_min")["flight_date"]
    result.find("learned", days=days.n_unique(), first=days.min(), last=days.max())
    result.find("budgets", shown)
    if (most := shown.row(-1, named=True))["added_ground_min"] < most["budget_min"] / 2:
        result.find("unspent", **most)
    if len(shifted):
        result.find("first_shifts", _commonest(shifted))
    if len(turns):
        result.find("turns", turns.head(_LISTED))
    return result


def _gains(planned: Legs, plans: dict[float, np.ndarray], days: Days) -> pl.DataFrame:
    legs, flights, rows = days.legs, planned.is_asked.sum(), []
    before, on_time_before = days.outcome(np.zeros(len(legs.rows)))
    for budget, shifts in plans.items():
        after, on_time_after = days.outcome(legs.added_ground(shifts))
        padded, _ = days.outcome(legs.is_day_turn * budget * flights / max(legs.is_day_turn.sum(), 1))
        rows.append(
            {
                "budget_min": budget,
                "added_ground_min": planned.added_ground(shifts)[planned.is_day_turn].sum() / flights,
                "shifted_flights": np.count_nonzero(shifts[planned.service]),
                "inherited_before_min": before,
                "inherited_after_min": after,
                "saved_min": before - after,
                "inherited_cut": 1 - after / before if before else None,
                "even_padding_cut": 1 - padded / before if before else None,
                "on_time_before": on_time_before,
                "on_time_after": on_time_after,
                "on_time_points": 100 * (on_time_after - on_time_before),
            }
        )
    return pl.DataFrame(rows)


def _shifted(legs: Legs, shifts: np.ndarray) -> pl.DataFrame:
    rows = legs.rows.select(*_NAMES, *_TIMES, shift_min=shifts[legs.service]).filter(pl.col("shift_min") != 0)
    moved = {time.replace("scheduled", "new"): pl.col(time) + pl.duration(minutes="shift_min") for time in _TIMES}
    return rows.with_columns(**moved).sort("scheduled_departure_utc", "flight_id")


def _commonest(shifted: pl.DataFrame) -> pl.DataFrame:
    """The shifts that move most minutes."""
    return (
        shifted.group_by(
            "origin",
            "dest",
            "shift_min",
            flight=FLIGHT_NAME,
            departure=pl.col("scheduled_departure_local").dt.time(),
            new_departure=pl.col("new_departure_local").dt.time(),
        )
        .len("days")
        .sort(-pl.col("shift_min").abs() * pl.col("days"), "departure", "flight", "origin", "dest")
        .head(_LISTED)
    )


def _turn_gains(legs: Legs, ready: np.ndarray) -> pl.DataFrame:
    """What five more minutes would save at each repeating turn of the schedule as it stands."""
    turns = np.flatnonzero(legs.passes_on & legs.is_asked)
    saved = -costs_of_changes(ready, turns, np.full((len(turns), 1), STEP_MIN))[:, 0]
    inbound = legs.rows[legs.inbound[turns]].select(inbound_flight=FLIGHT_NAME, inbound_origin="origin")
    rows = legs.rows[turns].with_columns(*inbound, saved_min=saved, flight=FLIGHT_NAME, airport="origin")
    return (
        rows.group_by("carrier", "inbound_flight", "inbound_origin", "airport", "flight", "dest")
        .agg(
            pl.col("scheduled_ground_min", "needed_ground_min").median(),
            pl.col("saved_min").sum(),
            turns=pl.len(),
            saved_per_turn_min=pl.col("saved_min").mean(),
        )
        .filter(pl.col("saved_min") > 0)
        .sort(-pl.col("saved_min"), "airport", "flight", "inbound_flight")
    )
