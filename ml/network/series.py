"""Series on one regular time axis, and the anomalies that discovery works on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import batched
from typing import Any

import numpy as np
import polars as pl
from scipy.ndimage import uniform_filter1d
from scipy.special import ndtri

from knockon.ml.geography import block_time_min, distances_mi
from knockon.ml.network.calendars import axis_of
from knockon.ml.results import UnusableInput

LEAST_DAYS = 14
LEAST_STEPS = 100
_LEAST_OBSERVED_STEPS = 50
_SEASON_DAYS = 21
_LONGEST_GAP_DAYS = 7
_ROWS_THAT_SHOW_A_COPY = 20_000
_MOST_CELLS, _CELLS_AT_ONCE = 200_000_000, 4_000_000
# Only a centre and a width for weighing lags. The learned turn times come from tail numbers, which discovery must not see.
_USUAL_TURN_MIN, _LAG_SPREAD_MIN = 45, 70
_FLIGHTS_FOR_HALF_WEIGHT = 3
# Days are cut at 08:00 UTC, when the fewest US flights leave.
_DAY_START = timedelta(hours=8)


@dataclass(frozen=True)
class Series:
    """Arrays are steps × series. `day` is the block of steps that tests and the placebo keep together."""

    names: list[str]
    values: np.ndarray  # NaN where there is none.
    scores: np.ndarray  # Weighted normal scores among the same series' values at the same time of day; 0 where empty.
    anomalies: np.ndarray  # Values less their mean at that time of day; 0 where empty.
    weights: np.ndarray
    flights: np.ndarray  # 1 for each value of a series that is no airport.
    day: int
    start: datetime | None
    step_min: float | None
    is_airports: bool
    left_out: int  # Series with too few values, or values that never vary.
    calendar: np.ndarray  # For each day, and the one after them, the days since `start`: long gaps are closed up.
    weather: np.ndarray | None = None  # Steps × series × measures, as anomalies.
    ignored_pairs: np.ndarray | None = None  # Cause × effect: pairs that are not to be tested.
    flight_min: np.ndarray | None = None  # Cause × effect: how long a flight would take, from the distance alone.
    copies: dict[str, str] = field(default_factory=dict)  # Series that are left out, each with the one that it repeats.

    @property
    def days(self) -> int:
        return len(self.values) // self.day

    @property
    def observed_days(self) -> int:
        return int(self.weights.any(axis=1).reshape(-1, self.day).any(axis=1).sum())

    @property
    def count(self) -> int:
        return len(self.names)

    @property
    def volume(self) -> np.ndarray:
        return self.flights.sum(axis=0, dtype=float)

    @property
    def has_days(self) -> bool:
        return self.day > 1 and self.day * (self.step_min or 0) == 1440

    def tested_pairs(self) -> np.ndarray:
        others = ~np.eye(self.count, dtype=bool)
        return others if self.ignored_pairs is None else others & ~self.ignored_pairs

    def lag_profiles(self, max_lag: int) -> np.ndarray:
        """Lag × cause × effect, from lag 1: how likely an aircraft is to bring a delay after so long. It flies, and turns."""
        if self.flight_min is None or self.step_min is None:
            return np.ones((max_lag, self.count, self.count), np.float32)
        lags_min = self.step_min * np.arange(1, max_lag + 1)[:, None, None]
        misfit = (lags_min - np.nan_to_num(self.flight_min, nan=90) - _USUAL_TURN_MIN) / _LAG_SPREAD_MIN
        return np.exp(-0.5 * (misfit**2 - (misfit**2).min(axis=0))).astype(np.float32)

    def time_of(self, step: pl.Expr) -> pl.Expr:
        if self.start is None or self.step_min is None:
            return pl.lit(None, pl.Datetime)
        step = (step // self.day).replace_strict(
            dict(enumerate(self.calendar.tolist())), return_dtype=pl.Int64
        ) * self.day + step % self.day
        return self.start + pl.duration(seconds=step * round(self.step_min * 60))

    def shortfall(self) -> str | None:
        """Why a network from this data would be noise, if it would."""
        observed = self.weights.any(axis=1)
        days = self.observed_days
        if self.count < 2:
            noun = "airports" if self.is_airports else "series"
            return f"it takes two {noun} with {_LEAST_OBSERVED_STEPS} values that vary, and there are {self.count}"
        if self.has_days and days < LEAST_DAYS:
            return f"it takes {LEAST_DAYS} days, and there are {days}"
        if observed.sum() < LEAST_STEPS:
            return f"it takes {LEAST_STEPS} steps, and there are {observed.sum()}"
        return None

    def shifted(self, days: np.ndarray) -> Series:
        """Each series moved round by its own number of whole days."""

        def moved(array: np.ndarray) -> np.ndarray:
            result = np.empty_like(array)
            for column, by in enumerate(days):
                result[:, column] = np.roll(array[:, column], by * self.day, axis=0)
            return result

        arrays = ("values", "scores", "anomalies", "weights", "flights", "weather")
        changes: dict[str, Any] = {name: moved(array) for name in arrays if (array := getattr(self, name)) is not None}
        return replace(self, **changes)


def airport_series(
    slots: pl.DataFrame, step_min: int, weather: pl.DataFrame | None = None, places: pl.DataFrame | None = None
) -> Series:
    """From rows of `name`, `time` (UTC), `local_time`, `value` and `flights`, of hourly weather by airport, and of its place."""
    first = slots["time"].min() or datetime(2000, 1, 1)
    assert isinstance(first, datetime)
    start = datetime.combine((first - _DAY_START).date(), datetime.min.time()) + _DAY_START
    slots = slots.select(
        "name",
        "value",
        "flights",
        weight=(pl.col("flights") / (pl.col("flights") + _FLIGHTS_FOR_HALF_WEIGHT)).sqrt(),
        phase=pl.col("local_time").dt.hour(),
        step=((pl.col("time") - start).dt.total_minutes() // step_min).cast(pl.Int32),
    )
    series = _gridded(slots, 1440 // step_min, start, step_min, is_airports=True)
    if places is not None:
        places = pl.DataFrame({"airport": series.names}, {"airport": pl.String}).join(
            places, "airport", "left", maintain_order="left"
        )
        distances = distances_mi(places["latitude"].to_numpy(), places["longitude"].to_numpy())
        series = replace(series, flight_min=block_time_min(distances))
    measures = None if weather is None or weather.is_empty() else _weather(series, weather)
    return replace(series, weather=measures) if measures is not None and measures.any() else series


def general_series(wide: pl.DataFrame, times: pl.Series | None) -> Series:
    """From one column a series. Times, if given, place the rows and reveal a cycle."""
    axis, copies = axis_of(times, len(wide)), _copies(wide)
    rows = pl.concat(
        pl.DataFrame({"value": column.cast(pl.Float64), "step": axis.steps, "phase": axis.phases}).with_columns(
            name=pl.lit(column.name), weight=1.0, flights=1
        )
        for column in wide
        if column.name not in copies
    )
    # Without days to keep together, blocks are long enough to hold a link's lags and many enough to test. They hold whole
    # cycles, so that the placebo moves no Sunday to a Monday.
    is_daily = axis.period > 1 and axis.period * (axis.step_min or 0) == 1440
    day = axis.period * (1 if is_daily else max(min(len(wide) // 40, 24) // axis.period, 1))
    return replace(_gridded(rows, day, axis.start, axis.step_min, is_airports=False), copies=copies)


def _copies(wide: pl.DataFrame) -> dict[str, str]:
    """The columns that repeat an earlier one, in whatever unit. Nothing could tell which of the two is a cause."""
    values = np.ma.masked_invalid(wide.gather_every(len(wide) // _ROWS_THAT_SHOW_A_COPY + 1).to_numpy().astype(float))
    centred = (values - values.mean(axis=0)).filled(0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-12)
    is_copy = np.tril(np.abs(centred.T @ centred) > 1 - 1e-5, -1)
    return {
        wide.columns[column]: wide.columns[is_copy[column].argmax()] for column in np.flatnonzero(is_copy.any(axis=1))
    }


def _gridded(rows: pl.DataFrame, day: int, start: datetime | None, step_min: float | None, is_airports: bool) -> Series:
    value, alike = pl.col("value"), ("name", "phase")
    offered = rows.group_by("name").agg(is_used=(value.count() >= _LEAST_OBSERVED_STEPS) & (value.max() > value.min()))
    names = sorted(offered.filter("is_used")["name"])

    def of(chosen: Sequence[str]) -> pl.LazyFrame:
        return rows.lazy().filter(value.is_not_null(), pl.col("name").is_in(chosen))

    observed_days = of(names).select((pl.col("step") // day).unique()).collect().to_series().to_numpy()
    calendar = np.arange(observed_days.max(initial=0) + 2)
    if day > 1 and day * (step_min or 0) == 1440:
        calendar = _without_long_gaps(calendar, observed_days)
    steps = (len(calendar) - 1) * day
    if steps * len(names) > _MOST_CELLS:
        raise UnusableInput(
            f"{len(names):,} series over {steps:,} steps is past the limit of {_MOST_CELLS:,} values. "
            "Choose a period with --from and --to."
        )
    kinds = {"value": float, "score": float, "anomaly": np.float32, "weight": float, "flights": np.float32}
    grids = {column: np.zeros((steps, len(names)), kind, order="F") for column, kind in kinds.items()}
    grids["value"][:] = np.nan
    for chosen in batched(names, max(_CELLS_AT_ONCE // max(steps, 1), 1), strict=False):
        part = of(chosen).collect()
        ranks = part.select(((value.rank() - 0.5) / pl.len()).over(alike)).to_series()
        part = part.with_columns(score=ndtri(ranks.to_numpy())).with_columns(
            # Ties, such as hours without delay, leave the scores off centre.
            score=(pl.col("score") - pl.col("score").mean().over(alike)) * pl.col("weight"),
            anomaly=value - value.mean().over(alike),
        )
        day_of, within = np.divmod(part["step"].to_numpy(), day)
        places = np.searchsorted(calendar, day_of) * day + within
        columns = part["name"].cast(pl.Enum(names)).to_physical().to_numpy()
        for column, grid in grids.items():
            grid[places, columns] = part[column].to_numpy()
    arrays = grids["value"], grids["score"], grids["anomaly"], grids["weight"], grids["flights"]
    series = Series(names, *arrays, day, start, step_min, is_airports, len(offered) - len(names), calendar)
    return _without_seasons(series) if is_airports else series


def _without_long_gaps(calendar: np.ndarray, observed_days: np.ndarray) -> np.ndarray:
    """Years between two loaded periods would cost time, and the placebo would move series into them and find nothing.

    The first days of a gap stay, so that no lag reaches across it.
    """
    is_observed = np.bincount(observed_days, minlength=len(calendar)) > 0
    last_observed = np.maximum.accumulate(np.where(is_observed, calendar, 0))
    return calendar[calendar - last_observed <= _LONGEST_GAP_DAYS]


def _without_seasons(series: Series) -> Series:
    """Take out each slot's level over the weeks around it. A slot that stays bad for a season makes days alike, and
    the tests count them as independent."""

    def around(array: np.ndarray) -> np.ndarray:
        by_day = array.T.reshape(series.count, series.days, series.day)
        return uniform_filter1d(by_day, _SEASON_DAYS, axis=1, mode="constant").reshape(series.count, -1).T

    def deviations(weighted: np.ndarray) -> np.ndarray:
        return weighted - series.weights * around(weighted * series.weights) / np.maximum(
            around(series.weights**2), 1e-9
        )

    return replace(series, scores=deviations(series.scores)) if series.count else series


def _weather(series: Series, hourly: pl.DataFrame) -> np.ndarray:
    assert series.start and series.step_min
    measures = [name for name in hourly.columns if name not in ("name", "time")]
    hours = int(len(series.values) * series.step_min // 60)
    position = {int(day): index for index, day in enumerate(series.calendar)}
    hourly = (
        hourly.with_columns(hour=(pl.col("time") - series.start).dt.total_hours())
        .with_columns(hour=(pl.col("hour") // 24).replace_strict(position, default=None) * 24 + pl.col("hour") % 24)
        .filter(pl.col("name").is_in(series.names), pl.col("hour").is_between(0, hours - 1))
        .with_columns((pl.col(measures) - pl.col(measures).mean().over("name", pl.col("hour") % 24)).fill_null(0))
    )
    array = np.zeros((series.count, len(measures), hours), dtype=np.float32)  # Each is read along its hours.
    columns = hourly["name"].cast(pl.Enum(series.names)).to_physical().to_numpy()
    array[columns, :, hourly["hour"].to_numpy()] = hourly.select(measures).to_numpy()
    return np.repeat(array, 60 // int(series.step_min), axis=2).transpose(2, 0, 1)


def lagged(values: np.ndarray, lag: int) -> np.ndarray:
    """The values of `lag` steps before, and 0 where there are none."""
    result = np.zeros_like(values)
    result[lag:] = values[: max(len(values) - lag, 0)]
    return result
