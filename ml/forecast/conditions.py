"""The state of a flight's airports, carrier and route at an instant of issue."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from knockon.ml.forecast.legs import LATE_MIN, NEVER, NO_LEG, Cases, Legs
from knockon.ml.forecast.tallies import Tally
from knockon.ml.parallel import in_parallel

HISTORY_DAYS = 21
UPSTREAM_AIRPORTS = 3
_HOUR, _DAY = 60, 1440
_HISTORY = HISTORY_DAYS * _DAY
_SHRINKAGE = 4  # Flights of the usual kind that are added to a mean, so that few flights say little.
_FEW_FLIGHTS = 200  # The same for the mean of all flights, which then leans on a typical value.

Columns = dict[str, np.ndarray]
Upstream = Mapping[str, Mapping[str, float]]  # Each airport's causes, with weights that add up to 1.


@dataclass(frozen=True)
class _Measure:
    least: int
    most: int
    typical: float


@dataclass(frozen=True)
class _Events:
    rows: np.ndarray
    minute: np.ndarray
    values: Columns
    overall: np.ndarray  # Cases × measures: the usual level of all flights.


_DELAY, _OWN, _SHARE = _Measure(-20, 120, 7), _Measure(0, 90, 6), _Measure(0, 100, 18)
_TAXI, _BLOCK, _AIR = _Measure(0, 90, 15), _Measure(-40, 60, -1), _Measure(-90, 60, -16)
_CANCELLED = _Measure(0, 100, 1.5)

# For each kind of event: whose events count, for which of the flight's own keys, and over which windows, in hours.
# `dest` events for the flight's `origin` are thus those of the flights that come to the airport that it leaves.
_WINDOWS: dict[str, dict[str, dict[str, Sequence[int]]]] = {
    "left": {
        "origin": {"origin": (1, 3, 24), "dest": (2,), "origin_upstream": (2,), "dest_upstream": (2,)},
        "dest": {"dest": (1, 3), "origin": (2,)},
        "carrier": {"carrier": (2,)},
        "carrier_origin": {"carrier_origin": (3, 24)},
        "origin_region": {"origin_region": (2,), "dest_region": (2,)},
        "service": {"service": ()},
    },
    "took_off": {
        "origin": {"origin": (1, 3)},
        "dest": {"dest": (2,)},
        "origin_hour": {"origin_hour": ()},
        "carrier_origin": {"carrier_origin": ()},
        "service": {"service": ()},
    },
    "arrived": {
        "dest": {"dest": (1, 3, 24), "origin": (2,)},
        "origin": {"origin": (4,)},
        "dest_hour": {"dest_hour": ()},
        "hour": {"hour": ()},
        "carrier_route": {"carrier_route": (30,)},
        "service": {"service": (4 * 24,)},
    },
    "flew": {
        "dest": {"dest": (1, 3)},
        "route": {"route": (6, 24)},
        "regions": {"regions": (3, 12)},
        "carrier_route": {"carrier_route": ()},
        "service": {"service": ()},
    },
    "settled": {
        "origin": {"origin": (2, 12), "dest": (3,)},
        "dest": {"dest": (2, 12)},
        "carrier": {"carrier": (4,)},
        "carrier_origin": {"carrier_origin": (12,)},
        "carrier_route": {"carrier_route": (24,)},
        "service": {"service": (3 * 24, 8 * 24)},
    },
}
_QUEUES: dict[str, dict[str, Sequence[str]]] = {
    "overdue": {
        "origin": ("origin", "dest", "origin_upstream", "dest_upstream"),
        "dest": ("dest", "origin"),
        "carrier_origin": ("carrier_origin",),
        "route": ("route",),
    },
    "held": {"origin": ("origin",), "dest": ("dest", "origin")},
    "taxiing": {"origin": ("origin",), "dest": ("dest",)},
    "unarrived": {"dest": ("dest", "origin")},
}
# These pool so many flights that their usual level would only tell a model which week it is.
_TOO_BROAD = ("carrier", "origin", "dest", "origin_region")


def conditions(cases: Cases, upstream: Upstream, since: np.ndarray) -> Columns:
    """Events before `since` count as not loaded."""
    reader = _Reader(cases, upstream, since)
    queues = _queues(cases.legs)
    events = dict(zip(_WINDOWS, in_parallel(reader.known, list(_events(cases.legs).values())), strict=True))
    work = [partial(reader.means, kind, events[kind], by) for kind, groups in _WINDOWS.items() for by in groups]
    work += [partial(reader.waiting, kind, *queues[kind], by) for kind, groups in _QUEUES.items() for by in groups]

    def columns(read: Callable[[], Iterator[tuple[str, np.ndarray]]]) -> Columns:
        return {name: values.astype(np.float32) for name, values in read()}

    parts = in_parallel(columns, [*work, partial(reader.demand)])
    return {name: values for part in parts for name, values in part.items()}


def tells_of_today(name: str) -> bool:
    return "_for_" in name and "_usual_" not in name and not name.endswith("_trust")


def _ready(legs: Legs) -> np.ndarray:
    """When a flight is due and its aircraft has had its turn."""
    is_linked = (legs.previous != NO_LEG) & (legs.dest[legs.previous] == legs.origin)
    return np.maximum(legs.due_out, np.where(is_linked, legs.gate_in[legs.previous] + legs.needed_ground, 0))


def _events(legs: Legs) -> dict[str, tuple[np.ndarray, dict[str, tuple[np.ndarray, _Measure]]]]:
    """Each kind's minute, and its measures."""
    departure, arrival = legs.gate_out - legs.due_out, legs.gate_in - legs.due_in
    has_left, has_taken_off = legs.gate_out < NEVER, legs.wheels_off < NEVER
    # An inbound leg that lands after the flight has left brought another aircraft, and was not known by then.
    own = np.where(legs.gate_in[legs.previous] < legs.gate_out, legs.gate_out - _ready(legs), departure)
    landed = np.where(has_left & legs.has_arrival, legs.gate_in, NEVER)
    return {
        "left": (
            legs.gate_out,
            {"delay": (departure, _DELAY), "late": (100 * (departure >= LATE_MIN), _SHARE), "own": (own, _OWN)},
        ),
        "took_off": (np.where(has_left, legs.wheels_off, NEVER), {"taxi": (legs.wheels_off - legs.gate_out, _TAXI)}),
        "arrived": (
            landed,
            {
                "delay": (arrival, _DELAY),
                "late": (100 * (arrival >= LATE_MIN), _SHARE),
                "block": (arrival - departure, _BLOCK),
            },
        ),
        "flew": (
            np.where(has_taken_off, np.maximum(landed, legs.wheels_off), NEVER),
            {"air": (legs.gate_in - legs.wheels_off - legs.block, _AIR)},
        ),
        "settled": (
            np.minimum(legs.gate_out, legs.cancelled),
            {"cancelled": (100 * (legs.cancelled <= legs.gate_out), _CANCELLED)},
        ),
    }


def _queues(legs: Legs) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """The minutes at which a flight joins and leaves each."""
    is_seen = legs.due_out < legs.seen_until
    return {
        "overdue": (np.where(is_seen, legs.due_out, NEVER), legs.awaited_out),
        "held": (np.where(is_seen, _ready(legs), NEVER), legs.awaited_out),
        "taxiing": (np.where(legs.reports_take_off, legs.gate_out, NEVER), legs.taxied),
        "unarrived": (np.where(is_seen, legs.due_in, NEVER), legs.awaited_in),
    }


def _keys(legs: Legs) -> Columns:
    def pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return first * (second.max(initial=0) + 1) + second

    def region(end: str) -> np.ndarray:
        north, east = (legs.rows[f"{end}_{axis}"].fill_null(0).to_numpy() // 5 for axis in ("latitude", "longitude"))
        return ((north + 18) * 73 + east + 36).astype(np.int64)

    route, regions = pair(legs.origin, legs.dest), (region("origin"), region("dest"))
    carrier_route, hour = pair(legs.carrier, route), (legs.local // _HOUR % 24).astype(np.int64)
    return {
        "origin": legs.origin,
        "dest": legs.dest,
        "carrier": legs.carrier,
        "route": route,
        "origin_region": regions[0],
        "dest_region": regions[1],
        "regions": pair(*regions),
        "carrier_origin": pair(legs.carrier, legs.origin),
        "carrier_route": carrier_route,
        "hour": hour,
        "origin_hour": pair(legs.origin, hour),
        "dest_hour": pair(legs.dest, legs.due_in // _HOUR % 24),
        # Flight numbers change more often than the habit of flying a route at a time of day.
        "service": pair(carrier_route, hour),
    }


class _Reader:
    def __init__(self, cases: Cases, upstream: Upstream, since: np.ndarray) -> None:
        self._cases, self._since, self._keys = cases, since, _keys(cases.legs)
        number = {airport: index for index, airport in enumerate(cases.legs.airports)}
        self._causes = np.zeros((len(number), UPSTREAM_AIRPORTS), np.int64)
        self._weights = np.zeros(self._causes.shape, np.float32)
        for airport in upstream.keys() & number.keys():
            for place, (cause, weight) in enumerate(upstream[airport].items()):
                if cause in number:
                    self._causes[number[airport], place] = number[cause]
                    self._weights[number[airport], place] = weight

    def _sums(self, tally: Tally, whose: str, starts: Sequence[np.ndarray]) -> list[np.ndarray]:
        now, key = self._cases.now, self._keys[whose.removesuffix("_upstream")][self._cases.leg]
        if not whose.endswith("_upstream"):
            return tally.between(key, starts, now)
        each = [
            np.stack(tally.between(causes[key], starts, now)) * weights[key, None].astype(float)
            for causes, weights in zip(self._causes.T, self._weights.T, strict=True)
        ]
        return list(np.sum(each, axis=0))

    def _starts(self, *spans: int) -> list[np.ndarray]:
        return [np.maximum(self._cases.now - span, self._since) for span in spans]

    def known(self, kind: tuple[np.ndarray, dict[str, tuple[np.ndarray, _Measure]]]) -> _Events:
        minute, measures = kind
        rows = np.flatnonzero(minute < self._cases.now.max())
        values = {name: each[rows].clip(measure.least, measure.most) for name, (each, measure) in measures.items()}
        tally = Tally(np.zeros(len(rows), np.int64), minute[rows], list(values.values()))
        [whole] = tally.between(np.zeros(len(self._cases), np.int64), self._starts(_HISTORY), self._cases.now)
        typical = np.array([measure.typical for _, measure in measures.values()])
        return _Events(
            rows, minute[rows], values, (whole[:, 1:] + _FEW_FLIGHTS * typical) / (whole[:, :1] + _FEW_FLIGHTS)
        )

    def means(self, kind: str, events: _Events, by: str) -> Iterator[tuple[str, np.ndarray]]:
        """Each measure's usual level, and how far it was above that in each window."""
        measures, typical = events.values, events.overall
        tally = Tally(self._keys[by][events.rows], events.minute, list(measures.values()))
        for whose, windows in _WINDOWS[kind][by].items():
            whole, *recent = self._sums(tally, whose, self._starts(_HISTORY, *(hours * _HOUR for hours in windows)))
            usual, name = (
                (whole[:, 1:] + _SHRINKAGE * typical) / (whole[:, :1] + _SHRINKAGE),
                f"{kind}_{by}_for_{whose}",
            )
            if by == whose and by not in _TOO_BROAD:
                yield from (
                    (f"{name}_usual_{measure}", column) for measure, column in zip(measures, usual.T, strict=True)
                )
            if by == "service":
                yield f"{name}_trust", whole[:, 0] / (whole[:, 0] + _SHRINKAGE)
            for hours, sums in zip(windows, recent, strict=True):
                above = (sums[:, 1:] - sums[:, :1] * usual) / (sums[:, :1] + _SHRINKAGE)
                yield from (
                    (f"{name}_{hours}h_{measure}", column) for measure, column in zip(measures, above.T, strict=True)
                )

    def waiting(self, kind: str, joins: np.ndarray, leaves: np.ndarray, by: str) -> Iterator[tuple[str, np.ndarray]]:
        """How many wait, and for how long they have, against how many have come up in the last two hours."""
        now = self._cases.now
        rows = np.flatnonzero((joins < now.max()) & (joins >= now.min() - _DAY))
        key, joins = self._keys[by][rows], joins[rows].astype(np.int64)
        # Each is gone within half a day, so none that has joined before the last day is still there.
        leaves = np.clip(leaves[rows], joins, joins + _DAY // 2)
        signs = np.repeat([1, -1], len(rows))
        tally = Tally(np.tile(key, 2), np.concatenate([joins, leaves]), [signs, signs * np.tile(joins, 2), signs > 0])
        for whose in _QUEUES[kind][by]:
            whole, recent = self._sums(tally, whose, [np.zeros_like(now), now - 2 * _HOUR])
            count, flow = whole[:, 1], recent[:, 3] + _SHRINKAGE
            yield f"{kind}_{by}_for_{whose}_share", 20 * count / flow
            yield f"{kind}_{by}_for_{whose}_wait", (count * now - whole[:, 2]) / flow

    def demand(self) -> Iterator[tuple[str, np.ndarray]]:
        """Flights due at each end just before this one."""
        legs, leg = self._cases.legs, self._cases.leg
        for end, key, due in (("origin", legs.origin, legs.due_out), ("dest", legs.dest, legs.due_in)):
            rows, until = np.flatnonzero((due >= due[leg].min() - _DAY) & (due < NEVER)), due[leg] + 1
            counts = Tally(key[rows], due[rows]).between(key[leg], [until - 15, until - _HOUR], until)
            yield from (
                (f"demand_{end}_{span}", count[:, 0]) for span, count in zip(("15min", "1h"), counts, strict=True)
            )
