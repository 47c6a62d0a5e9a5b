"""The one torch training loop."""

import copy
import operator
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.optim.adamw import adamw

from knockon.ml.device import training_device
from knockon.ml.parallel import in_parallel
from knockon.ml.progress import tracked

Tensors = Sequence[torch.Tensor]
_FIXED: dict[str, Any] = {"beta2": 0.999, "eps": 1e-8, "fused": True, "amsgrad": False, "maximize": False}
_building, _own = threading.Lock(), threading.local()


def train(
    build: Callable[[], torch.nn.Module],
    loss: Callable[[torch.nn.Module, Tensors], torch.Tensor],
    training: Tensors,
    validation: Tensors | None,
    *,
    epochs: int,
    seed: int,
    batch: int = 256,
    rate: float = 6e-3,
    decay: float = 0.1,
) -> torch.nn.Module:
    """AdamW on one cycle of learning rates. Returns the weights of the epoch with the least validation loss, or the last."""
    device = training_device()
    with _building, torch.random.fork_rng(devices=[]):  # The caller's own random numbers go on as they were.
        torch.default_generator.manual_seed(seed)
        model, count = build().to(device), len(training[0])
        _own.generator = torch.default_generator.clone_state()
    training, validation = ([tensor.to(device) for tensor in tensors] for tensors in (training, validation or ()))
    optimiser = _AdamW(list(model.parameters()), decay)
    cycle = _one_cycle(rate, epochs * -(-count // batch) + 10)
    best, least = copy.deepcopy(model.state_dict()), float("inf")
    for _ in tracked(range(epochs), "Training", epochs):
        model.train()
        for rows in torch.randperm(count, generator=_own.generator).split(batch):
            optimiser.step(loss(model, [tensor[rows] for tensor in training]), *next(cycle))
        model.eval()
        with torch.no_grad():
            if validation and (error := loss(model, validation).item()) < least:
                best, least = copy.deepcopy(model.state_dict()), error
    if validation:
        model.load_state_dict(best)
    return model.cpu()


def train_together(trainings: Sequence[Callable[[], Any]]) -> list[Any]:
    """A small model has little use for a second core, so each gets one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return in_parallel(operator.call, trainings, "Training")
    finally:
        torch.set_num_threads(threads)


def drawing() -> torch.Generator:
    """For what a model draws while it trains. Those that train together would take turns at torch's own generator."""
    return _own.generator


class Dropout(torch.nn.Dropout):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        if not self.training:
            return input
        return input * torch.empty(input.shape).bernoulli_(1 - self.p, generator=drawing()).div_(1 - self.p).to(
            input.device
        )


class _AdamW:
    """Through torch's function, as its class imports a compiler, which takes longer than a small model does to train."""

    def __init__(self, weights: list[torch.Tensor], decay: float) -> None:
        self._weights, self._decay = weights, decay
        self._means, self._squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
        self._steps = [torch.zeros((), device=each.device) for each in weights]

    def step(self, loss: torch.Tensor, rate: float, momentum: float) -> None:
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, self._weights)]
        state = self._weights, gradients, self._means, self._squares, list[torch.Tensor](), self._steps
        with torch.no_grad():
            adamw(*state, lr=rate, beta1=momentum, weight_decay=self._decay, **_FIXED)


def _one_cycle(rate: float, steps: int) -> Iterator[tuple[float, float]]:
    """Each step's rate and momentum, as torch's OneCycleLR gives them to that class."""
    height = (1 - np.cos(np.interp(np.arange(steps), [0, 0.15 * steps - 1, steps - 1], [0, np.pi, 2 * np.pi]))) / 2
    least = np.where(np.arange(steps) <= 0.15 * steps - 1, rate / 25, rate / 250_000)
    return zip((least + (rate - least) * height).tolist(), (0.95 - 0.1 * height).tolist(), strict=True)
