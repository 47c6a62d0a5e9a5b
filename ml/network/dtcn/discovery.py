"""From series to edges with the DTCN: attention picks candidates, and a permutation t-test checks each."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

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
    is_too_weak,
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
_SHARES = (0.25, TRAIN_SHARE)  # Of the days, that the models learn from in turn.
_CHANNELS = 16
_TEST_LOSS = 1.5  # How many times larger PCMCI's t statistic is for the same link, which the floor on a link is set by.
_PUBLISHED_ALPHA = 0.05
_LARGEST_INPUT = 4  # In standard deviations: one wild hour must not swing a prediction.
_PENALTIES, _PENALTIES_WITH_PROFILES = (2.5, 0.15), (1.0, 10.0)  # On a channel, and on a tap.


@dataclass(frozen=True)
class Fit:
    """Trained models, with their inputs and targets as series × steps. Inputs end a step before their target."""

    shape: Shape
    weights: np.ndarray
    inputs: np.ndarray
    targets: np.ndarray
    counts: np.ndarray
    channels: np.ndarray  # Targets × the series that each model reads.

    def contributions(self, target: int) -> np.ndarray:
        return fused.contributions(self.weights[target], self.inputs[self.channels[target]], self.shape)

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
    channels: np.ndarray | None = None,
    profiles: np.ndarray | None = None,
) -> Fit:
    """One model for each of the `targets` columns of `values`, which is steps × series and already scaled.

    Without `channels`, each reads every series. `profiles`, as Series.lag_profiles gives them, are where the filters start.
    """
    channels = np.tile(np.arange(values.shape[1]), (len(targets), 1)) if channels is None else channels
    shape = Shape(settings.layers, settings.kernel)
    limit = np.inf if as_published else _LARGEST_INPUT
    inputs = np.ascontiguousarray(lagged(values, 1).T.clip(-limit, limit), dtype=np.float32)
    wanted, counts = np.ascontiguousarray(values.T[targets]), np.ascontiguousarray(counts.T[targets])
    size = (*channels.shape, shape.width)
    if as_published:
        weights = random.normal(0, 0.1, size).astype(np.float32)
        training = Training(settings.epochs or 500, settings.learning_rate or 0.01, np.zeros(shape.width))
    else:
        # A model has more parameters than there are hours. Penalties silence the channels that do not earn their
        # place, and the further back a tap looks, the more it must earn.
        weights = random.normal(0, 0.01, size).astype(np.float32)
        weights[..., MERGE] = 0.02
        channel_penalty, tap_penalty = _PENALTIES if profiles is None else _PENALTIES_WITH_PROFILES
        penalties = tap_penalty * (1 + shape.looks_back() / 4) ** 2
        penalties[:FIRST_LAYER] = channel_penalty
        if profiles is not None:
            taps = np.moveaxis(profiles[: shape.kernel, channels, targets[:, None]], 0, -1)
            taps = (
                taps / np.linalg.norm(taps, axis=-1, keepdims=True).clip(1e-6) - np.eye(shape.kernel)[0]
            )  # Less the residual path.
            weights[..., FIRST_LAYER : FIRST_LAYER + shape.kernel] += taps * (channels != targets[:, None])[..., None]
        training = Training(settings.epochs or 60, settings.learning_rate or 0.03, penalties / np.sqrt(train_steps))
    weights[..., ATTENTION] = 1
    seen = np.ascontiguousarray(inputs[:, :train_steps])
    train_targets(weights, seen, channels, wanted[:, :train_steps], counts[:, :train_steps] + 1e-9, shape, training)
    return Fit(shape, weights, inputs, wanted, counts, channels)


def training_steps(series: Series, as_published: bool) -> int:
    return (series.days if as_published else round(series.days * TRAIN_SHARE)) * series.day


def scaled_values(series: Series, settings: NetworkSettings, as_published: bool) -> np.ndarray:
    if as_published:
        values = np.nan_to_num(series.values)
        values = values - values.mean(axis=0)
    else:
        values = without_shared_causes(series, settings.max_lag(series.step_min, series.is_airports))[0]
    return values / np.maximum(values.std(axis=0), 1e-12)


@dataclass(frozen=True)
class _Evidence:
    """Arrays are cause × effect, from the last model that attended to the pair. `daily` has each tested day's evidence."""

    attention: np.ndarray
    daily: dict[tuple[int, int], np.ndarray]
    strength: np.ndarray
    lag: np.ndarray
    slope: np.ndarray
    model: Fit  # The last, which learned from the first TRAIN_SHARE of the days, or as published from all.


def discover(
    series: Series, settings: NetworkSettings, random: np.random.Generator, as_published: bool
) -> tuple[Discovery, Fit]:
    found = _gather(series, settings, random, as_published)
    effect, cause = np.nonzero(series.tested_pairs().T)
    pairs = list(zip(cause.tolist(), effect.tolist(), strict=True))
    is_candidate = np.array([pair in found.daily for pair in pairs], bool)
    days = series.days - (0 if as_published else round(series.days * _SHARES[0]))
    evidence = np.array([found.daily[pair] for pair in pairs if pair in found.daily]).reshape(-1, days)
    p = upper_tail(t := t_statistic(evidence), days)
    # The screen has favoured busy pairs already.
    weights = np.sqrt(traffic_weights(series.volume)[cause[is_candidate], effect[is_candidate]])
    weights = np.ones(len(p)) if as_published else weights / max(weights.sum() / max(len(p), 1), 1e-12)
    q = q_values(np.minimum(p / weights, 1), len(p))

    def for_all_pairs(figures: np.ndarray) -> np.ndarray:
        result = np.full(len(cause), np.nan)
        result[is_candidate] = figures
        return result

    attention = found.attention[cause, effect]
    lag, strength, slope = (
        np.where(is_candidate, each[cause, effect], np.nan) for each in (found.lag, found.strength, found.slope)
    )
    stages = {
        "screening": np.isnan(attention),
        "attention_threshold": ~is_candidate,
        "permutation_test": for_all_pairs(p) > _PUBLISHED_ALPHA,
    }
    allowed_p = np.full(len(p), _PUBLISHED_ALPHA)
    if not as_published:
        stages |= {
            "false_discovery_rate": for_all_pairs(q) > settings.fdr,
            "negative_effect": slope <= 0,
            "too_weak": is_too_weak(series, cause, effect, _TEST_LOSS * for_all_pairs(t), days),
        }
        allowed_p = settings.fdr * (q <= settings.fdr).mean() * weights if len(q) else allowed_p
    dropped_by = first_reason(**stages)
    if not as_published:
        dropped_by = without_echoes(cause, effect, lag, strength, dropped_by)
    table = pair_table(cause, effect, lag, strength, *map(for_all_pairs, (p, q)), dropped_by)
    table = table.with_columns(attention=attention).fill_nan(None)
    is_edge = dropped_by.is_null().to_numpy()[is_candidate]
    table = table.with_columns(table["lag_steps"].cast(int))
    return Discovery(table, evidence[is_edge], t_for(allowed_p[is_edge], days)), found.model


def _gather(series: Series, settings: NetworkSettings, random: np.random.Generator, as_published: bool) -> _Evidence:
    """Each model is tested on the days after those that it learned from, and the next learns from those too.

    The paper has one model, tested on the days that it trained on.
    """
    counts = np.ones_like(series.weights) if as_published else (series.weights > 0).astype(float)
    values = scaled_values(series, settings, as_published)
    threshold = settings.dtcn.attention_threshold
    threshold = (1.3 if as_published else 0.05) if threshold is None else threshold
    nudge = random.choice(np.array([-0.1, 0.1], dtype=np.float32), len(series.values))
    ends = [round(series.days * share) for share in (*_SHARES, 1)]
    rounds = [(series.days, 0, series.days)] if as_published else [(first, first, end) for first, end in pairwise(ends)]
    attention, (strength, lag, slope) = np.full((series.count,) * 2, np.nan), np.zeros((3, series.count, series.count))
    daily: dict[tuple[int, int], np.ndarray] = {}
    # One layer's taps reach the lags of a flight only if they are an hour apart.
    has_profiles = series.flight_min is not None and series.step_min == 60 and not as_published
    profiles = series.lag_profiles(settings.dtcn.kernel) if has_profiles else None
    for trained, first, end in rounds:
        steps, tested = trained * series.day, slice(first * series.day, end * series.day)
        channels = None if as_published else screened(series, values[:steps], settings)
        model = fit(
            values, np.arange(series.count), counts, steps, settings.dtcn, random, as_published, channels, profiles
        )
        weights = np.abs(model.weights[..., ATTENTION])
        attended = [np.flatnonzero(row >= threshold) for row in weights]
        examine = partial(_examine, model, attended, tested, series.day, nudge)
        for target, (evidence, *figures) in enumerate(in_parallel(examine, range(series.count))):
            attention[model.channels[target], target] = np.fmax(
                attention[model.channels[target], target], weights[target]
            )
            causes = model.channels[target, attended[target]]
            strength[causes, target], lag[causes, target], slope[causes, target] = figures
            for cause, row in zip(causes.tolist(), evidence, strict=True):
                own = daily.setdefault((cause, target), np.zeros(series.days - rounds[0][1]))
                own[first - rounds[0][1] : end - rounds[0][1]] = row
    return _Evidence(attention, daily, strength, lag, slope, model)


def screened(series: Series, values: np.ndarray, settings: NetworkSettings) -> np.ndarray:
    """Targets × channels: each target, and the series whose news it has followed most.

    Busy ones get the benefit of the doubt. Among hundreds of channels a model learns mostly noise, and slowly.
    """
    max_lag = settings.max_lag(series.step_min, series.is_airports)
    values = values.astype(np.float32)
    before = lagged(values, 1)
    news = values - before * (values * before).sum(axis=0) / np.maximum((before**2).sum(axis=0), 1e-9)
    news /= np.maximum(news.std(axis=0), 1e-9)
    t = np.stack([lagged(news, lag).T @ news for lag in range(1, max_lag + 1)]) / np.sqrt(len(news))
    profiles = series.lag_profiles(max_lag)
    scores = (t * profiles).sum(axis=0) / np.linalg.norm(profiles, axis=0) if series.is_airports else t.max(axis=0)
    scores = scores + np.log(traffic_weights(series.volume))
    np.fill_diagonal(scores, np.inf)
    return np.argsort(-scores, axis=0)[:_CHANNELS].T


def _examine(
    model: Fit, attended: list[np.ndarray], tested: slice, day: int, nudge: np.ndarray, target: int
) -> tuple[np.ndarray, ...]:
    """For each channel that the target attends to: its daily evidence, its strength, and the lag and slope at
    which the output most depends on it."""
    parts, causes = model.contributions(target), attended[target]
    counts = model.counts[target, tested].reshape(-1, day)
    errors = (model.targets[target] - parts.sum(axis=0))[tested].reshape(-1, day)
    errors = errors - (errors * counts).sum() / max(counts.sum(), 1)
    # The output is a sum over channels, so moving a cause by whole days moves its part and no other. Averaged over every
    # such move, a day's squared error rises by this much, apart from terms that cancel over the days.
    own = parts[causes, tested].reshape(len(causes), *counts.shape)
    own = own - own.mean(axis=1, keepdims=True)
    wanted = (errors + own) * counts
    evidence = 2 * (wanted * own).sum(axis=2)
    spread = np.sqrt((wanted**2).sum(axis=(1, 2)) * (own**2 * counts).sum(axis=(1, 2)))
    strength = evidence.sum(axis=1) / 2 / np.maximum(spread, 1e-30)

    # Random nudges to a cause show, through their echo in the output, its mean slope at every lag at once.
    echo = (
        fused.contributions(
            model.weights[target, causes], model.inputs[model.channels[target, causes]] + nudge, model.shape
        )
        - parts[causes]
    )
    slopes = np.fft.irfft(np.fft.rfft(echo, axis=1) * np.fft.rfft(nudge).conj(), len(nudge))[:, : model.shape.reach + 1]
    lag = np.abs(slopes).argmax(axis=1)
    evidence /= np.maximum(own.std(axis=(1, 2)), 1e-30)[:, None]  # So that each model's days count alike.
    return evidence, strength, lag + 1, slopes[np.arange(len(causes)), lag]
