"""A model: which parameter multiplies which term in which index, and sums of its likelihood over flights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtri
from scipy.stats import qmc

from knockon.ml.copula.families import FAMILIES, INDEPENDENT
from knockon.ml.copula.likelihood import MARGIN_INDICES, WIDTH, Likelihood
from knockon.ml.parallel import in_parallel

MARGINS = ("departure", "arrival")
CONSTANT = "constant"
# Each margin's equations, with the term that stands for a network's answer to it.
LEARNED = {
    equation: f"learned_{equation}"
    for equation in (f"{margin}_{index}".removesuffix("_location") for margin in MARGINS for index in MARGIN_INDICES)
}
_CHUNK = 12_000


@dataclass(frozen=True)
class Flights:
    """`terms` is terms × flights, in the order of `names`. Flights of one cluster are next to each other."""

    names: list[str]
    terms: np.ndarray
    bins: np.ndarray
    clusters: np.ndarray

    def __len__(self) -> int:
        return len(self.clusters)

    def take(self, rows: slice | np.ndarray) -> Flights:
        return Flights(self.names, self.terms[:, rows], self.bins[:, rows], self.clusters[rows])

    def sample(self, size: int) -> Flights:
        """Evenly spaced flights, so that every day and airport has its share."""
        return self if len(self) <= size else self.take(np.linspace(0, len(self) - 1, size).astype(int))


@dataclass(frozen=True)
class Parameter:
    """One coefficient. It has several (equation, term) places if both margins share it."""

    places: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Model:
    """Equations are `departure`, `departure_scale`, `departure_shift_10` and so on, `dependence`, and `departure_random`,
    `arrival_random` or `both_random` for the standard deviation of a coefficient."""

    family: str
    parameters: tuple[Parameter, ...]
    margins: int = 2
    draws: int = 32

    @cached_property
    def _equations(self) -> list[tuple[str, str | None]]:
        """What each index is: an equation, and for a random one its term."""
        fixed = list(LEARNED)[: WIDTH * self.margins]
        fixed += [] if self.family == INDEPENDENT else ["dependence"]
        random = [place for p in self.parameters for place in p.places if place[0].endswith("_random")]
        return [*((name, None) for name in fixed), *random]

    @cached_property
    def likelihood(self) -> Likelihood:
        moved = {"departure_random": (0,), "arrival_random": (1,), "both_random": (0, 1)}
        return Likelihood(self.family, self.margins, tuple(moved[name] for name, term in self._equations if term))

    def _entries(self, names: list[str]) -> tuple[np.ndarray, ...]:
        """For each place: its index, its row of the terms, and its parameter."""
        entries = [
            (
                self._equations.index((equation, term if equation.endswith("_random") else None)),
                names.index(term),
                number,
            )
            for number, parameter in enumerate(self.parameters)
            for equation, term in parameter.places
        ]
        return tuple(np.array(entries).T)

    def _weights(self, values: np.ndarray, names: list[str]) -> np.ndarray:
        index, row, parameter = self._entries(names)
        weights = np.zeros((len(self._equations), len(names)))
        weights[index, row] = values[parameter]
        return weights

    def largest_bend(self, step: np.ndarray, flights: Flights) -> float:
        """The most that a step moves any flight's log scale, threshold shifts or dependence."""
        is_bent = [name not in MARGINS and term is None for name, term in self._equations]
        return float(np.abs(self._weights(step, flights.names)[is_bent].astype(np.float32) @ flights.terms).max())

    def _chunks(self, values: np.ndarray, flights: Flights, work: Callable[..., Any]) -> list[Any]:
        """`work(rows, terms, indices, bins, draws)` on pieces that stay in the cache."""
        weights = self._weights(values, flights.names)
        size = min(_CHUNK, max(len(flights) // 2 + 1, 2000))

        def run(rows: slice) -> Any:
            terms = flights.terms[:, rows].astype(float)
            return work(rows, terms, weights @ terms, flights.bins[:, rows], self._draws(rows.start, terms.shape[1]))

        return in_parallel(run, [slice(start, start + size) for start in range(0, len(flights), size)])

    def _draws(self, first: int, count: int) -> np.ndarray | None:
        """Halton points, moved round by another amount for each flight so that their errors average out."""
        if not (dimensions := len(self.likelihood.random_margins)):
            return None
        points = qmc.Halton(dimensions, scramble=False).random(self.draws)
        moves = np.random.default_rng(first).random((dimensions, count))
        return ndtri(np.clip((points[:, :, None] + moves) % 1, 1e-9, 1))

    def evaluate(self, values: np.ndarray, flights: Flights) -> tuple[float, np.ndarray]:
        """The log-likelihood and its gradient."""

        def work(rows: slice, terms: np.ndarray, *arguments: Any) -> tuple[float, np.ndarray]:
            logs, slopes = self.likelihood.log_chance(*arguments)
            return logs.sum(), slopes @ terms.T

        parts = self._chunks(values, flights, work)
        index, row, parameter = self._entries(flights.names)
        slopes = np.sum([part[1] for part in parts], axis=0)
        return sum(part[0] for part in parts), np.bincount(parameter, slopes[index, row])

    def information(self, values: np.ndarray, flights: Flights) -> np.ndarray:
        """Minus the Hessian. Each flight's curvature is differenced in its few indices, not in the many parameters."""
        index, row, parameter = self._entries(flights.names)
        groups = [np.flatnonzero(index == number) for number in range(len(self._equations))]

        def work(rows: slice, terms: np.ndarray, indices: np.ndarray, *rest: Any) -> np.ndarray:
            slopes, result = self.likelihood.log_chance(indices, *rest)[1], np.zeros((len(index), len(index)))
            designs = [terms[row[group]] for group in groups]
            for a, (name, term) in enumerate(self._equations):
                step = 1e-4 if term or name in MARGINS else 1e-5
                moved = indices.copy()
                moved[a] += step
                curvature = (slopes - self.likelihood.log_chance(moved, *rest)[1]) / step
                for b in range(a + 1):
                    block = (designs[a] * curvature[b]) @ designs[b].T
                    result[np.ix_(groups[a], groups[b])], result[np.ix_(groups[b], groups[a])] = block, block.T
            return result

        to_parameters = np.eye(len(values))[parameter]
        return to_parameters.T @ sum(self._chunks(values, flights, work)) @ to_parameters

    def cluster_scores(self, values: np.ndarray, flights: Flights) -> tuple[float, np.ndarray]:
        """The log-likelihood, and clusters × parameters of each cluster's part of its gradient."""
        index, row, parameter = self._entries(flights.names)

        def work(rows: slice, terms: np.ndarray, *arguments: Any) -> tuple[np.ndarray, ...]:
            (logs, slopes), clusters = self.likelihood.log_chance(*arguments), flights.clusters[rows]
            starts = np.flatnonzero(np.diff(clusters, prepend=-1))
            if len(starts) > len(clusters) / 100:
                sums = np.add.reduceat(slopes[index] * terms[row], starts, axis=1).T
            else:  # For a few large clusters, a product of matrices is several times quicker.
                parts = (slice(*ends) for ends in pairwise([*starts, None]))
                sums = np.array([(slopes[:, part] @ terms[:, part].T)[index, row] for part in parts])
            return logs.sum(keepdims=True), clusters[starts], sums

        logs, clusters, sums = (np.concatenate(part) for part in zip(*self._chunks(values, flights, work), strict=True))
        scores = np.add.reduceat(sums, np.flatnonzero(np.diff(clusters, prepend=-1))) @ np.eye(len(values))[parameter]
        return logs.sum(), scores

    def cells(self, values: np.ndarray, flights: Flights, below: np.ndarray | None = None) -> np.ndarray:
        """Departure bins × arrival bins × flights. `below`, as `Likelihood.joined` takes it, stands for the margins."""

        def work(rows: slice, terms: np.ndarray, indices: np.ndarray, bins: np.ndarray, draws: Any) -> np.ndarray:
            if below is None:
                return self.likelihood.cells(indices, draws)
            return self.likelihood.joined(indices, below[..., rows])

        return np.concatenate(self._chunks(values, flights, work), axis=2)

    def tau(self, values: np.ndarray, flights: Flights) -> np.ndarray:
        """Each flight's Kendall's tau."""
        if self.family == INDEPENDENT:
            return np.zeros(len(flights))
        family = FAMILIES[self.family]
        return np.concatenate(
            self._chunks(values, flights, lambda _, __, indices, *___: family.tau(family.link(indices[2 * WIDTH])[0]))
        )
