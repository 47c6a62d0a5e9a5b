"""Series on one regular time axis, and the anomalies that discovery works on."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from scipy.ndimage import uniform_filter1d
from scipy.special import ndtri

from knockon.ml.results import UnusableInput

LEAST_DAYS = 14
LEAST_STEPS = 100
_LEAST_OBSERVED_STEPS = 50
_SEASON_DAYS = 21
_LONGEST_GAP_DAYS = 7
_MOST_CELLS = 200_000_000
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

    @property
    def days(self) -> int:
        return len(self.values) // self.day

    @property
    def count(self) -> int:
        return len(self.names)

    @property
    def volume(self) -> np.ndarray:
        return self.flights.sum(axis=0)

    @property
    def has_days(self) -> bool:
        return self.day > 1 and self.day * (self.step_min or 0) == 1440

    def tested_pairs(self) -> np.ndarray:
        others = ~np.eye(self.count, dtype=bool)
        return others if self.ignored_pairs is None else others & ~self.ignored_pairs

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
        days = int(observed.reshape(-1, self.day).any(axis=1).sum())
        if self.count < 2:
            noun = "airports" if self.is_airports else "series"
            return f"it takes two {noun} with {_LEAST_OBSERVED_STEPS} values that vary, and there are {self.count}"
        if self.has_days and days < LEAST_DAYS:
            return f"it takes {LEAST_DAYS} days, and there are {days}"
        if observed.sum() < LEAST_STEPS:
            return f"it takes {LEAST_STEPS} steps, and there are {observed.sum()}"
        return None

    def shifted(self, days: np.ndarray) -> "Series":
        """Each series moved round by its own number of whole days."""
        rows = (np.arange(len(self.values))[:, None] - days * self.day) % len(self.values)
        columns = np.arange(self.count)
        arrays = ("values", "scores", "anomalies", "weights", "flights", "weather")
        return replace(self, **{n: getattr(self, n)[rows, columns] for n in arrays if getattr(self, n) is not None})


def airport_series(slots: pl.DataFrame, step_min: int, weather: pl.DataFrame | None = None) -> Series:
    """From rows of `name`, `time` (UTC), `local_time`, `value` and `flights`, and of hourly weather by airport."""
    slots = slots.with_columns(
        weight=(pl.col("flights") / (pl.col("flights") + _FLIGHTS_FOR_HALF_WEIGHT)).sqrt(),
        phase=pl.col("local_time").dt.hour(),
    )
    first = slots["time"].min() or datetime(2000, 1, 1)
    assert isinstance(first, datetime)
    start = datetime.combine((first - _DAY_START).date(), datetime.min.time()) + _DAY_START
    slots = slots.with_columns(step=(pl.col("time") - start).dt.total_minutes() // step_min)
    series = _gridded(slots, 1440 // step_min, start, step_min, is_airports=True)
    measures = None if weather is None or weather.is_empty() else _weather(series, weather)
    return replace(series, weather=measures) if measures is not None and measures.any() else series


def general_series(wide: pl.DataFrame, times: pl.Series | None) -> Series:
    """From one column a series. Times, if given, place the rows and reveal a daily cycle."""
    steps, start, step_min, period = pl.Series(np.arange(len(wide))), None, None, 1
    if times is not None and len(times) > 1:
        start = times.sort()[0]
        seconds = (times - start).dt.total_seconds()
        gap = int(seconds.sort().diff().drop_nulls().mode().min())
        if times.n_unique() < len(times):
            raise UnusableInput(f"The time {times.filter(times.is_duplicated())[0]} has more than one row.")
        if gap < 28 * 86400 and (seconds % gap > 0).any():
            raise UnusableInput(
                f"The times are not evenly spaced: most are {timedelta(seconds=gap)} apart, but not all."
            )
        steps, step_min = (seconds // gap, gap / 60) if gap < 28 * 86400 else (times.rank().cast(int) - 1, None)
        period = 86400 // gap if 86400 % gap == 0 and gap >= 300 else 1
    rows = wide.with_columns(steps.alias("\0")).unpivot(index="\0", variable_name="name").rename({"\0": "step"})
    rows = rows.with_columns(weight=1.0, flights=1, phase=pl.col("step") % period)
    # Without days to keep together, blocks are long enough to hold a link's lags and many enough to test.
    day = period if period > 1 else int(np.clip(len(wide) // 40, 1, 24))
    return _gridded(rows, day, start, step_min, is_airports=False)


def _gridded(rows: pl.DataFrame, day: int, start: datetime | None, step_min: float | None, is_airports: bool) -> Series:
    value, alike = pl.col("value"), ("name", "phase")
    offered = rows["name"].n_unique()
    rows = rows.drop_nulls("value").filter(
        pl.len().over("name") >= _LEAST_OBSERVED_STEPS, (value.max() > value.min()).over("name")
    )
    names = sorted(rows["name"].unique())
    day_of, within = np.divmod(rows["step"].to_numpy(), day)
    calendar = np.arange(day_of.max(initial=0) + 2)
    if day > 1 and day * (step_min or 0) == 1440:
        calendar = _without_long_gaps(calendar, day_of)
    steps = (len(calendar) - 1) * day
    if steps * len(names) > _MOST_CELLS:
        raise UnusableInput(
            f"{len(names):,} series over {steps:,} steps is past the limit of {_MOST_CELLS:,} values. "
            "Choose a period with --from and --to."
        )
    ranks = rows.select(((value.rank() - 0.5) / pl.len()).over(alike)).to_series()
    rows = rows.with_columns(score=ndtri(ranks.to_numpy())).with_columns(
        # Ties, such as hours without delay, leave the scores off centre.
        score=(pl.col("score") - pl.col("score").mean().over(alike)) * pl.col("weight"),
        anomaly=value - value.mean().over(alike),
    )
    cells = (
        np.searchsorted(calendar, day_of) * day + within,
        rows["name"].cast(pl.Enum(names)).to_physical().to_numpy(),
    )

    def grid(column: str, empty: float = 0) -> np.ndarray:
        array = np.full((steps, len(names)), empty, dtype=float, order="F")
        array[cells] = rows[column].to_numpy()
        return array

    arrays = grid("value", np.nan), grid("score"), grid("anomaly"), grid("weight"), grid("flights")
    series = Series(names, *arrays, day, start, step_min, is_airports, offered - len(names), calendar)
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
    array = np.zeros((hours, series.count, len(measures)), dtype=np.float32)
    columns = hourly["name"].cast(pl.Enum(series.names)).to_physical().to_numpy()
    array[hourly["hour"].to_numpy(), columns] = hourly.select(measures).to_numpy()
    return np.repeat(array, 60 // int(series.step_min), axis=0)


def lagged(values: np.ndarray, lag: int) -> np.ndarray:
    """The values of `lag` steps before, and 0 where there are none."""
    result = np.zeros_like(values)
    result[lag:] = values[: max(len(values) - lag, 0)]
    return result
