"""Flights drawn from a known joint model, with statsmodels' samplers where it has one."""

import numpy as np
from scipy.special import logit
from statsmodels.distributions.copula import api as copulas

from knockon.ml.copula.design import Design
from knockon.ml.copula.likelihood import MARGIN_INDICES, bins_of
from knockon.ml.copula.model import MARGINS, Flights

THETAS = {"gaussian": 0.7, "fgm": 0.7, "frank": 6.0, "clayton": 2.0, "joe": 2.5, "gumbel": 2.0}
STATSMODELS = {
    "gaussian": lambda rho: copulas.GaussianCopula(rho),
    "frank": copulas.FrankCopula,
    "clayton": copulas.ClaytonCopula,
    "gumbel": copulas.GumbelCopula,
}
TRUTH = {
    ("departure", "constant"): 5,
    ("departure", "x1"): 8,
    ("departure_scale", "constant"): np.log(15),
    ("departure_scale", "x2"): 0.2,
    ("arrival", "constant"): 10,
    ("arrival", "x2"): -6,
    ("arrival_scale", "constant"): np.log(18),
}


def uniforms(family, theta, count, random):
    if family in STATSMODELS:
        return STATSMODELS[family](theta).rvs(count, rng=random).T
    u, w = random.random((2, count))
    if family == "fgm":
        a = theta * (1 - 2 * u)
        return u, 2 * w / (1 + a + np.sqrt((1 + a) ** 2 - 4 * a * w))
    low, high = np.zeros(count), np.ones(count)
    for _ in range(45):  # Joe's conditional distribution, inverted by bisection.
        v = (low + high) / 2
        a, b = (1 - u) ** theta, (1 - v) ** theta
        is_below = (a + b - a * b) ** (1 / theta - 1) * (1 - u) ** (theta - 1) * (1 - b) < w
        low, high = np.where(is_below, v, low), np.where(is_below, high, v)
    return u, v


def draw(family, count, seed, shared_spread=0):
    random = np.random.default_rng(seed)
    x1, x2, common = random.normal(size=(3, count))
    u, v = uniforms(family, THETAS[family], count, random) if family in THETAS else random.random((2, count))
    delays = [5 + 8 * x1 + 15 * np.exp(0.2 * x2) * logit(u), 10 - 6 * x2 + 18 * logit(v)] + shared_spread * common
    terms = np.array([np.ones(count), x1, x2], dtype=np.float32)
    return Flights(["constant", "x1", "x2"], terms, bins_of(delays), np.arange(count) // 20)


def design(shared=(), **terms):
    equations = {
        f"{margin}_{index}".removesuffix("_location"): ["constant"] for margin in MARGINS for index in MARGIN_INDICES
    }
    equations["dependence"] = ["constant"]
    for equation, names in ({"departure": ["x1"], "departure_scale": ["x2"], "arrival": ["x2"]} | terms).items():
        equations[equation] = equations.get(equation, []) + names
    return Design(equations, list(shared), {})
