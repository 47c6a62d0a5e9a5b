"""Maximum likelihood on millions of flights: Newton's method on a sample, then a few passes over all of them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from knockon.ml.copula.model import Flights, Model

_SAMPLE, _CURVATURE_SAMPLE = 24_000, 300_000
_MOST_STEPS = 100
# Twice the log-likelihood left to gain; its root is the distance to the maximum in standard errors.
_TOLERANCE = 0.05
# These indices are exponents. A leap in one for a few flights lands where the likelihood is flat, and never returns.
_LARGEST_BEND = 3
_STARTS = {"departure_scale": 3.0, "arrival_scale": 3.0, "departure": -15.0, "arrival": -5.0, "dependence": 0.7}


@dataclass(frozen=True)
class Fit:
    model: Model
    values: np.ndarray
    log_likelihood: float
    has_converged: bool
    flights: int
    margins: "Fit | None" = None  # The fit whose parameters this one holds fixed.

    @property
    def bic(self) -> float:
        return len(self.values) * np.log(self.flights) - 2 * self.log_likelihood


def fit(model: Model, flights: Flights, start: Fit | None = None, margins: Fit | None = None) -> Fit:
    """`start` lends the parameters that it shares with the model. Those of `margins` are held as they are."""
    values, sample = _starting_values(model, start, margins), flights.sample(_SAMPLE)
    climb = partial(_climb, model, free=_free(model, margins))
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
    values, log_likelihood, has_converged = climb(values, flights, larger, _TOLERANCE, refresh_every=10)
    return Fit(model, values, log_likelihood, has_converged, len(flights), margins)


def standard_errors(fit: Fit, flights: Flights) -> np.ndarray:
    """Robust to any dependence within a cluster. The curvature comes from a large sample, the scores from all flights."""
    sample, free = flights.sample(_CURVATURE_SAMPLE), _free(fit.model, fit.margins)
    bread = _inverse(fit.model.information(fit.values, sample) * len(flights) / len(sample), free)
    scores = fit.model.cluster_scores(fit.values, flights)
    errors = np.sqrt(np.square(scores @ bread).sum(axis=0) * len(scores) / max(len(scores) - 1, 1))
    if fit.margins is not None:
        own = dict(zip(fit.margins.model.parameters, standard_errors(fit.margins, flights), strict=True))
        errors[~free] = [own[parameter] for parameter in fit.model.parameters if parameter in own]
    return errors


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
) -> tuple[np.ndarray, float, bool]:
    """BFGS, restarted now and then from the sample's true curvature."""
    height, gradient = model.evaluate(values, flights)
    age = 0
    for _ in range(_MOST_STEPS):
        if age % refresh_every == 0:
            inverse, age = _inverse(model.information(values, sample) * len(flights) / len(sample), free), 0
        step = inverse @ gradient
        promise = gradient @ step
        if promise < tolerance:
            return values + step, height + promise / 2, True
        step = step / max(model.largest_bend(step, sample) / _LARGEST_BEND, 1)
        for _ in range(25):
            new_height, new_gradient = model.evaluate(values + step, flights)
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
