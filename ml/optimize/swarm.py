"""Particle swarm optimisation over whole-number plans."""

from collections.abc import Iterator

import numpy as np

from knockon.ml.optimize.problem import Problem

_INERTIA, _PULL = 0.7, 1.5
_LONGEST_RUN = 4


def greedy(problem: Problem, start: np.ndarray | None = None) -> Iterator[np.ndarray]:
    """Ever better plans: each time the best change of one flight, over one slot or passed along a few."""
    kinds, slots = problem.flights.shape
    runs = [np.eye(kinds)[kind][:, None] * ((np.arange(slots) >= first) & (np.arange(slots) < first + length))
            for kind in range(kinds) for first in range(slots) for length in range(1, _LONGEST_RUN + 1)]  # fmt: skip
    changes = np.array([0 * runs[0], *runs, *(-run for run in runs)])
    plan = np.zeros_like(problem.flights) if start is None else start
    while True:
        yield plan
        trials = problem.repaired(plan + changes)
        costs = problem.costs(trials)
        if costs.min() > costs[0] - 1e-9:
            return
        plan = trials[costs.argmin()]


def search(problem: Problem, particles: int, iterations: int, seed: int) -> Iterator[np.ndarray]:
    """Ever better plans, the best last. One particle starts from the greedy plan, so the swarm is never worse than that."""
    for plan in greedy(problem):
        yield plan
    random, shape = np.random.default_rng(seed), (particles, *problem.flights.shape)
    positions = random.random(shape) * problem.limits * random.random((particles, 1, 1))
    positions[0], velocities = plan, random.normal(size=shape)
    own_best = problem.repaired(positions)
    own_costs = problem.costs(own_best)
    for _ in range(iterations):
        best = own_best[own_costs.argmin()]
        pulls = random.random(shape) * (own_best - positions) + random.random(shape) * (best - positions)
        # Whole numbers make the cost flat between them, so a little jitter keeps settled particles looking.
        velocities = _INERTIA * velocities + _PULL * pulls + random.normal(0, 0.15, shape)
        positions = np.clip(positions + velocities, -0.5, problem.limits + 0.5)
        plans = problem.repaired(positions)
        costs = problem.costs(plans)
        is_better = costs < own_costs - 1e-9
        own_best[is_better], own_costs[is_better] = plans[is_better], costs[is_better]
    yield from greedy(problem, own_best[own_costs.argmin()])
