"""Trains each target's DTCN: in torch on a GPU if there is one, and fused otherwise."""

import shutil

import numpy as np

from knockon.ml.network.dtcn import fused
from knockon.ml.network.dtcn.weights import Shape, Training
from knockon.ml.parallel import in_parallel


def train_targets(
    weights: np.ndarray, inputs: np.ndarray, targets: np.ndarray, counts: np.ndarray, shape: Shape, training: Training
) -> None:
    """Train `weights`, which is targets × channels × parameters, in place."""
    if _has_gpu():
        from knockon.ml.network.dtcn import model

        weights[:] = model.train(weights, inputs, targets, counts, shape, training, "cuda")
        return

    def train_one(index: int) -> None:
        fused.Trainer(weights[index], inputs, targets[index], counts[index], shape).train(training)

    in_parallel(train_one, range(len(targets)), "Training")


def _has_gpu() -> bool:
    if shutil.which("nvidia-smi") is None:  # Spares importing torch, which takes seconds.
        return False
    import torch

    return torch.cuda.is_available()
