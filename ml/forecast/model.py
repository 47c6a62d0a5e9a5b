"""The stored model: each leg's own delays, rolled along the aircraft and then calibrated."""

import io
import json
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from knockon.ml.forecast.conditions import Columns, Upstream
from knockon.ml.forecast.distributions import BINS, LATE_EDGE_MIN, Delays, at_scores, own_quantiles
from knockon.ml.forecast.legs import Cases, Chains
from knockon.ml.forecast.network import Network, batches
from knockon.ml.forecast.rolling import Own, by_rule, inbound_arrival, roll
from knockon.ml.parallel import in_parallel

_PLAIN_DRAWS = 40
_PLAIN_SCORES = np.array(
    [NormalDist().inv_cdf((draw + 0.5) / _PLAIN_DRAWS) for draw in range(_PLAIN_DRAWS)], np.float32
)
_RANKS = {"low": 4, "median": _PLAIN_DRAWS // 2, "upper": 30, "high": 36}
_NETWORKS = ("own", "calibration", "cancellation")

# For departures and for block times: the shares of their surprise that an airport's day, and its hour, have in common.
Shared = list[list[float]]


@dataclass(frozen=True)
class Names:
    """The carriers and airports that the model has learned. Any other is number 0."""

    carriers: list[str]
    airports: list[str]

    def codes(self, cases: Cases) -> np.ndarray:
        def numbers(known: list[str], present: list[str]) -> np.ndarray:
            number = {name: index for index, name in enumerate(known, 1)}
            return np.array([number.get(name, 0) for name in present], np.int32)

        legs = cases.legs
        carriers, airports = numbers(self.carriers, legs.carriers), numbers(self.airports, legs.airports)
        return np.stack([carriers[legs.carrier], airports[legs.origin], airports[legs.dest]], axis=1)[cases.leg]


@dataclass(frozen=True)
class Prediction:
    """For each case, given that it flies."""

    own: np.ndarray  # Cases × (free, turn, block) × scores.
    departure: Delays
    arrival: Delays
    cancel_probability: np.ndarray
    has_arrival: np.ndarray  # Or its arrival only serves to pass its delay on.


@dataclass(frozen=True)
class Model:
    names: Names
    upstream: Upstream
    own: Network
    calibration: Network
    cancellation: Network
    shared: Shared
    knows_arrivals: bool  # Some files have departures alone.
    # Where the rule won on the held-out days: the log odds of its misses in each bin, before and after leaving.
    rule_odds: list[list[float]] | None = None

    def predict(self, cases: Cases, columns: Columns) -> Prediction:
        codes, chains = self.names.codes(cases), cases.chains
        own = own_delays(self.own, columns, codes, chains)
        drawn = plain_draws(chains, own)
        outputs, nothing = self.calibration(columns | drawn, codes), np.full(len(cases), np.nan)
        anchors = drawn["drawn_departure_median"], drawn["drawn_arrival_median"]
        if self.rule_odds is not None:
            outputs, anchors = np.array(self.rule_odds)[np.isfinite(chains.left).astype(int)], by_rule(chains)
        odds = self.cancellation(columns, codes)[:, 0]
        return Prediction(
            own,
            Delays.of(outputs[:, :BINS], anchors[0], chains.now, chains.left),
            Delays.of(outputs[:, BINS:], anchors[1], chains.now - chains.block, nothing),
            np.where(np.isnan(chains.left), 1 / (1 + np.exp(-odds)), 0),
            cases.legs.has_arrival[cases.leg] & self.knows_arrivals,
        )

    def to_bytes(self) -> bytes:
        networks = {name: getattr(self, name) for name in _NETWORKS}
        facts = {
            "names": vars(self.names),
            "upstream": self.upstream,
            "shared": self.shared,
            "knows_arrivals": self.knows_arrivals,
            "rule_odds": self.rule_odds,
        }
        facts |= {name: network.inputs for name, network in networks.items()}
        arrays = {
            f"{name}.{key}": array for name, network in networks.items() for key, array in network.weights.items()
        }
        np.savez(
            buffer := io.BytesIO(),
            allow_pickle=False,
            facts=np.frombuffer(json.dumps(facts).encode(), np.uint8),
            **arrays,
        )
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Model:
        arrays = dict(np.load(io.BytesIO(content), allow_pickle=False))
        facts = json.loads(arrays.pop("facts").tobytes())
        networks = {
            name: Network(
                facts[name], {key.split(".")[1]: array for key, array in arrays.items() if key.startswith(name)}
            )
            for name in _NETWORKS
        }
        return cls(
            Names(**facts["names"]),
            facts["upstream"],
            shared=facts["shared"],
            knows_arrivals=facts["knows_arrivals"],
            rule_odds=facts.get("rule_odds"),
            **networks,
        )


def least_own(chains: Chains) -> np.ndarray:
    """Cases × (free, turn, block): what the network's quantiles are added to."""
    beyond_block = np.nan_to_num(chains.now - chains.left - chains.block).clip(0)
    return np.stack([chains.now.clip(0), chains.needed_ground, beyond_block], axis=1)


def own_delays(network: Network, columns: Columns, codes: np.ndarray, chains: Chains) -> np.ndarray:
    own, least = network(columns, codes).reshape(len(codes), 3, -1), least_own(chains)
    in_parallel(
        lambda rows: np.add(own_quantiles(own[rows], np), least[rows, :, None], out=own[rows]), batches(len(own))
    )
    return own


def plain_draws(chains: Chains, own: np.ndarray) -> Columns:
    """What the calibration reads of the draws. Every aircraft gets the same evenly spread ones, so they add no noise."""

    def draw(rows: np.ndarray, depth: int) -> Own:
        orders = np.random.RandomState(depth)  # Its numbers never change, so a stored model gets what it learned with.
        ground, block = (orders.permutation(_PLAIN_SCORES) for _ in range(2))
        return Own(*(at_scores(own[rows, part], scores) for part, scores in enumerate((ground, ground, block))))

    departure, arrival = roll(chains, draw, _PLAIN_DRAWS)

    def summary(rows: slice) -> Columns:
        ready = (inbound_arrival(chains, arrival, rows) + chains.needed_ground[rows, None]).clip(-120)
        columns = {
            f"drawn_{name}_{place}": own[rows, part, place]
            for part, name in enumerate(("free", "turn", "block"))
            for place in (3, 5, 8)
        }
        for name, draws in {"departure": departure[rows], "arrival": arrival[rows], "ready": ready}.items():
            ranked = np.sort(draws, axis=1)[:, list(_RANKS.values())]
            columns |= {f"drawn_{name}_{label}": column for label, column in zip(_RANKS, ranked.T, strict=True)}
            columns[f"drawn_{name}_late"] = 4 * (draws - LATE_EDGE_MIN).clip(-5, 5).mean(axis=1)
        return columns

    parts = in_parallel(summary, batches(len(own)))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def day_and_hour(minute: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The spans within which an airport's flights share their luck. Days turn in the American night."""
    return (minute - 9 * 60) // 1440, minute // 60
