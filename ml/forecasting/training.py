"""The one torch training loop."""

import copy
from collections.abc import Callable, Sequence

import torch

from knockon.ml.device import training_device
from knockon.ml.progress import tracked

Tensors = Sequence[torch.Tensor]


@torch.random.fork_rng(devices=[])  # The caller's own random numbers go on as they were.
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
    torch.manual_seed(seed)
    device = training_device()
    model, count = build().to(device), len(training[0])
    training, validation = ([tensor.to(device) for tensor in tensors] for tensors in (training, validation or ()))
    optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=decay, fused=True)
    cycle = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=epochs * -(-count // batch) + 10, pct_start=0.15
    )
    best, least = copy.deepcopy(model.state_dict()), float("inf")
    for _ in tracked(range(epochs), "Training", epochs):
        model.train()
        for rows in torch.randperm(count).split(batch):
            optimiser.zero_grad()
            loss(model, [tensor[rows] for tensor in training]).backward()
            optimiser.step()
            cycle.step()
        model.eval()
        with torch.no_grad():
            if validation and (error := loss(model, validation).item()) < least:
                best, least = copy.deepcopy(model.state_dict()), error
    if validation:
        model.load_state_dict(best)
    return model.cpu()
