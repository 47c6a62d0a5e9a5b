"""Many possible courses of the whole network's day."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knockon.ml.forecast.distributions import Delays, at_scores
from knockon.ml.forecast.legs import NO_LEG, Cases, Chains
from knockon.ml.forecast.model import Prediction, Shared, day_and_hour
from knockon.ml.forecast.rolling import Change, Own, inbound_arrival, roll
from knockon.ml.parallel import in_parallel

DRAWS = 128


@dataclass(frozen=True)
class Draws:
    """Cases × draws. Rolling `own` along the aircraft gives these delays back."""

    chains: Chains
    departure: np.ndarray
    arrival: np.ndarray
    is_cancelled: np.ndarray
    own: Own

    def changed(self, change: Change) -> Draws:
        """With the same luck, so that every difference comes from the change."""

        def own(rows: np.ndarray, depth: int) -> Own:
            return Own(self.own.free[rows], self.own.turn[rows], self.own.block[rows])

        departure, arrival = roll(self.chains, own, DRAWS, change)
        return replace(self, departure=departure, arrival=arrival).explained()

    def explained(self) -> Draws:
        """Moves each leg's own delays by as much as its delay differs from what they give."""
        free = np.maximum(self.own.free, self.chains.now[:, None])
        offset = self.departure - np.fmax(free, inbound_arrival(self.chains, self.arrival, slice(None)) + self.own.turn)
        return replace(self, own=Own(free + offset, self.own.turn + offset, self.arrival - self.departure))

    @cached_property
    def inherited(self) -> np.ndarray:
        """The mean minutes that each case leaves late for want of its aircraft, as marts.turnarounds counts them."""
        chains = self.chains
        turn = chains.least_turn[:, None]
        ready = inbound_arrival(chains, self.arrival, slice(None)) + turn
        return np.nan_to_num(np.minimum(ready, self.departure) * ~np.isnan(self.own.turn)).clip(0).mean(axis=1)


def draw_day(shared: Shared, cases: Cases, prediction: Prediction, seed: int) -> Draws:
    """The rolled draws say what goes with what. Each flight's are then stretched to its calibrated distribution."""
    legs, leg, chains = cases.legs, cases.leg, cases.chains
    *ends, luck = np.random.default_rng(seed).spawn(3)

    def scores(end: int) -> np.ndarray:
        airport, due = ((legs.origin, legs.due_out), (legs.dest, legs.due_in))[end]
        total = ends[end].standard_normal((len(cases), DRAWS), np.float32) * np.float32((1 - sum(shared[end])) ** 0.5)
        for share, span in zip(shared[end], day_and_hour(due[leg]), strict=True):
            groups, group = np.unique((airport[leg] << 32) + span, return_inverse=True)
            total += (ends[end].standard_normal((len(groups), DRAWS), np.float32) * np.float32(share**0.5))[group]
        return total

    ground, block = in_parallel(scores, [0, 1])
    free, turn, blocks = in_parallel(
        lambda part: at_scores(prediction.own[:, part], (ground, ground, block)[part]), [0, 1, 2]
    )
    departure, arrival = roll(chains, lambda rows, _: Own(free[rows], turn[rows], blocks[rows]), DRAWS)

    def stretched(event: tuple[Delays, np.ndarray]) -> np.ndarray:
        delays, rolled = event
        np.put_along_axis(rolled, rolled.argsort(axis=1), delays.quantiles((np.arange(DRAWS) + 0.5) / DRAWS), axis=1)
        return rolled

    # Draws that the clock has cut off are equal, and would otherwise rank in the same order for every flight.
    events = [(prediction.departure, departure + ground / 100), (prediction.arrival, arrival + block / 100)]
    departure, arrival = in_parallel(stretched, events)
    is_cancelled = luck.random((len(cases), DRAWS), np.float32) < prediction.cancel_probability[:, None]
    turn[is_cancelled[chains.parent] & (chains.parent != NO_LEG)[:, None]] = np.nan  # Another aircraft stands in.
    return Draws(chains, departure, arrival, is_cancelled, Own(free, turn, blocks)).explained()
