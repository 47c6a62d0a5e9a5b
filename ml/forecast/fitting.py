"""Trains the three networks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch
from torch.nn import functional

from knockon.ml.forecast.conditions import Columns, Upstream
from knockon.ml.forecast.distributions import BINS, LATE_EDGE_MIN, LEVELS, SCORES, bin_place, own_quantiles, score_of
from knockon.ml.forecast.examples import Examples
from knockon.ml.forecast.inputs import needs_tail
from knockon.ml.forecast.model import Model, Names, least_own, own_delays, plain_draws
from knockon.ml.forecast.network import Network, batches, forward, squeezed
from knockon.ml.forecast.rolling import by_rule
from knockon.ml.forecast.table import EVENTS
from knockon.ml.forecasting.training import Tensors, drawing, train
from knockon.ml.parallel import in_parallel

_NAME_SIZE = 8
_UNNAMED = 0.3  # This share of cases goes without its carrier or airport, to learn what to say of a new one.
_EPOCHS = 2
# There are many cases but few days. Without these two, a network learns each day by heart from its airports' state.
_WEIGHT_DECAY, _NOISE = 1.0, 0.3

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


@dataclass(frozen=True)
class _Task:
    inputs: Sequence[str]
    outputs: int
    width: int
    loss: Loss
    rate: float


def fit_model(examples: Examples, names: Names, upstream: Upstream, seed: int, earlier: Model | None = None) -> Model:
    """With an earlier model, that one learns on, for a shorter time."""
    columns, chains, outcomes = examples.columns, examples.chains, examples.outcomes

    def fit(name: str, task: _Task, columns: Columns, rows: np.ndarray, targets: list[np.ndarray]) -> Network:
        start = getattr(earlier, name) if earlier else None
        return _fit(task, columns, examples.codes, np.flatnonzero(rows), np.stack(targets, axis=1), names, seed, start)

    departure = np.where(np.isnan(chains.left), outcomes["departure"], np.nan)
    block, has_flown = outcomes["arrival"] - outcomes["departure"], ~np.isnan(outcomes["departure"])
    random = np.random.default_rng(seed)
    departure, block, arrival = (
        minutes + random.random(len(minutes), np.float32) - 0.5 for minutes in (departure, block, outcomes["arrival"])
    )
    inputs = [name for name in columns if not name.startswith("earlier_")]
    targets = [departure, block, np.nan_to_num(outcomes["landed"], nan=-1e4), *least_own(chains).T]
    own = fit("own", _Task(inputs, 3 * len(SCORES), 96, _own_loss, 4e-3), columns, has_flown, targets)

    quantiles = own_delays(own, columns, examples.codes, chains)
    ground = np.fmax(quantiles[:, 0], outcomes["landed"][:, None] + quantiles[:, 1])
    surprises = score_of(ground, departure), score_of(quantiles[:, 2], block)
    shared = [
        _shared(each, examples.places[:, end], examples.flight_id, chains.now < -60)
        for end, each in enumerate(surprises)
    ]
    drawn = plain_draws(chains, quantiles)
    del quantiles, ground  # Hundreds of megabytes.
    targets = [
        bin_place(minutes - drawn[f"drawn_{event}_median"])
        for event, actual in (("departure", departure), ("arrival", arrival))
        for minutes in (actual, LATE_EDGE_MIN)
    ]
    task = _Task([*columns, *drawn], 2 * BINS, 128, _calibration_loss, 3e-3)
    calibration = fit("calibration", task, columns | drawn, has_flown, targets)

    # A finished record shows a cancellation when the flight is due, so it cannot teach what being overdue means.
    inputs = [name for name in columns if not needs_tail(name) and name not in ("is_due", "is_overdue", "overdue")]
    could_be_cancelled = ~np.isnan(outcomes["cancelled"]) & (chains.now <= 0) & np.isnan(chains.left)
    task = _Task(inputs, 1, 48, _cancellation_loss, 3e-3)
    cancellation = fit("cancellation", task, columns, could_be_cancelled, [outcomes["cancelled"]])

    return Model(
        names, upstream, own, calibration, cancellation, shared, knows_arrivals=bool((~np.isnan(arrival)).mean() > 0.01)
    )


def serving_the_rule(model: Model, examples: Examples) -> Model:
    """The rule's times, with intervals and chances from how it missed these examples."""
    has_left, odds = np.isfinite(examples.chains.left), []
    for rows in (~has_left, has_left):
        misses = (
            examples.outcomes[event] - ruled for event, ruled in zip(EVENTS, by_rule(examples.chains), strict=True)
        )
        counts = [np.histogram(bin_place(each[rows & np.isfinite(each)]), np.arange(BINS + 1))[0] for each in misses]
        odds.append(np.log(np.concatenate(counts) + 0.1).tolist())
    return replace(model, rule_odds=odds)


def _own_loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """A leg leaves when it would by itself or when its aircraft has turned, whichever is later, at each quantile."""
    free, turn, block = (own_quantiles(outputs, torch) + targets[:, 3:, None]).unbind(1)
    leaves = torch.maximum(free, targets[:, 2:3] + turn)
    levels = torch.as_tensor(LEVELS, device=outputs.device)
    actual = targets[:, :2, None]
    misses = (actual.nan_to_num() - torch.stack([leaves, block], 1)) * ~actual.isnan()
    return (torch.maximum(levels * misses, (levels - 1) * misses) / (levels * (1 - levels)).sqrt()).mean() / 5


def _calibration_loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """The log loss of being under each edge, and under the one for being late."""
    chances, (actual, late) = outputs.reshape(-1, 2, BINS).softmax(-1), targets.reshape(-1, 2, 2, 1).unbind(2)
    bins = torch.arange(BINS, device=outputs.device)
    below = torch.cat([chances.cumsum(-1)[..., :-1], (chances * (late - bins).clamp(0, 1)).sum(-1, keepdim=True)], -1)
    is_below = torch.cat([actual < bins[1:], actual < late], -1)
    losses = -(torch.where(is_below, below, 1 - below).clamp(min=0) + 1e-6).log() * ~actual.isnan()
    weights = torch.tensor([0.5, 1], device=outputs.device)
    return ((losses[..., :-1].sum(-1) / 15 + losses[..., -1]) * weights).mean()


def _cancellation_loss(outputs: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return functional.binary_cross_entropy_with_logits(outputs, targets)


def _shared(scores: np.ndarray, places: np.ndarray, leg: np.ndarray, counts: np.ndarray) -> list[float]:
    """The mean product of two flights' scores within an airport's day, and how much more it is within its hour."""
    cases = pl.DataFrame({"score": scores, "day": places[:, 0], "hour": places[:, 1], "leg": leg}, nan_to_null=True)
    score = pl.col("score")
    cases = (
        cases.filter(counts).drop_nulls().unique("leg", keep="first").with_columns((score - score.mean()) / score.std())
    )
    day, hour = (
        cases.group_by(group)
        .agg(products=score.sum() ** 2 - (score**2).sum(), pairs=pl.len().cast(float) * (pl.len() - 1))
        .select((pl.col("products").sum() / pl.col("pairs").sum()).fill_nan(0).clip(0, 0.45))
        .item()
        for group in ("day", "hour")
    )
    return [round(day, 4), round(max(hour - day, 0), 4)]


def _fit(
    task: _Task,
    columns: Columns,
    codes: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    names: Names,
    seed: int,
    earlier: Network | None,
) -> Network:
    network = _with_inputs(task, columns, rows, earlier or _untrained(task, names, targets[rows], seed))
    inputs = np.empty((len(rows), len(network.inputs)), np.float16)
    in_parallel(lambda batch: np.copyto(inputs[batch], network.scaled(columns, rows[batch])), batches(len(rows)))
    fixed = {name: network.weights[name] for name in ("centre", "spread")}

    spreads = [_NOISE * ("_for_" in name or name.startswith("weekday")) for name in network.inputs]
    noise = np.random.default_rng(seed).standard_normal((8192, len(spreads)), np.float32) * np.array(
        spreads, np.float32
    )

    def build() -> torch.nn.Module:
        learned = {name: torch.tensor(array) for name, array in network.weights.items() if name not in fixed}
        (weights := torch.nn.ParameterDict(learned)).register_buffer("noise", torch.from_numpy(noise))
        return weights

    def loss(weights: torch.nn.Module, batch: Tensors) -> torch.Tensor:
        codes = batch[1] * (torch.rand(batch[1].shape, generator=drawing()) > _UNNAMED).to(batch[1].device)
        # To draw new noise would take as long as the step.
        first = int(torch.randint(len(noise) - len(codes), (), generator=drawing()))
        noisy = batch[0].float() + weights.get_buffer("noise")[first : first + len(codes)]
        return task.loss(forward(dict(weights.named_parameters()), noisy, codes, functional.silu), batch[2])

    tensors = [torch.from_numpy(array) for array in (inputs, codes[rows], targets[rows].astype(np.float32))]
    epochs, rate = (1, task.rate / 2) if earlier else (_EPOCHS, task.rate)
    batch = int(np.clip(len(rows) // 300, 64, 1024))
    trained = train(build, loss, tensors, None, epochs=epochs, seed=seed, batch=batch, rate=rate, decay=_WEIGHT_DECAY)
    return Network(network.inputs, fixed | {name: each.detach().numpy() for name, each in trained.named_parameters()})


def _untrained(task: _Task, names: Names, targets: np.ndarray, seed: int) -> Network:
    random, width = np.random.default_rng(seed), task.width
    weights = {"centre": np.zeros(0), "spread": np.zeros(0), "first": np.zeros((0, width))}
    for place, count in enumerate(map(len, (names.carriers, names.airports, names.airports))):
        weights[f"names_{place}"] = np.zeros((count + 1, _NAME_SIZE))
        weights[f"named_{place}"] = random.normal(0, 0.2, (_NAME_SIZE, width))
    weights |= {layer: random.normal(0, width**-0.5, (width, width)) for layer in ("second", "third")}
    weights |= {f"{layer}_bias": np.zeros(width) for layer in ("first", "second", "third")}
    weights |= {"last": np.zeros((width, task.outputs)), "last_bias": np.zeros(task.outputs)}
    if task.loss is _cancellation_loss:
        weights["last_bias"] += np.log((targets.sum() + 0.5) / (len(targets) - targets.sum() + 0.5))
    elif task.loss is _calibration_loss:
        counts = [np.histogram(places, np.arange(BINS + 1))[0] + 0.5 for places in targets.T[::2]]
        weights["last_bias"] += np.log(np.concatenate(counts) / len(targets))
    return Network([], {name: array.astype(np.float32) for name, array in weights.items()})


def _with_inputs(task: _Task, columns: Columns, rows: np.ndarray, network: Network) -> Network:
    """With those of the task's inputs added that vary among these rows. Of the others it could learn nothing."""
    sample, scales = rows[:: len(rows) // 100_000 + 1], {}
    for name in (name for name in task.inputs if name not in network.inputs):
        values = squeezed(columns[name][sample].astype(np.float32))
        if len(values := values[~np.isnan(values)]) >= 50 and values.std() > 1e-4:
            scales[name] = values.mean(), max(values.std(), 0.03)
    centres, spreads = np.reshape(list(scales.values()), (-1, 2)).T
    size = 0 if network.inputs else 0.5 * max(len(scales), 1) ** -0.5
    added = {
        "centre": centres,
        "spread": spreads,
        "first": np.random.default_rng(0).normal(0, size, (len(scales), task.width)),
    }
    weights = {name: np.concatenate([network.weights[name], array], dtype=np.float32) for name, array in added.items()}
    return Network([*network.inputs, *scales], network.weights | weights)
