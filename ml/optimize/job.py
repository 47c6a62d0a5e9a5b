"""`optimize`: which small schedule moves would cut the next six hours' delay."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from knockon.ml.forecasting.forecaster import DEFAULT
from knockon.ml.optimize.knock_on import knock_on_min
from knockon.ml.optimize.problem import Problem
from knockon.ml.optimize.runway import Runway
from knockon.ml.optimize.settings import OptimizeSettings
from knockon.ml.optimize.swarm import search
from knockon.ml.results import FLIGHT_NAME, JobResult, UnusableInput
from knockon.ml.twin.inputs import HORIZONS
from knockon.ml.twin.job import Twin

SHIFT_MIN = 30
_KINDS = ("departure", "arrival")
_MOST_KNOCK_ON_MIN = 4  # Expected of one move, which seldom saves more than 15.
_LEAST_RESPONSE_MIN = 0.1  # Of taxi-out to ten more departures.
_NAMES = ("flight_id", "flight_date", "carrier", "flight_number", "origin", "dest", "direction", "scheduled_utc")


@dataclass(frozen=True)
class Schedule:
    """`flights` has the rows of marts.planned_flights around the twin's slots, with `slot` and `is_movable`."""

    twin: Twin
    flights: pl.DataFrame
    own_delays_min: np.ndarray  # Recent flights' arrival delay less what they inherited.

    @classmethod
    def of(
        cls, twin: Twin, flights: pl.DataFrame, own_delays_min: np.ndarray, carrier: str | None, pinned: list[str]
    ) -> Schedule:
        start = twin.timeline.times(twin.samples.issue)[0].item()
        name = pl.concat_str("carrier", "flight_number")
        if unknown := set(pinned) - set(flights.select(name).to_series()):
            raise UnusableInput(f"The pinned flight {unknown.pop()} is not in these six hours. Write one as DL1234.")
        is_movable = (
            # An arrival is past moving once it is due to have left, and any flight once it has, or is cancelled.
            (pl.col("scheduled_departure_utc") >= start)
            & (pl.col("status") == "scheduled")
            & pl.col("tail_number").is_not_null()
            & (pl.col("ground_after_min") >= SHIFT_MIN + pl.col("needed_after_min")).fill_null(True)
            & ~name.is_in(pinned).fill_null(False)
            & (pl.lit(True) if carrier is None else pl.col("carrier").eq_missing(carrier))
        )
        minute = (pl.col("scheduled_utc") - start).dt.total_minutes()
        flights = flights.sort("scheduled_utc", "flight_id")
        knock_on = knock_on_min(flights, own_delays_min, SHIFT_MIN, np.random.default_rng(0))
        is_movable &= pl.lit(pl.Series(knock_on <= _MOST_KNOCK_ON_MIN))
        return cls(
            twin, flights.with_columns(minute=minute, slot=minute // SHIFT_MIN, is_movable=is_movable), own_delays_min
        )

    def problem(self, settings: OptimizeSettings, as_published: bool = False) -> Problem:
        inside = self.flights.filter(pl.col("slot").is_between(0, HORIZONS - 1))

        def counts(rows: pl.DataFrame) -> np.ndarray:
            return np.array(
                [np.bincount(rows.filter(direction=kind)["slot"].to_numpy(), minlength=HORIZONS) for kind in _KINDS]
            )

        flights, forecaster, samples = counts(inside), self.twin.forecaster, self.twin.samples
        # Bounds round outward, so that a small slot can change by one, and stop at the most that the twin has seen.
        seen = np.maximum(np.array(self.twin.inputs.most_demand, dtype=int)[:, None], flights)
        most = np.minimum(np.ceil(flights * settings.most_demand_pct / 100).astype(int), seen)
        least = np.floor(flights * settings.least_demand_pct / 100).astype(int)
        measures = [0, 1] if as_published else [2, 1]  # The paper minimises delay at the gate, and moves cost nothing.
        delay = forecaster.predict(samples)[DEFAULT][0][:HORIZONS, measures].T
        slopes = forecaster.slopes(samples)[0][:HORIZONS, measures].transpose(1, 0, 2)
        return Problem(
            flights,
            counts(inside.filter("is_movable")),
            least,
            most,
            delay,
            slopes,
            0 if as_published else settings.move_cost * SHIFT_MIN,
        )

    def moves(self, plan: np.ndarray) -> pl.DataFrame:
        """In each slot, the flights that leave the thickest traffic for the thinnest."""
        minute, is_departure = self.flights["minute"].to_numpy(), (self.flights["direction"] == "departure").to_numpy()

        def crowding(at: np.ndarray) -> np.ndarray:
            # A flight holds up those behind it, so they count most.
            nearness = np.exp(-0.5 * ((minute - at[:, None] - 5) / 12) ** 2)
            return (nearness * (is_departure == is_departure[:, None])).sum(axis=1)

        ranked = self.flights.with_columns(relief=crowding(minute) - crowding(minute + SHIFT_MIN)).filter("is_movable")
        quota = pl.DataFrame(
            {"direction": np.repeat(_KINDS, HORIZONS), "slot": np.tile(range(HORIZONS), 2), "quota": plan.ravel()}
        )
        ranked = ranked.join(quota, ["direction", "slot"], maintain_order="left")
        return ranked.filter(
            pl.col("relief").rank("ordinal", descending=True).over("direction", "slot") <= pl.col("quota")
        )

    def queue_saving_min(self, runway: Runway, moves: pl.DataFrame, seed: int) -> float:
        departures = self.flights.filter(direction="departure")
        before, is_moved = (
            departures["minute"].to_numpy(),
            departures["flight_id"].is_in(moves["flight_id"].to_list()).to_numpy(),
        )
        return runway.waiting_min(before, seed) - runway.waiting_min(before + SHIFT_MIN * is_moved, seed)


def propose(schedule: Schedule, problem: Problem, runway: Runway, settings: OptimizeSettings, seed: int) -> np.ndarray:
    """The twin's best plan or, if the queue model sees no gain in that, the first more cautious one in which it does.

    The queue knows nothing of arrivals, so those go first; then the departures that only just pay.
    """
    departures_only = replace(problem, movable=problem.movable * np.array([[1], [0]]))
    plans = []
    for trial in (
        problem,
        *(replace(departures_only, cost_of_a_move=problem.cost_of_a_move * n) for n in (1, 1.5, 2.5)),
    ):
        *_, plan = search(trial, settings.particles, settings.iterations, seed)
        if schedule.queue_saving_min(runway, schedule.moves(plan), seed) > problem.cost_of_a_move * plan.sum():
            return plan
        plans.append(plan)
    return plans[0]


def optimize(
    schedule: Schedule,
    runways: tuple[Runway, Runway],
    airport: str,
    settings: OptimizeSettings,
    seed: int,
    as_published: bool,
) -> JobResult:
    """The second of the `runways` sees only the final plan, once, with draws of its own."""
    adviser, runway = runways
    problem, result = schedule.problem(settings, as_published), JobResult()
    if not problem.flights.any():
        raise UnusableInput(f"No flight is scheduled at {airport} in these six hours. Load the schedule first.")
    if as_published:
        *_, plan = search(problem, settings.particles, settings.iterations, seed)
    else:
        plan = propose(schedule, problem, adviser, settings, seed)
    moves, nothing = schedule.moves(plan), np.zeros_like(plan)
    before, proposed = problem.delays(np.stack([nothing, plan]))
    saving, queue_saving = (before - proposed).sum(), schedule.queue_saving_min(runway, moves, seed + 1)
    moves = moves.with_columns(
        knock_on_min=knock_on_min(moves, schedule.own_delays_min, SHIFT_MIN, np.random.default_rng(seed + 1))
    )
    knock_on = float(moves["knock_on_min"].sum())
    cost, response = problem.cost_of_a_move * len(moves), 10 * problem.slopes[0, :, 0].mean()
    net_gain = queue_saving - knock_on - cost
    share = net_gain / before.sum() if before.sum() else None
    objections = {
        "no_queue": not runway.is_useful,
        "no_response": response < _LEAST_RESPONSE_MIN,
        "no_gain" if problem.movable.any() else "none_movable": moves.is_empty(),
        "unconfirmed": net_gain <= 0,
    }
    objection = None if as_published else next((reason for reason, applies in objections.items() if applies), None)
    result.measure(
        "twin",
        None,
        "proposed",
        moves=len(moves),
        saving_min=saving,
        net_gain_min=saving - knock_on - cost,
        moved_min=SHIFT_MIN * len(moves),
        knock_on_min=knock_on,
        response_to_10_flights_min=response,
    )
    result.measure(
        "queue",
        None,
        "proposed",
        saving_min=queue_saving,
        net_gain_min=net_gain,
        net_gain_share=share,
        service_min=runway.service_min,
    )
    result.measure("queue", "test", None, mae_min=runway.error_min)
    result.measure("hour_median", "test", None, mae_min=runway.usual_error_min)
    result.find(
        objection or "moves",
        airport=airport,
        moves=len(moves),
        flights=problem.flights.sum(),
        shift_min=SHIFT_MIN,
        delay_min=before.sum(),
        saving_min=saving,
        queue_saving_min=queue_saving,
        moved_min=SHIFT_MIN * len(moves),
        knock_on_min=knock_on,
        cost_min=cost,
        net_gain_min=net_gain,
        net_gain_share=share,
        queue_mae_min=runway.error_min,
        usual_mae_min=runway.usual_error_min,
    )
    if objection:
        plan, moves, proposed = nothing, moves.clear(), before
    else:
        result.find(
            "first_moves", moves.select("origin", "dest", "direction", "knock_on_min", flight=FLIGHT_NAME).head(12)
        )
    after, twin = problem.demand(plan[None])[0], schedule.twin
    slots = {
        "slot_start_utc": twin.timeline.times(twin.samples.slots()[0, :HORIZONS]),
        "delay_before_min": before,
        "delay_after_min": proposed,
    }
    for index, kind in enumerate(_KINDS):
        slots |= {f"{kind}s_before": problem.flights[index], f"{kind}s_after": after[index]}
    result.add("schedule_slots", pl.DataFrame(slots).with_columns(airport=pl.lit(airport)))
    result.add(
        "schedule_moves", moves.select(*_NAMES, "tail_number", "ground_after_min", "knock_on_min", shift_min=SHIFT_MIN)
    )
    return result
