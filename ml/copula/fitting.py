"""Maximum likelihood on millions of flights: Newton's method on a sample, then a few passes over all of them."""

from dataclasses import dataclass

import numpy as np

from knockon.ml.copula.model import Flights, Model

_SAMPLE, _CURVATURE_SAMPLE = 24_000, 300_000
_MOST_STEPS = 60
# Twice the log-likelihood left to gain; its root is the distance to the maximum in standard errors.
_TOLERANCE = 0.05
_STARTS = {"departure_scale": 3.0, "arrival_scale": 3.0, "departure": -15.0, "arrival": -5.0, "dependence": 0.7}


@dataclass(frozen=True)
class Fit:
    model: Model
    values: np.ndarray
    log_likelihood: float
    has_converged: bool
    flights: int

    @property
    def bic(self) -> float:
        return len(self.values) * np.log(self.flights) - 2 * self.log_likelihood


def fit(model: Model, flights: Flights, start: Fit | None = None) -> Fit:
    """`start` lends the parameters that it shares with the model."""
    values, sample = _starting_values(model, start), flights.sample(_SAMPLE)
    # Each pass over millions of flights is dear, so they get a larger sample: a better start and truer curvature.
    larger = flights.sample(len(flights) // 16) if len(flights) > 32 * _SAMPLE else sample
    if start is None or start.model.family != model.family:
        # A rare term can run away in a sample, so this stops early.
        values = _climb(model, values, sample, sample.sample(_SAMPLE // 4), tolerance=5, refresh_every=3)[0]
        if larger is not sample:
            values = _climb(model, values, larger, sample, tolerance=5, refresh_every=10)[0]
    values, log_likelihood, has_converged = _climb(model, values, flights, larger, _TOLERANCE, refresh_every=10)
    return Fit(model, values, log_likelihood, has_converged, len(flights))


def standard_errors(fit: Fit, flights: Flights) -> np.ndarray:
    """Robust to any dependence within a cluster. The curvature comes from a large sample, the scores from all flights."""
    sample = flights.sample(_CURVATURE_SAMPLE)
    bread = _inverse(fit.model.information(fit.values, sample) * len(flights) / len(sample))
    scores = fit.model.cluster_scores(fit.values, flights)
    return np.sqrt(np.square(scores @ bread).sum(axis=0) * len(scores) / max(len(scores) - 1, 1))


def _starting_values(model: Model, start: Fit | None) -> np.ndarray:
    known = (
        {}
        if start is None
        else {p: v for parameter, v in zip(start.model.parameters, start.values, strict=True) for p in parameter.places}
    )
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
    model: Model, values: np.ndarray, flights: Flights, sample: Flights, tolerance: float, refresh_every: int
) -> tuple[np.ndarray, float, bool]:
    """BFGS, restarted now and then from the sample's true curvature."""
    height, gradient = model.evaluate(values, flights)
    for count in range(_MOST_STEPS):
        if count % refresh_every == 0:
            inverse = _inverse(model.information(values, sample) * len(flights) / len(sample))
        step = inverse @ gradient
        promise = gradient @ step
        if promise < tolerance:
            return values + step, height + promise / 2, True
        for _ in range(25):
            new_height, new_gradient = model.evaluate(values + step, flights)
            if new_height > height + 1e-4 * gradient @ step:
                break
            step = step / 3
        else:
            break
        change = gradient - new_gradient
        if (bend := change @ step) > 0:
            projection = np.eye(len(values)) - np.outer(step, change) / bend
            inverse = projection @ inverse @ projection.T + np.outer(step, step) / bend
        values, height, gradient = values + step, new_height, new_gradient
    return values, height, False


def _inverse(information: np.ndarray) -> np.ndarray:
    """Away from the maximum the curvature can be flat or of the wrong sign; a step must still climb."""
    scale = 1 / np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-9))
    sizes, directions = np.linalg.eigh(information * scale * scale[:, None])
    return (directions / np.maximum(np.abs(sizes), 1e-9)) @ directions.T * scale * scale[:, None]
