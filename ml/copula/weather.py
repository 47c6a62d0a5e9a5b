"""Weather's whole effect, as the model gives it and as the loaded flights show it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from knockon.ml.copula.design import columns_of
from knockon.ml.copula.scoring import LATE, Scorer
from knockon.ml.copula.settings import WEATHER

_ENDS = ("origin", "dest")
_EARLIER_DELAYS = {"origin_gate_departure_delay_min", "dest_gate_arrival_delay_min"}
# What counts as bad weather in the effects table.
BAD = {
    "thunderstorm_pct": ("a thunderstorm", lambda value: value >= 50),
    "precipitation_mm": ("rain of 2.5 mm an hour or more", lambda value: value >= 2.5),
    "wind_mph": ("wind of 20 mph or more", lambda value: value >= 20),
    "visibility_mi": ("visibility under 3 mi", lambda value: value < 3),
}


class WeatherModel:
    """A storm brings rain and wind, and has by then delayed the airport's earlier flights. Held fixed, those would make it
    look harmless, so they follow the weather that is set: by least squares within the airports and times of `history`."""

    def __init__(self, scorer: Scorer, history: pl.DataFrame) -> None:
        self._scorer = scorer
        self._columns = [
            set() if "=" in name or name.endswith(" unknown") else set(columns_of([name])) for name in scorer.names
        ]
        movable = _EARLIER_DELAYS.union(*map(_weather_at, _ENDS))
        self._is_movable = np.array([bool(columns) and columns <= movable for columns in self._columns])
        terms = scorer.encoded(history).terms[self._is_movable]
        self._least, self._most = terms.min(axis=1, keepdims=True), terms.max(axis=1, keepdims=True)
        centred = terms.astype(float)
        for keys in (["origin", "departure_period"], ["dest"]) * 2:
            group = history.select(pl.struct(pl.col(keys).cast(pl.String)).rank("dense") - 1).to_series().to_numpy()
            for row in centred:
                row -= (np.bincount(group, row) / np.bincount(group))[group]
        self._gram = centred @ centred.T

    def chances(self, flights: pl.DataFrame, changes: Mapping[str, pl.Expr]) -> dict[str, float]:
        """The flights' mean chances and delays once these columns are changed."""
        before, after = (self._scorer.encoded(rows) for rows in (flights, flights.with_columns(**changes)))
        ends = [end for end in _ENDS if changes.keys() & _weather_at(end)]
        following = _EARLIER_DELAYS.union(*map(_weather_at, ends)) - changes.keys()
        own = [columns for columns, is_movable in zip(self._columns, self._is_movable, strict=True) if is_movable]
        is_set = np.array([bool(columns & changes.keys() - _EARLIER_DELAYS) for columns in own], bool)
        follows = np.array([columns <= following for columns in own], bool)
        rows, terms = np.flatnonzero(self._is_movable), after.terms.copy()
        if is_set.any() and follows.any():
            slopes = np.linalg.lstsq(self._gram[np.ix_(is_set, is_set)], self._gram[np.ix_(is_set, follows)])[0]
            moved = terms[rows[follows]] + slopes.T @ (after.terms - before.terms)[rows[is_set]]
            terms[rows[follows]] = moved.clip(self._least[follows], self._most[follows])
        chances = self._scorer.chances(replace(after, terms=terms))
        return chances.select(*LATE, "^expected_.*$").mean().row(0, named=True)


def _weather_at(end: str) -> set[str]:
    return {f"{end}_{place}{measure}" for place in ("", "cell_") for measure in WEATHER}


def matched_difference(record: pl.DataFrame, is_exposed: pl.Expr, ends: list[str]) -> dict[str, float | None]:
    """How flights in such weather differ from the others at the same airports and time of day.

    `record` has each flight's `origin`, `dest`, `hour`, weather, `is_late` if it arrived, and `is_lost`: cancelled or diverted.
    """
    exposed = pl.col("is_exposed")
    strata = record.with_columns(is_exposed=is_exposed).group_by(*ends, "hour")
    outcomes = {"matched_arrival_late_change": pl.col("is_late"), "matched_cancelled_change": pl.col("is_lost")}
    table = strata.agg(
        **{name: value.filter(exposed).mean() - value.filter(~exposed).mean() for name, value in outcomes.items()},
        **{f"{name} flights": value.filter(exposed).count() for name, value in outcomes.items()},
    )
    weights = {name: pl.col(f"{name} flights") * pl.col(name).is_not_null() for name in outcomes}
    means = table.select(((pl.col(name) * weight).sum() / weight.sum()).alias(name) for name, weight in weights.items())
    return means.fill_nan(None).row(0, named=True)
