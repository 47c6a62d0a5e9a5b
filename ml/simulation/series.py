"""Simulated general series, with no daily cycle, whose links are known."""

import numpy as np

from knockon.ml.simulation.weather import persistent_noise


def simulate_series(count: int, steps: int, drivers: int, seed: int) -> tuple[np.ndarray, set[tuple[int, int]]]:
    """Steps × series of a sparse vector autoregression, and its (cause, effect) links.

    `drivers` slow hidden series each add to about half of the others, without being any link.
    """
    random = np.random.default_rng(seed)
    pairs = [(cause, effect) for cause in range(count) for effect in range(count) if cause != effect]
    links = {pairs[index] for index in random.choice(len(pairs), count * 3 // 2, replace=False)}
    weights = np.zeros((4, count, count))
    weights[0] = np.diag(random.uniform(0.2, 0.5, count))
    for cause, effect in sorted(links):
        weights[random.integers(4), cause, effect] = random.uniform(0.15, 0.35)
    # Links all have one sign, so this keeps the system stable.
    weights *= min(1, 0.9 / np.abs(np.linalg.eigvals(weights.sum(axis=0))).max())
    values = random.standard_normal((steps, count))
    if drivers:
        loadings = random.uniform(0.4, 1, (drivers, count)) * (random.random((drivers, count)) < 0.5)
        values += persistent_noise((steps, drivers), 0.9, random) @ loadings
    for step in range(4, steps):
        values[step] += np.einsum("lc,lce->e", values[step - 4 : step][::-1], weights)
    return values, links


def simulate_returns(count: int, steps: int, links: int, seed: int) -> tuple[np.ndarray, set[tuple[int, int]]]:
    """Series like portfolios' daily returns: three factors with heavy tails drown each one's own part, which has the links."""
    random = np.random.default_rng(seed)
    pairs = [(cause, effect) for cause in range(count) for effect in range(count) if cause != effect]
    planted = [pairs[index] for index in random.choice(len(pairs), links, replace=False)]
    turbulence = np.exp(0.4 * persistent_noise((steps, 1), 0.98, random))
    factors = random.standard_t(5, (steps, 3)) * turbulence * [0.8, 0.4, 0.4]
    loadings = [random.normal(1, 0.1, count), random.uniform(-0.3, 1.3, count), random.uniform(-0.4, 0.8, count)]
    own = random.standard_t(6, (steps, count)) * random.uniform(0.15, 0.45, count) * np.sqrt(turbulence)
    (causes, effects), lags, sizes = np.array(planted).T, random.integers(1, 4, links), random.uniform(0.15, 0.9, links)
    for step in range(3, steps):
        np.add.at(own[step], effects, sizes * own[step - lags, causes])
    return own + factors @ np.array(loadings), set(planted)
