"""The training loop, against torch's own optimiser and schedule."""

from functools import partial

import torch

from knockon.ml.forecasting.training import Dropout, train, train_together


def test_beside_another_model_it_ends_on_the_weights_of_torchs_adamw_and_one_cycle(monkeypatch):
    monkeypatch.setenv("KNOCKON_DEVICE", "cpu")
    generator = torch.Generator().manual_seed(0)
    inputs, wanted = torch.randn(200, 4, generator=generator), torch.randn(200, 1, generator=generator)

    def build(dropout=Dropout):
        return torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.SiLU(), dropout(0.2), torch.nn.Linear(8, 1))

    def loss(model, batch):
        return (model(batch[0]) - batch[1]).square().mean()

    fit = partial(train, build, loss, [inputs, wanted], None, epochs=5, batch=32, rate=0.05, decay=0.1)
    ours, _ = train_together([partial(fit, seed=3), partial(fit, seed=4)])

    torch.manual_seed(3)
    theirs = build(torch.nn.Dropout)
    optimiser = torch.optim.AdamW(theirs.parameters(), weight_decay=0.1)
    cycle = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.05, total_steps=5 * 7 + 10, pct_start=0.15)
    for rows in (rows for _ in range(5) for rows in torch.randperm(200).split(32)):
        optimiser.zero_grad()
        loss(theirs, [inputs[rows], wanted[rows]]).backward()
        optimiser.step()
        cycle.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
