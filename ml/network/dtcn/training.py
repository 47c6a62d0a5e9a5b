"""Trains each target's DTCN: in torch on a GPU if there is one, and fused otherwise."""

from functools import partial

import numpy as np

from knockon.ml.device import training_device
from knockon.ml.network.dtcn import fused
from knockon.ml.network.dtcn.weights import Shape, Training
from knockon.ml.parallel import CORES, in_parallel, spread
from knockon.ml.progress import tracked

_TARGETS_A_PIECE = 4 * CORES


def train_targets(
    weights: np.ndarray,
    inputs: np.ndarray,
    channels: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    shape: Shape,
    training: Training,
) -> None:
    """Train `weights`, which is targets × channels × parameters, in place. `channels` are rows of `inputs`."""
    groups = [slice(start, start + _TARGETS_A_PIECE) for start in range(0, len(targets), _TARGETS_A_PIECE)]
    pieces = ((weights[group], channels[group], targets[group], counts[group]) for group in groups)
    trained = spread(partial(_train_group, inputs, shape, training), pieces)
    for group, own in zip(tracked(groups, "Training", len(groups)), trained, strict=True):
        weights[group] = own


def _train_group(inputs: np.ndarray, shape: Shape, training: Training, piece: tuple[np.ndarray, ...]) -> np.ndarray:
    # Arrays that reach a worker can be read-only.
    inputs, weights, channels, targets, counts = (np.require(array, requirements="W") for array in (inputs, *piece))
    if training_device() == "cuda":
        from knockon.ml.network.dtcn import model

        return model.train(weights, inputs[channels], targets, counts, shape, training, "cuda")
    trained = weights.copy()  # A piece that is repeated must start from the same weights.

    def train_one(index: int) -> None:
        fused.Trainer(trained[index], inputs[channels[index]], targets[index], counts[index], shape).train(training)

    in_parallel(train_one, range(len(targets)))
    return trained
