"""From series to edges with the DTCN: attention picks candidates, and a permutation t-test checks each."""

from dataclasses import dataclass

import numpy as np

from knockon.ml.network.dtcn import fused
from knockon.ml.network.dtcn.training import train_targets
from knockon.ml.network.dtcn.weights import ATTENTION, FIRST_LAYER, MERGE, Shape, Training
from knockon.ml.network.pcmci_discovery import without_shared_causes
from knockon.ml.network.series import Series, lagged
from knockon.ml.network.settings import DtcnSettings, NetworkSettings
from knockon.ml.network.significance import (
    Discovery,
    first_reason,
    pair_table,
    q_values,
    t_for,
    t_statistic,
    traffic_weights,
    upper_tail,
    without_echoes,
)
from knockon.ml.parallel import in_parallel

TRAIN_SHARE = 0.6
_PUBLISHED_ALPHA = 0.05
_LARGEST_INPUT = 4  # In standard deviations: one wild hour must not swing a prediction.
_CHANNEL_PENALTY, _TAP_PENALTY = 2.5, 0.15


@dataclass(frozen=True)
class Fit:
    """Trained models, with their inputs and targets as series × steps. Inputs end a step before their target."""

    shape: Shape
    weights: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray
    counts: np.ndarray

    def contributions(self, target: int) -> np.ndarray:
        return fused.contributions(self.weights[target], self.inputs, self.shape)

    def predictions(self, target: int, train_steps: int) -> np.ndarray:
        output = self.contributions(target).sum(axis=0)
        misses = (self.targets[target] - output)[:train_steps]
        return output + np.average(misses, weights=self.counts[target, :train_steps] + 1e-9)


def fit(
    values: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    train_steps: int,
    settings: DtcnSettings,
    random: np.random.Generator,
    as_published: bool = False,
) -> Fit:
    """One model for each of the `targets` columns of `values`, which is steps × series and already scaled."""
    shape = Shape(settings.layers, settings.kernel)
    limit = np.inf if as_published else _LARGEST_INPUT
    inputs = np.ascontiguousarray(lagged(values, 1).T.clip(-limit, limit), dtype=np.float32)
    wanted, counts = np.ascontiguousarray(values.T[targets]), np.ascontiguousarray(counts.T[targets])
    size = (len(targets), len(inputs), shape.width)
    if as_published:
        weights = random.normal(0, 0.1, size).astype(np.float32)
        training = Training(settings.epochs or 500, settings.learning_rate or 0.01, np.zeros(shape.width))
    else:
        # A model has more parameters than there are hours. Penalties silence the channels that do not earn their
        # place, and the further back a tap looks, the more it must earn.
        weights = random.normal(0, 0.01, size).astype(np.float32)
        weights[..., MERGE] = 0.02
        penalties = _TAP_PENALTY * (1 + shape.looks_back() / 4) ** 2
        penalties[:FIRST_LAYER] = _CHANNEL_PENALTY
        training = Training(settings.epochs or 60, settings.learning_rate or 0.03, penalties / np.sqrt(train_steps))
    weights[..., ATTENTION] = 1
    seen = np.ascontiguousarray(inputs[:, :train_steps])
    train_targets(weights, seen, wanted[:, :train_steps], counts[:, :train_steps] + 1e-9, shape, training)
    return Fit(shape, weights, inputs, wanted, counts)


def training_steps(series: Series, as_published: bool) -> int:
    return (series.days if as_published else round(series.days * TRAIN_SHARE)) * series.day


def scaled_values(series: Series, settings: NetworkSettings, as_published: bool) -> np.ndarray:
    if as_published:
        values = np.nan_to_num(series.values)
        values = values - values.mean(axis=0)
    else:
        values = without_shared_causes(series, settings.max_lag(series.step_min, series.is_airports))[0]
    return values / np.maximum(values.std(axis=0), 1e-12)


def discover(
    series: Series, settings: NetworkSettings, random: np.random.Generator, as_published: bool
) -> tuple[Discovery, Fit]:
    train_steps = training_steps(series, as_published)
    counts = np.ones_like(series.weights) if as_published else (series.weights > 0).astype(float)
    values = scaled_values(series, settings, as_published)
    model = fit(values, np.arange(series.count), counts, train_steps, settings.dtcn, random, as_published)
    attention = np.abs(model.weights[..., ATTENTION]).T
    threshold = settings.dtcn.attention_threshold
    threshold = (1.3 if as_published else 0.1) if threshold is None else threshold
    effect, cause = np.nonzero(series.tested_pairs().T)
    is_candidate = attention[cause, effect] >= threshold
    # The paper tests on the days that it trained on.
    first_step = 0 if as_published else train_steps
    nudge = random.choice(np.array([-0.1, 0.1], dtype=np.float32), len(series.values))

    def examine(target: int) -> tuple[np.ndarray, ...]:
        causes = cause[is_candidate & (effect == target)]
        return _examine(model, target, causes, first_step, series.day, nudge)

    evidence, strength, lag, slope = (
        np.concatenate(part) for part in zip(*in_parallel(examine, range(series.count)), strict=True)
    )
    days = evidence.shape[1]
    p = upper_tail(t_statistic(evidence), days)
    weights = traffic_weights(series.volume)[cause[is_candidate], effect[is_candidate]]
    weights = np.ones(len(p)) if as_published else weights / max(weights.sum() / max(len(p), 1), 1e-12)
    q = q_values(np.minimum(p / weights, 1), len(p))

    def for_all_pairs(figures: np.ndarray) -> np.ndarray:
        result = np.full(len(cause), np.nan)
        result[is_candidate] = figures
        return result

    stages = {"attention_threshold": ~is_candidate, "permutation_test": for_all_pairs(p) > _PUBLISHED_ALPHA}
    allowed_p = np.full(len(p), _PUBLISHED_ALPHA)
    if not as_published:
        stages |= {
            "false_discovery_rate": for_all_pairs(q) > settings.fdr,
            "negative_effect": for_all_pairs(slope) <= 0,
        }
        allowed_p = settings.fdr * (q <= settings.fdr).mean() * weights if len(q) else allowed_p
    dropped_by = first_reason(**stages)
    if not as_published:
        dropped_by = without_echoes(cause, effect, for_all_pairs(lag), for_all_pairs(strength), dropped_by)
    table = pair_table(cause, effect, *map(for_all_pairs, (lag, strength, p, q)), dropped_by).fill_nan(None)
    is_edge = dropped_by.is_null().to_numpy()[is_candidate]
    table = table.with_columns(table["lag_steps"].cast(int), attention=attention[cause, effect])
    return Discovery(table, evidence[is_edge], t_for(allowed_p[is_edge], days)), model


def _examine(
    model: Fit, target: int, causes: np.ndarray, first_step: int, day: int, nudge: np.ndarray
) -> tuple[np.ndarray, ...]:
    """For each cause: its daily evidence, its strength, and the lag and slope at which the output most depends on it."""
    parts = model.contributions(target)
    counts = model.counts[target, first_step:].reshape(-1, day)
    errors = (model.targets[target] - parts.sum(axis=0))[first_step:].reshape(-1, day)
    errors = errors - (errors * counts).sum() / max(counts.sum(), 1)
    # The output is a sum over channels, so moving a cause by whole days moves its part and no other. Averaged over every
    # such move, a day's squared error rises by this much, apart from terms that cancel over the days.
    own = parts[causes, first_step:].reshape(len(causes), *counts.shape)
    own = own - own.mean(axis=1, keepdims=True)
    wanted = (errors + own) * counts
    evidence = 2 * (wanted * own).sum(axis=2)
    spread = np.sqrt((wanted**2).sum(axis=(1, 2)) * (own**2 * counts).sum(axis=(1, 2)))
    strength = evidence.sum(axis=1) / 2 / np.maximum(spread, 1e-30)

    # Random nudges to a cause show, through their echo in the output, its mean slope at every lag at once.
    echo = fused.contributions(model.weights[target, causes], model.inputs[causes] + nudge, model.shape) - parts[causes]
    slopes = np.fft.irfft(np.fft.rfft(echo, axis=1) * np.fft.rfft(nudge).conj(), len(nudge))[:, : model.shape.reach + 1]
    lag = np.abs(slopes).argmax(axis=1)
    return evidence, strength, lag + 1, slopes[np.arange(len(causes)), lag]
