"""Chooses the shifts that cut the expected inherited delay most."""

import numpy as np

from knockon.ml.retime.programme import STEPS, Programme
from knockon.ml.retime.rolling import costs_of_changes, replay
from knockon.ml.retime.schedule import STEP_MIN, Legs, Limits

_ROUNDS = 3
_TOLERANCE = 1e-3  # Of the inherited minutes without any shift.
_AMPLE_SLACK_MIN = 240


class Planner:
    """What a turn's minutes are worth depends on the turns around it, so each round prices them anew on the last plan."""

    def __init__(self, legs: Legs, limits: Limits, ready: np.ndarray, move_cost: float) -> None:
        self._legs, self._as_scheduled, self._move_cost = legs, ready, move_cost
        self._turns = np.flatnonzero(
            legs.passes_on & (legs.slack < _AMPLE_SLACK_MIN) & (legs.service != legs.inbound_service)
        )
        count = legs.service.max() + 1
        pairs = (legs.inbound_service * count + legs.service)[self._turns]
        priced, self._pair = np.unique(
            np.searchsorted(limits.inbound * count + limits.outbound, pairs), return_inverse=True
        )
        self._programme = Programme(legs, limits, priced, move_cost)
        self._best = np.zeros(count, int)
        self._tolerance = _TOLERANCE * self._cost(self._best)

    def shifts(self, budget_min: float) -> np.ndarray:
        """Each service's, in minutes. It starts from the last call's plan, so budgets must come in rising order."""
        shifts, least, costs = self._best, self._cost(self._best), None
        for _ in range(_ROUNDS):
            # Averaging keeps two turns of one aircraft from each leaving the work to the other, and then both doing it.
            costs = self._prices(shifts) if costs is None else (costs + self._prices(shifts)) / 2
            shifts = self._programme.solve(costs, budget_min, self._tolerance)
            if (cost := self._cost(shifts)) < least:
                self._best, least = shifts, cost
        return self._best

    def _ready(self, shifts: np.ndarray) -> np.ndarray:
        return replay(self._as_scheduled, self._legs.added_ground(shifts).astype(float))

    def _cost(self, shifts: np.ndarray) -> float:
        inherited = self._ready(shifts).clip(0).sum(dtype=float) / self._as_scheduled.shape[1]
        return inherited + self._move_cost * np.abs(shifts[self._legs.service]).sum()

    def _prices(self, shifts: np.ndarray) -> np.ndarray:
        changes = STEP_MIN * STEPS - self._legs.added_ground(shifts)[self._turns, None]
        costs = costs_of_changes(self._ready(shifts), self._turns, changes)
        return np.stack([np.bincount(self._pair, column) for column in costs.T], axis=1)
