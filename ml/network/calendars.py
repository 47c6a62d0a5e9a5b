"""Places the rows of a table of series in time, and finds the cycle that their times imply."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from knockon.ml.results import UnusableInput

_DAY_S = 86400
_LEAST_CYCLES = 8


@dataclass(frozen=True)
class Axis:
    steps: np.ndarray
    phases: np.ndarray  # Each row's place in the cycle.
    period: int = 1  # The cycle's length in steps.
    start: datetime | None = None  # These two are given if all steps are equally long.
    step_min: float | None = None


def axis_of(times: pl.Series | None, rows: int) -> Axis:
    """Steps within a day have a daily cycle, days a weekly one, and months or quarters a yearly one."""
    if times is None or rows < 2:
        return Axis(np.arange(rows), np.zeros(rows, int))
    clock = (times - (start := times.sort()[0])).dt.total_seconds().to_numpy()
    seconds = clock + _repeated_hours_s(times)
    if (is_repeated := pl.Series(seconds).is_duplicated()).any():
        raise UnusableInput(f"The time {times.filter(is_repeated)[0]} has more than one row.")
    gap = int(pl.Series(seconds).sort().diff().drop_nulls().mode().sort()[0])
    if gap >= 28 * _DAY_S:
        months, length = (12 * times.dt.year() + times.dt.month()).to_numpy(), round(gap / _DAY_S / 30.4)
        steps = (months - months.min()) // length if len(set(months // length)) == rows else seconds.argsort().argsort()
        return _with_cycle(steps, 12 // length if 12 % length == 0 else 1)
    if (seconds % gap > 0).any():
        raise UnusableInput(f"The times are not evenly spaced: most are {timedelta(seconds=gap)} apart, but not all.")
    if gap == _DAY_S and rows > 10 and (times.dt.weekday() <= 5).all():  # Monday follows Friday.
        return _with_cycle(np.busday_count(start.date(), times.dt.date().to_numpy()), 5)
    if gap == _DAY_S:
        return _with_cycle(seconds // gap, 7, start, gap / 60)
    period = _DAY_S // gap if _DAY_S % gap == 0 and gap >= 300 else 1
    return Axis(seconds // gap, clock // gap % period, period, start, gap / 60)


def _with_cycle(steps: np.ndarray, period: int, start: datetime | None = None, step_min: float | None = None) -> Axis:
    period = period if len(steps) >= _LEAST_CYCLES * period else 1
    return Axis(steps, steps % period, period, start, step_min)


def _repeated_hours_s(times: pl.Series) -> np.ndarray:
    """Local times come twice when the clocks go back, early on a Sunday of autumn in either hemisphere."""
    time = pl.col("time")
    step = time.diff().dt.total_minutes()
    is_then = (time.dt.weekday() == 7) & (time.dt.hour() <= 3) & time.dt.month().is_in([3, 4, 9, 10, 11])
    is_rising = times[0] < times[-1]
    goes_back = (step if is_rising else -step).is_between(-59, 0) & is_then & time.is_duplicated()
    hours = times.to_frame("time").select(goes_back.fill_null(False).cum_sum()).to_series().to_numpy().astype(int)
    return 3600 * (hours if is_rising else hours[-1] - hours)
