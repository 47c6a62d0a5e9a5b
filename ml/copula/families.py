"""The copula families. Each gives C(u, v) and its slopes in u, v and θ, in forms that neither overflow nor cancel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, ndtr, ndtri, owens_t, spence

Array = np.ndarray
Surface = tuple[Array, Array, Array, Array]


@dataclass(frozen=True)
class Family:
    inside: Callable[[Array, Array, Array], Surface]
    link: Callable[[Array], tuple[Array, Array]]  # From any real index to θ, and its slope.
    tau: Callable[[Array], Array]

    def surface(self, u: Array, v: Array, theta: Array) -> Surface:
        """On the edges of the unit square every copula is uv, and most flights' cells have corners there."""
        value, by_u, by_v, by_theta = u * v, v.copy(), u.copy(), np.zeros_like(u)
        rows = np.flatnonzero((value > 1e-200) & (u < 1) & (v < 1))
        value[rows], by_u[rows], by_v[rows], by_theta[rows] = self.inside(u[rows], v[rows], theta[rows])
        return value, by_u, by_v, by_theta


def _gaussian(u: Array, v: Array, rho: Array) -> Surface:
    x, y = (np.where(z == 0, 1e-15, z) for z in (ndtri(u), ndtri(v)))
    spread = np.sqrt(1 - rho**2)
    y_given_x, x_given_y = (y - rho * x) / spread, (x - rho * y) / spread
    value = (u + v - (x * y < 0)) / 2 - owens_t(x, y_given_x / x) - owens_t(y, x_given_y / y)
    return value, ndtr(y_given_x), ndtr(x_given_y), np.exp(-(x**2 + y_given_x**2) / 2) / (2 * np.pi * spread)


def _fgm(u: Array, v: Array, theta: Array) -> Surface:
    bump_u, bump_v = u * (1 - u), v * (1 - v)
    return (
        u * v + theta * bump_u * bump_v,
        v + theta * (1 - 2 * u) * bump_v,
        u + theta * (1 - 2 * v) * bump_u,
        bump_u * bump_v,
    )


def _frank(u: Array, v: Array, theta: Array) -> Surface:
    exp_u, exp_v, whole = np.exp(-theta * u), np.exp(-theta * v), -np.expm1(-theta)
    part_u, part_v = -exp_u * np.expm1(-theta * v), -exp_v * np.expm1(-theta * u)
    total = part_u - exp_v * np.expm1(-theta * (1 - v))
    value, rest = -np.log(total / whole) / theta, np.exp(-theta)
    by_theta = -(value + (rest - u * part_u - v * part_v) / total - rest / whole) / theta
    return value, part_u / total, part_v / total, by_theta


def _clayton(u: Array, v: Array, theta: Array) -> Surface:
    a, b = -np.log(u), -np.log(v)
    top = np.maximum(a, b)
    part_u, part_v = np.exp(theta * (a - top)), np.exp(theta * (b - top))
    total = part_u + part_v - np.exp(-theta * top)
    log_value = -top - np.log(total) / theta
    value, share_u, share_v = np.exp(log_value), part_u / total, part_v / total
    return value, value * share_u / u, value * share_v / v, -value * (log_value + share_u * a + share_v * b) / theta


def _gumbel(u: Array, v: Array, theta: Array) -> Surface:
    a, b = -np.log(u), -np.log(v)
    log_a, log_b = np.log(a), np.log(b)
    log_norm = np.logaddexp(theta * log_a, theta * log_b) / theta
    norm, share_u = np.exp(log_norm), np.exp(theta * (log_a - log_norm))
    value, share_v = np.exp(-norm), np.exp(theta * (log_b - log_norm))
    by_theta = -value * norm * (share_u * log_a + share_v * log_b - log_norm) / theta
    return value, value * norm * share_u / (a * u), value * norm * share_v / (b * v), by_theta


def _joe(u: Array, v: Array, theta: Array) -> Surface:
    a, b = np.log1p(-u), np.log1p(-v)
    top = np.maximum(a, b)
    power_u, power_v, unit = np.exp(theta * (a - top)), np.exp(theta * (b - top)), np.exp(theta * top)
    both = power_u * power_v * unit
    total = power_u + power_v - both
    log_rest = top + np.log(total) / theta
    rest, share_u, share_v = np.exp(log_rest), (power_u - both) / total, (power_v - both) / total
    return (
        1 - rest,
        rest * share_u / (1 - u),
        rest * share_v / (1 - v),
        -rest * (share_u * a + share_v * b - log_rest) / theta,
    )


def _above(least: float) -> Callable[[Array], tuple[Array, Array]]:
    def link(index: Array) -> tuple[Array, Array]:
        excess = np.exp(np.clip(index, -8, 5))
        return least + excess, excess * ((index > -8) & (index < 5))

    return link


def _correlation(index: Array) -> tuple[Array, Array]:
    rho = np.tanh(np.clip(index, -5, 5))
    return rho, (1 - rho**2) * (np.abs(index) < 5)


def _frank_tau(theta: Array) -> Array:
    rest = -np.expm1(-theta)
    debye = (np.pi**2 / 6 + theta * np.log(rest) - spence(rest)) / theta
    return np.where(theta < 0.01, theta / 9, 1 + 4 * (debye - 1) / theta)


def _joe_tau(theta: Array) -> Array:
    theta = np.where(np.abs(theta - 2) < 1e-6, 2 + 1e-6, theta)
    return 1 + 2 * (digamma(2) - digamma(2 / theta + 1)) / (2 - theta)


FAMILIES = {
    "gaussian": Family(_gaussian, _correlation, lambda rho: 2 * np.arcsin(rho) / np.pi),
    # Delays depend on each other more than FGM can, and a sine reaches its limit of 1 at a finite index.
    "fgm": Family(_fgm, lambda index: (np.sin(index), np.cos(index)), lambda theta: 2 * theta / 9),
    "frank": Family(_frank, _above(0), _frank_tau),
    "clayton": Family(_clayton, _above(0), lambda theta: theta / (theta + 2)),
    "joe": Family(_joe, _above(1), _joe_tau),
    "gumbel": Family(_gumbel, _above(1), lambda theta: 1 - 1 / theta),
}
INDEPENDENT = "independent"
