"""Maximum likelihood on millions of flights: Newton's method on a sample, then a few passes over all of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from knockon.ml.copula.model import CONSTANT, MARGINS, Flights, Model

_SAMPLE, _CURVATURE_SAMPLE = 24_000, 150_000
_MOST_STEPS = 100
# Twice the log-likelihood left to gain; its root is the distance to the maximum in standard errors.
_TOLERANCE = 0.05
# These indices are exponents. A leap in one for a few flights lands where the likelihood is flat, and never returns.
_LARGEST_BEND = 3
# How far a term is expected to move an equation, for one standard deviation of its own: in minutes, and in an exponent.
_PRIOR_LOCATION_MIN, _PRIOR_EXPONENT = 10, 0.15
_STARTS = {"departure_scale": 3.0, "arrival_scale": 3.0, "departure": -15.0, "arrival": -5.0, "dependence": 0.7}


@dataclass(frozen=True)
class Fit:
    model: Model
    values: np.ndarray
    log_likelihood: float
    has_converged: bool
    flights: int
    margins: Fit | None = None  # The fit whose parameters this one holds fixed.
    penalties: np.ndarray | float = 0  # The precision of each parameter's prior.

    @property
    def bic(self) -> float:
        return len(self.values) * np.log(self.flights) - 2 * self.log_likelihood


def fit(
    model: Model, flights: Flights, start: Fit | None = None, margins: Fit | None = None, penalty: float = 0
) -> Fit:
    """`start` lends the parameters that it shares with the model. Those of `margins` are held as they are.

    A `penalty` of 1 gives each term a weak normal prior. It keeps a term that few flights have from running away.
    """
    values, sample = _starting_values(model, start, margins), flights.sample(_SAMPLE)
    penalties = penalty * _precisions(model, sample) * _free(model, margins)
    climb = partial(_climb, model, free=_free(model, margins), penalties=penalties)
    # Each pass over millions of flights is dear, so they get a larger sample: a better start and truer curvature.
    larger = flights.sample(len(flights) // 16) if len(flights) > 32 * _SAMPLE else sample
    if start is None or start.model.family != model.family:
        # A rare term can run away in a sample, so this stops early. If one does even so, the sample's curvature is flat
        # in that term, and a larger sample has to give the start.
        warmed, _, has_settled = climb(values, sample, sample.sample(_SAMPLE // 4), tolerance=5, refresh_every=3)
        if has_settled:
            values = warmed
        else:
            sample = larger = flights.sample(_CURVATURE_SAMPLE)
    if larger is not sample:
        values = climb(values, larger, sample, tolerance=5, refresh_every=10)[0]
    values, height, has_converged = climb(values, flights, larger, _TOLERANCE, refresh_every=10)
    return Fit(model, values, height + penalties @ values**2 / 2, has_converged, len(flights), margins, penalties)


def standard_errors(fit: Fit, flights: Flights) -> np.ndarray:
    """Robust to any dependence within a cluster. The curvature comes from a large sample, the scores from all flights."""
    errors = _sandwich(fit, _bread(fit, flights, len(flights)), fit.model.cluster_scores(fit.values, flights)[1])
    if fit.margins is not None:
        own = dict(zip(fit.margins.model.parameters, standard_errors(fit.margins, flights), strict=True))
        errors[~_free(fit.model, fit.margins)] = [own[each] for each in fit.model.parameters if each in own]
    return errors


def refined(fits: list[Fit], sample: Flights, batches: Iterable[Flights]) -> list[tuple[Fit, np.ndarray]]:
    """From fits to a large sample to those of all flights, with their standard errors. A batch holds whole clusters.

    So near the maximum, one step of Newton's method reaches it, and the flights need never be in memory together.
    """
    passes, sizes = [], []
    for batch in batches:
        passes.append([each.model.cluster_scores(each.values, batch) for each in fits])
        sizes.append(np.unique(batch.clusters, return_counts=True)[1])
    counts, found = np.concatenate(sizes), []
    for each, parts in zip(fits, zip(*passes, strict=True), strict=True):
        height, scores = sum(part[0] for part in parts), np.concatenate([part[1] for part in parts])
        bread, gradient = _bread(each, sample, int(counts.sum())), scores.sum(axis=0)
        step = bread @ (gradient - each.penalties * each.values)
        whole = replace(
            each, values=each.values + step, log_likelihood=height + gradient @ step / 2, flights=int(counts.sum())
        )
        found.append((whole, _sandwich(whole, bread, scores - np.outer(counts / counts.sum(), gradient))))
    return found


def _bread(fit: Fit, flights: Flights, count: int) -> np.ndarray:
    sample = flights.sample(_CURVATURE_SAMPLE)
    information = fit.model.information(fit.values, sample) * count / len(sample)
    return _inverse(information + np.eye(len(fit.values)) * fit.penalties, _free(fit.model, fit.margins))


def _sandwich(fit: Fit, bread: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Where the flights say little of a term, its scores are small too, and its prior has to supply the doubt."""
    from_flights = np.square(scores @ bread).sum(axis=0) * len(scores) / max(len(scores) - 1, 1)
    return np.sqrt(from_flights + (np.square(bread) * fit.penalties).sum(axis=1))


def _precisions(model: Model, flights: Flights) -> np.ndarray:
    """A level counts as half a standard deviation however rare it is, so that rare ones are held most."""
    is_level = ((flights.terms == 0) | (flights.terms == 1)).all(axis=1)
    spreads = dict(zip(flights.names, np.where(is_level, 0.5, flights.terms.std(axis=1, dtype=float)), strict=True))
    return np.array(
        [
            (term != CONSTANT and not equation.endswith("_random"))
            * (spreads[term] / (_PRIOR_LOCATION_MIN if equation in MARGINS else _PRIOR_EXPONENT)) ** 2
            for equation, term in (parameter.places[0] for parameter in model.parameters)
        ]
    )


def _free(model: Model, margins: Fit | None) -> np.ndarray:
    return np.array([margins is None or parameter not in margins.model.parameters for parameter in model.parameters])


def _starting_values(model: Model, *lenders: Fit | None) -> np.ndarray:
    known = {
        place: value
        for lender in filter(None, lenders)
        for parameter, value in zip(lender.model.parameters, lender.values, strict=True)
        for place in parameter.places
    }
    values = []
    for parameter in model.parameters:
        equation, term = parameter.places[0]
        # The likelihood is flat in a standard deviation at 0, so none starts there.
        fresh = (
            (3.0 if term == "constant" else 0.5)
            if equation.endswith("_random")
            else _STARTS.get(equation, 0.0) * (term == "constant")
        )
        values.append(known.get((equation, term), fresh))
    return np.array(values)


def _climb(
    model: Model,
    values: np.ndarray,
    flights: Flights,
    sample: Flights,
    tolerance: float,
    refresh_every: int,
    free: np.ndarray,
    penalties: np.ndarray,
) -> tuple[np.ndarray, float, bool]:
    """BFGS, restarted now and then from the sample's true curvature."""

    def evaluate(values: np.ndarray) -> tuple[float, np.ndarray]:
        height, gradient = model.evaluate(values, flights)
        return height - penalties @ values**2 / 2, gradient - penalties * values

    height, gradient = evaluate(values)
    age = 0
    for _ in range(_MOST_STEPS):
        if age % refresh_every == 0:
            information = model.information(values, sample) * len(flights) / len(sample)
            inverse, age = _inverse(information + np.diag(penalties), free), 0
        step = inverse @ gradient
        promise = gradient @ step
        if promise < tolerance:
            return values + step, height + promise / 2, True
        step = step / max(model.largest_bend(step, sample) / _LARGEST_BEND, 1)
        for _ in range(25):
            new_height, new_gradient = evaluate(values + step)
            if new_height > height + 1e-4 * gradient @ step:
                break
            step = step / 3
        else:
            if age == 0:
                break
            age = 0
            continue
        change, age = (gradient - new_gradient) * free, age + 1
        if (bend := change @ step) > 0:
            projection = np.eye(len(values)) - np.outer(step, change) / bend
            inverse = projection @ inverse @ projection.T + np.outer(step, step) / bend
        values, height, gradient = values + step, new_height, new_gradient
    return values, height, False


def _inverse(information: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Zero for held parameters. Away from the maximum the curvature can be flat or of the wrong sign; a step must still climb."""
    own, result = information[np.ix_(free, free)], np.zeros_like(information)
    scale = 1 / np.sqrt(np.maximum(np.abs(own.diagonal()), 1e-9))
    sizes, directions = np.linalg.eigh(own * scale * scale[:, None])
    result[np.ix_(free, free)] = (directions / np.maximum(np.abs(sizes), 1e-9)) @ directions.T * scale * scale[:, None]
    return result
