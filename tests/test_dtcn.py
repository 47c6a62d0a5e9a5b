import numpy as np
import polars as pl
import pytest
import torch

from knockon.ml.network.dtcn import fused, model
from knockon.ml.network.dtcn.weights import Shape, Training
from knockon.ml.network.job import Recipe, find_network
from knockon.ml.network.series import general_series
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.simulation.series import simulate_series


def example(shape, steps=203, channels=5):
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.3, (channels, shape.width)).astype(np.float32)
    inputs = random.normal(size=(channels, steps)).astype(np.float32)
    return weights, inputs, inputs[1] + random.normal(size=steps), random.random(steps)


@pytest.mark.parametrize("shape", [Shape(6, 6), Shape(1, 2), Shape(3, 8)])
def test_fused_outputs_and_gradients_agree_with_autograd(shape):
    weights, inputs, target, counts = example(shape)
    exact = [torch.tensor(array, dtype=torch.float64) for array in (weights[None], inputs, target[None], counts[None])]
    model.losses(exact[0].requires_grad_(), *exact[1:], shape).backward()
    outputs = model.contributions(*exact[:2], shape)[0].detach()
    np.testing.assert_allclose(fused.contributions(weights, inputs, shape), outputs, rtol=1e-4, atol=1e-5)
    gradients = fused.Trainer(weights, inputs, target, counts, shape).gradients()
    np.testing.assert_allclose(gradients, exact[0].grad[0], rtol=1e-3, atol=1e-5)


def test_an_output_never_depends_on_later_inputs():
    shape = Shape(6, 6)
    weights, inputs, _, _ = example(shape)
    changed = inputs.copy()
    changed[:, 100:] = 9
    assert (fused.contributions(weights, inputs, shape) == fused.contributions(weights, changed, shape))[:, :100].all()


def test_fused_and_torch_training_reach_the_same_loss():
    shape = Shape(2, 3)
    weights, inputs, target, counts = example(shape, steps=600)
    training = Training(300, 0.01, np.full(shape.width, 0.01))

    def loss(trained):
        return model.losses(
            *(torch.tensor(a, dtype=torch.float32) for a in (trained, inputs, target[None], counts[None])), shape
        ).item()

    before = loss(weights[None])
    by_torch = loss(model.train(weights[None], inputs, target[None], counts[None], shape, training, "cpu"))
    fused.Trainer(weights, inputs, target, counts, shape).train(training)
    assert loss(weights[None]) == pytest.approx(by_torch, rel=0.02)
    assert by_torch < 0.7 * before


def test_hidden_drivers_do_not_pass_for_links():
    values, links = simulate_series(24, 3000, drivers=3, seed=11)
    edges = find_network(general_series(pl.DataFrame(values), None), NetworkSettings(), Recipe("dtcn")).tables[
        "causal_edges"
    ]
    found = {
        tuple(int(name.removeprefix("column_")) for name in link) for link in edges.select("cause", "effect").rows()
    }
    assert 2 * len(found & links) / (len(found) + len(links)) > 0.75
