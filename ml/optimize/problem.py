"""Which whole numbers of flights may move one slot later, and what each plan costs.

A plan is kinds × slots: the departures and the arrivals that leave each slot for the next. Nothing leaves the last slot,
so the reservoir of moved flights ends empty. Plans come in batches, along a first axis.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Problem:
    """Arrays are kinds × slots, and for `slopes` kinds × slots × the twin's four demands."""

    flights: np.ndarray
    movable: np.ndarray
    least: np.ndarray
    most: np.ndarray
    delay_min: np.ndarray  # Each flight's excess taxi-out, or arrival delay, under the schedule as it is.
    slopes: np.ndarray
    cost_of_a_move: float

    @cached_property
    def limits(self) -> np.ndarray:
        """The most that can leave each slot and still be absorbed by the end."""
        limits = np.zeros_like(self.flights)
        for slot in range(self.flights.shape[1] - 2, -1, -1):
            room = self.most[:, slot + 1] - self.flights[:, slot + 1] + limits[:, slot + 1]
            limits[:, slot] = np.minimum(room, self.movable[:, slot])
        return limits

    def repaired(self, wishes: np.ndarray) -> np.ndarray:
        """The nearest plans that are whole and keep every slot within its bounds."""
        plans, arriving = np.clip(np.rint(wishes), 0, self.limits).astype(int), 0
        fewest, most = self.flights - self.most, self.flights - self.least
        for slot in range(plans.shape[2]):
            arriving = plans[..., slot] = np.minimum(
                np.maximum(plans[..., slot], arriving + fewest[:, slot]), arriving + most[:, slot]
            )
        return plans

    def demand(self, plans: np.ndarray) -> np.ndarray:
        return self.flights - np.diff(plans, axis=2, prepend=0)

    def delays(self, plans: np.ndarray) -> np.ndarray:
        """Plans × slots: all flights' excess taxi-out and arrival delay, as the twin sees them."""
        after = self.demand(plans)
        added = (after - self.flights).transpose(0, 2, 1)
        before = np.concatenate([0 * added[:, :1], added[:, :-1]], axis=1)
        change = np.einsum("psd,ksd->pks", np.concatenate([added, before], axis=2), self.slopes)
        each = np.maximum(self.delay_min + change, 0)
        # A departure meets its new slot's queue. An arrival brings its delay with it, so only the change counts.
        carried = np.diff(plans[:, 1] * self.delay_min[1], axis=1, prepend=0)
        return (
            after[:, 0] * each[:, 0]
            + after[:, 1] * (each[:, 1] - self.delay_min[1])
            + self.flights[1] * self.delay_min[1]
            - carried
        )

    def costs(self, plans: np.ndarray) -> np.ndarray:
        return self.delays(plans).sum(axis=1) + self.cost_of_a_move * plans.sum(axis=(1, 2))
