"""Forecasting problems as arrays: what was known at each time of issue, and what followed."""

from dataclasses import dataclass, fields, replace
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

from knockon.ml.results import UnusableInput
from knockon.ml.splits import first_day_after

LEAST_DAYS = 14


@dataclass(frozen=True)
class Timeline:
    """Places rows with `slot_start_utc` on a regular grid of steps."""

    start: datetime
    steps: int
    step_min: int

    @classmethod
    def covering(cls, times: pl.Series, step_min: int) -> Timeline:
        first, last = times.sort()[0], times.sort()[-1]
        return cls(first, (last - first) // timedelta(minutes=step_min) + 1, step_min)

    def step_of(self, time: datetime) -> int:
        return (time - self.start) // timedelta(minutes=self.step_min)

    def issue_at(self, time: datetime) -> int:
        """The step from whose start a forecast that is asked for at this time is made."""
        if not 0 <= (step := self.step_of(time)) <= self.steps + 1440 // self.step_min:
            raise UnusableInput("Nothing is loaded around that time.")
        return step

    def times(self, steps: np.ndarray) -> np.ndarray:
        return np.datetime64(self.start, "us") + steps * np.timedelta64(self.step_min, "m")

    def day_before(self, step: int) -> date:
        """The day that ends as this step starts a local one, in any zone."""
        return (self.start + timedelta(minutes=int(step) * self.step_min, hours=-12)).date()

    def grid(self, rows: pl.DataFrame, columns: list[str], members: np.ndarray | None = None) -> np.ndarray:
        """Steps × members × columns, with NaN where there is no row. It runs two days past the end."""
        members = np.zeros(len(rows), dtype=int) if members is None else members
        steps = ((rows["slot_start_utc"] - self.start).dt.total_minutes() // self.step_min).to_numpy()
        is_inside = (steps >= 0) & (steps < self.steps)
        array = np.full(
            (self.steps + 2880 // self.step_min, members.max(initial=0) + 1, len(columns)), np.nan, np.float32
        )
        array[steps[is_inside], members[is_inside]] = rows.select(columns).cast(pl.Float32).to_numpy()[is_inside]
        return array


@dataclass(frozen=True)
class Samples:
    """One sample for each time of issue and member, such as a stand group. NaN is unknown."""

    issue: np.ndarray  # The step at whose start the forecast is made.
    member: np.ndarray
    past: np.ndarray  # Samples × earlier steps × inputs.
    ahead: np.ndarray  # Samples × horizons × inputs that are known in advance.
    demand: np.ndarray  # Samples × horizons × counts of flights, to which delay responds in proportion and never falls.
    usual: np.ndarray  # Samples × horizons × measures: the median at that time of day.
    last: np.ndarray  # Samples × measures: the newest value known.
    target: np.ndarray  # Samples × horizons × measures.

    def __len__(self) -> int:
        return len(self.issue)

    def take(self, rows: np.ndarray) -> Samples:
        return Samples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def slots(self) -> np.ndarray:
        return self.issue[:, None] + np.arange(self.target.shape[1])

    def target_before(self, end: float) -> np.ndarray:
        return np.where(self.slots()[..., None] < end, self.target, np.nan)

    def between(self, first: int, end: float) -> Samples:
        """Those issued from `first` on, with their targets before `end`."""
        part = replace(self, target=self.target_before(end))
        return part.take((self.issue >= first) & ~np.isnan(part.target).all(axis=(1, 2)))


def windows(grid: np.ndarray, issue: np.ndarray, member: np.ndarray, offsets: range) -> np.ndarray:
    """Samples × offsets × columns of a grid. Steps before the first wrap round to its empty end."""
    return grid[issue[:, None] + np.array(offsets), np.minimum(member, grid.shape[1] - 1)[:, None]]


def split_steps(rows: pl.DataFrame, timeline: Timeline) -> tuple[int, int]:
    """Where the validation and test days start: 60% of the days with a target train, and 10% validate."""
    days = rows["slot_start_local"].dt.date()
    if days.n_unique() < LEAST_DAYS:
        raise UnusableInput(f"It takes {LEAST_DAYS} days with measured times, and there are {days.n_unique()}.")
    starts = [rows.filter(days >= first_day_after(days, share))["slot_start_utc"].sort()[0] for share in (0.6, 0.7)]
    return timeline.step_of(starts[0]), timeline.step_of(starts[1])


def clock_inputs(local: pl.Expr) -> dict[str, pl.Expr]:
    turn = (local.dt.hour() + local.dt.minute() / 60) * (2 * np.pi / 24)
    waves = {f"clock_{name}_{n}": getattr(turn * n, name)() for name in ("sin", "cos") for n in (1, 2, 4)}
    return waves | {f"is_day_{day}": local.dt.weekday() == day for day in (1, 5, 6, 7)}
