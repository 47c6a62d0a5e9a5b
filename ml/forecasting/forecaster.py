"""Trains the neural models and LightGBM on one problem, chooses the default among them, and stores them as plain data."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from knockon.ml.forecasting.networks import CLASS_EDGES_MIN, Network
from knockon.ml.forecasting.samples import Samples
from knockon.ml.forecasting.training import Tensors, train, train_together
from knockon.ml.forecasting.trees import lightgbm

DEFAULT, LIGHTGBM, USUAL, LAST = "default", "lightgbm", "hour_median", "persistence"
_MOST_TREE_ROWS = 50_000
BOOSTING = {
    "objective": "l1",
    "learning_rate": 0.06,
    "feature_fraction": 0.4,
    "min_data_in_leaf": 40,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,  # As `train_together` gives each model one core.
    "verbose": -1,
}


@dataclass(frozen=True)
class Plan:
    kinds: Sequence[str]
    epochs: int
    width: int = 48
    seed: int = 0
    has_classes: bool = False
    is_squared: bool = False  # Squared error, as in the papers, in place of absolute error.
    # How much better than the blends one model must be on validation days to be the default alone.
    lead_to_stand_alone: float = 0
    has_trees: bool = True


@dataclass
class Forecaster:
    scales: dict[str, list]
    shape: dict[str, Any]
    # How many of the `past` and `ahead` inputs LightGBM has. In a twin that version 0.1.0 stored, that is not all.
    tree_inputs: tuple[int | None, int | None] = (None, None)
    networks: dict[str, torch.nn.Module] = field(default_factory=dict)
    trees: list[lightgbm.Booster] = field(default_factory=list)
    blends: list[dict[str, float]] = field(
        default_factory=list
    )  # For each measure, the default's weight on each model.
    # Each horizon and measure at which a baseline beat that on validation days, with the baseline that is served.
    fallbacks: list[tuple[int, int, str]] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)  # What the job needs to build its samples again.

    def predict(self, samples: Samples, unchanged: Samples | None = None) -> dict[str, np.ndarray]:
        """Every model's samples × horizons × measures.

        A baseline ignores a what-if. Given the `unchanged` samples, it moves by as much as the learned models do.
        """
        found = self.learned(samples)
        return self.served(found, self._blended(found) - self._blended(self.learned(unchanged)) if unchanged else 0)

    def served(self, learned: dict[str, np.ndarray], response: np.ndarray | float = 0) -> dict[str, np.ndarray]:
        found = learned | ({DEFAULT: self._blended(learned)} if self.blends else {})
        for horizon, measure, baseline in self.fallbacks:
            found[DEFAULT][:, horizon, measure] = (found[baseline] + response)[:, horizon, measure]
        return {name: np.maximum(values, self.scales["least"]) for name, values in found.items()}

    def predict_default(self, samples: Samples, measure: int) -> np.ndarray:
        """Samples × horizons, from only the models that this measure's default needs."""
        blend = self.blends[measure]
        needed = replace(
            self,
            networks={kind: network for kind, network in self.networks.items() if kind in blend},
            trees=[self.trees[measure]] if LIGHTGBM in blend else [],
            blends=[blend] * len(self.blends),
        )
        return needed.predict(samples)[DEFAULT][..., measure]

    def learned(self, samples: Samples) -> dict[str, np.ndarray]:
        inputs, scale = self.inputs(samples), np.array(self.scales["target"])
        last = np.broadcast_to(samples.last[:, None], samples.usual.shape)
        found = {kind: samples.usual + _run(network, inputs)[0] * scale for kind, network in self.networks.items()}
        if self.trees:
            rows = self._flat(samples, np.ones(samples.usual.shape[:2], dtype=bool))
            changes = np.stack([tree.predict(rows) for tree in self.trees], axis=1)
            found[LIGHTGBM] = samples.usual + changes.reshape(*samples.usual.shape[:2], len(self.trees))
        return found | {USUAL: samples.usual, LAST: np.where(np.isnan(last), samples.usual, last)}

    def _blended(self, learned: dict[str, np.ndarray]) -> np.ndarray:
        return np.stack([_blend(learned, blend)[..., m] for m, blend in enumerate(self.blends)], axis=2)

    def class_chances(self, samples: Samples) -> dict[str, np.ndarray]:
        inputs = self.inputs(samples)
        return {
            kind: torch.from_numpy(_run(net, inputs)[2]).softmax(dim=3).numpy() for kind, net in self.networks.items()
        }

    def slopes(self, samples: Samples) -> np.ndarray:
        """Samples × horizons × measures × demands: the networks' mean minutes for one more flight."""
        inputs = self.inputs(samples)
        slopes = np.mean([_run(network, inputs)[1] for network in self.networks.values()], axis=0)
        return slopes * np.array(self.scales["target"])[:, None] / np.array(self.scales["demand"][1])

    def inputs(self, samples: Samples) -> list[torch.Tensor]:
        def scaled(name: str) -> torch.Tensor:
            centre, spread = np.array(self.scales[name], dtype=np.float32)
            values = np.nan_to_num((getattr(samples, name) - centre) / spread)
            # Squashing keeps a wild value from swinging the forecast. Demand stays linear, as its slopes are used.
            return torch.from_numpy((values if name == "demand" else 2 * np.arcsinh(values / 2)).astype(np.float32))

        return [scaled(name) for name in ("past", "ahead", "demand")]

    def _flat(self, samples: Samples, chosen: np.ndarray) -> np.ndarray:
        (sample, horizon), (past, ahead) = np.nonzero(chosen), self.tree_inputs
        parts = [samples.ahead[..., :ahead], samples.demand, samples.usual]
        history = samples.past[..., :past].reshape(len(samples), -1)
        return np.hstack([history[sample], *(part[sample, horizon] for part in parts)], dtype=np.float32)

    def to_bytes(self) -> bytes:
        stored = vars(self) | {
            "networks": {kind: network.state_dict() for kind, network in self.networks.items()},
            "trees": [tree.model_to_string() for tree in self.trees],
        }
        torch.save(stored, buffer := io.BytesIO())
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Forecaster:
        stored = torch.load(io.BytesIO(content), weights_only=True)
        with torch.random.fork_rng(devices=[]):  # A new network draws its weights.
            networks = {kind: Network(kind, **stored["shape"]).eval() for kind in stored["networks"]}
        for kind, network in networks.items():
            network.load_state_dict(stored["networks"][kind])
        return cls(
            **stored | {"networks": networks, "trees": [lightgbm.Booster(model_str=text) for text in stored["trees"]]}
        )


def fit_forecaster(training: Samples, validation: Samples, plan: Plan, say: Callable[[str], None]) -> Forecaster:
    """Scales come from the training samples alone."""
    scales: dict[str, list] = {
        name: _centre_and_spread(getattr(training, name)) for name in ("past", "ahead", "demand")
    }
    # Where a schedule hardly varied in training, one more flight must not count as a hundred deviations.
    scales["demand"][1] = np.maximum(scales["demand"][1], 1).tolist()
    scales["target"] = _centre_and_spread(np.abs(training.target - training.usual), least_centre=0.1)[0]
    # Some ASPM exports count early flights as negative; otherwise no forecast is below 0.
    scales["least"] = np.nan_to_num(training.target).min(axis=(0, 1), initial=0).tolist()
    sizes = {
        "past": list(training.past.shape[1:]),
        "ahead": training.ahead.shape[2],
        "demands": training.demand.shape[2],
    }
    forecaster = Forecaster(scales, sizes | {"measures": training.target.shape[2], "width": plan.width})
    tensors = [_with_targets(forecaster, samples) for samples in (training, validation)]

    def loss(network: torch.nn.Module, batch: Tensors) -> torch.Tensor:
        *inputs, change, classes = batch
        predicted, _, odds = network(*inputs)
        is_known = classes >= 0
        misses = (predicted - change) * is_known
        total = (misses.square() if plan.is_squared else misses.abs()).sum()
        if plan.has_classes:
            total += 0.2 * functional.cross_entropy(odds.movedim(3, 1), classes, ignore_index=-1, reduction="sum")
        return total / is_known.sum().clamp(min=1)

    fit = partial(train, epochs=plan.epochs, batch=int(np.clip(len(training) // 32, 32, 256)))
    networks = [
        partial(fit, partial(Network, kind, **forecaster.shape), loss, *tensors, seed=plan.seed * 100 + number)
        for number, kind in enumerate(plan.kinds)
    ]
    measures = range(training.target.shape[2] if plan.has_trees else 0)
    trees = [partial(_boost, forecaster, training, validation, measure, plan.seed) for measure in measures]
    say(f"Training {', '.join(plan.kinds)}{' and LightGBM' * plan.has_trees}")
    trained = train_together([*networks, *trees])
    forecaster.networks, forecaster.trees = dict(zip(plan.kinds, trained, strict=False)), trained[len(networks) :]
    learned = forecaster.learned(validation)
    forecaster.blends = _choose_blends(forecaster.served(learned), validation.target, plan)
    forecaster.fallbacks = _lost_to_baselines(forecaster.served(learned), validation.target)
    return forecaster


def classes_of(minutes: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(minutes), -1, np.searchsorted(CLASS_EDGES_MIN, minutes, side="right"))


def _with_targets(forecaster: Forecaster, samples: Samples) -> list[torch.Tensor]:
    change = np.nan_to_num((samples.target - samples.usual) / np.array(forecaster.scales["target"])).astype(np.float32)
    return [*forecaster.inputs(samples), torch.from_numpy(change), torch.from_numpy(classes_of(samples.target))]


def _centre_and_spread(values: np.ndarray, least_centre: float = -np.inf) -> list[list[float]]:
    known = (
        np.ma.masked_invalid(values.reshape(-1, values.shape[-1]).astype(float)) if values.size else np.ma.zeros((1, 0))
    )
    centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    # An input that never varied in training has taught nothing, so an infinite spread keeps it at 0 later too.
    return [np.maximum(centre, least_centre).tolist(), np.where(spread > 1e-6, spread, np.inf).tolist()]


def _run(network: torch.nn.Module, inputs: list[torch.Tensor]) -> list[np.ndarray]:
    with torch.no_grad():
        parts = [network(*batch) for batch in zip(*(tensor.split(2048) for tensor in inputs), strict=True)]
    return [torch.cat(outputs).numpy() for outputs in zip(*parts, strict=True)]


def _boost(forecaster: Forecaster, training: Samples, validation: Samples, measure: int, seed: int) -> lightgbm.Booster:
    def dataset(samples: Samples) -> lightgbm.Dataset:
        change = (samples.target - samples.usual)[..., measure]
        # A measure that the data lacks still gets a tree, so that every model has every column.
        is_known = ~np.isnan(change) | np.isnan(change).all()
        # Every horizon repeats the same targets, so beyond this many rows a sample of them teaches as much.
        is_known &= np.random.default_rng(seed).random(is_known.shape) < _MOST_TREE_ROWS / is_known.sum()
        return lightgbm.Dataset(forecaster._flat(samples, is_known), np.nan_to_num(change[is_known]))

    stop = lightgbm.early_stopping(30, verbose=False)
    return lightgbm.train(
        BOOSTING | {"seed": seed}, dataset(training), 500, valid_sets=[dataset(validation)], callbacks=[stop]
    )


def _blend(found: dict[str, np.ndarray], weights: dict[str, float]) -> np.ndarray:
    return np.sum([weight * found[name] for name, weight in weights.items()], axis=0)


def _choose_blends(found: dict[str, np.ndarray], target: np.ndarray, plan: Plan) -> list[dict[str, float]]:
    """Each model alone, or the networks' mean with some LightGBM. Validation days are too few to fit free weights."""
    options = [{name: 1.0} for name in found if name not in (USUAL, LAST)]
    alone = len(options)
    for share in (0, 0.25, 0.5) if LIGHTGBM in found else (0,):
        options.append(dict.fromkeys(plan.kinds, (1 - share) / len(plan.kinds)) | ({LIGHTGBM: share} if share else {}))
    # With few days to learn from, the models do better for being drawn towards the usual value.
    options.append({name: weight * 2 / 3 for name, weight in options[-1].items()} | {USUAL: 1 / 3})
    misses = np.array([np.nansum(np.abs(_blend(found, option) - target), axis=(0, 1)) for option in options])
    misses[:alone] *= 1 + plan.lead_to_stand_alone
    return [options[index] for index in misses.argmin(axis=0)]


def _lost_to_baselines(found: dict[str, np.ndarray], target: np.ndarray) -> list[tuple[int, int, str]]:
    names = (DEFAULT, USUAL, LAST)
    best = np.array([np.nansum(np.abs(found[name] - target), axis=0) for name in names]).argmin(axis=0)
    return [(int(horizon), int(measure), names[best[horizon, measure]]) for horizon, measure in np.argwhere(best > 0)]
