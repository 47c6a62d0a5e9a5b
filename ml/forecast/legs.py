"""Flights in the order in which their aircraft fly them, and those that a forecast has to follow."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

NEVER = 1 << 29  # The minute of an event that has not happened.
NO_LEG = -1
LATE_MIN = 15
# An aircraft that rests this long, after a leg that is itself this far off, starts afresh.
_REST_MIN = 360
_LONGEST_GROUND_MIN = 3 * 1440


class Legs:
    """Rows of marts.flight_legs, as arrays. Times are minutes since 1970, and an event is known once it is past."""

    def __init__(self, rows: pl.DataFrame) -> None:
        aircraft = pl.col("tail_number").hash()
        self.rows = rows = rows.sort(aircraft, "due_out_minute", "flight_id")

        def minutes(name: str) -> np.ndarray:
            return rows[f"{name}_minute"].fill_null(NEVER).to_numpy()

        self.due_out, self.due_in, self.local = minutes("due_out"), minutes("due_in"), minutes("local")
        self.gate_out, self.wheels_off, self.gate_in = minutes("gate_out"), minutes("wheels_off"), minutes("gate_in")
        self.awaited_out, self.awaited_in, self.taxied = (
            minutes("awaited_out"),
            minutes("awaited_in"),
            minutes("taxied"),
        )
        self.estimated_out, self.estimated_in = minutes("estimated_out"), minutes("estimated_in")
        self.cancelled, self.followed, self.seen_until = (
            minutes("cancelled"),
            minutes("followed"),
            minutes("seen_until"),
        )
        self.needed_ground = rows["needed_ground_min"].to_numpy()
        self.has_tail = rows["tail_number"].is_not_null().to_numpy()
        self.reports_take_off = rows["reports_take_off"].to_numpy()
        self.airports, (self.origin, self.dest) = _numbered(rows["origin"], rows["dest"])
        self.carriers, (self.carrier,) = _numbered(rows["carrier"].fill_null(""))
        follows = (rows["tail_number"] == rows["tail_number"].shift()).fill_null(False).to_numpy()
        self.previous = np.where(follows, np.arange(len(rows)) - 1, NO_LEG)
        self.has_arrival = self.due_in < NEVER
        self.block = np.where(self.has_arrival, self.due_in - self.due_out, 0)

    def are_open(self, issue: int) -> np.ndarray:
        """Those without an outcome. A finished record has some after its present, as the next day's flights begin."""
        return (self.followed >= issue) & (self.gate_in == NEVER) & (self.cancelled == NEVER)

    def inbound(self, leg: np.ndarray, issue: np.ndarray) -> np.ndarray:
        """The leg that brings each one's aircraft, by what is known at the issue."""
        earlier = self.previous[leg]
        while (is_dropped := (earlier != NO_LEG) & (self.cancelled[earlier] < issue)).any():
            earlier[is_dropped] = self.previous[earlier[is_dropped]]
        ground = self.due_out[leg] - self.due_in[earlier]
        is_lost = (self.followed[earlier] < issue) & (self.gate_in[earlier] >= issue)
        has_rested = (ground >= _REST_MIN) & (self.due_out[earlier] > issue + _REST_MIN)
        is_linked = (
            (self.dest[earlier] == self.origin[leg]) & self.has_arrival[earlier] & (ground < _LONGEST_GROUND_MIN)
        )
        return np.where((earlier != NO_LEG) & is_linked & ~is_lost & ~has_rested, earlier, NO_LEG)


def _numbered(*columns: pl.Series) -> tuple[list[str], list[np.ndarray]]:
    names = pl.concat([column.unique() for column in columns]).unique().sort().to_list()
    return names, [column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int64) for column in columns]


@dataclass(frozen=True)
class Cases:
    """Each is a leg that has yet to arrive, at an instant of issue. An aircraft's earlier such legs are cases too."""

    legs: Legs
    leg: np.ndarray
    issue: np.ndarray
    is_asked: np.ndarray  # Or it is here only for its aircraft's later legs.
    inbound: np.ndarray  # The leg that brings its aircraft.
    parent: np.ndarray  # That leg's case, unless it has arrived.
    hides_tail: np.ndarray

    @classmethod
    def of(cls, legs: Legs, leg: np.ndarray, issue: np.ndarray | int, hides_tail: np.ndarray | bool = False) -> Cases:
        def keys(leg: np.ndarray, issue: np.ndarray, hides_tail: np.ndarray | bool) -> np.ndarray:
            return (leg.astype(np.int64) << 31) + 2 * issue.astype(np.int64) + hides_tail

        def unpacked(key: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
            leg, issue, hides_tail = key >> 31, (key & (1 << 31) - 1) >> 1, key & 1 == 1
            inbound = np.where(hides_tail, NO_LEG, legs.inbound(leg, issue))
            return leg, issue, inbound, (inbound != NO_LEG) & (legs.followed[inbound] >= issue)

        issue = np.broadcast_to(issue, leg.shape)
        asked = newest = np.unique(keys(leg, issue, hides_tail)[legs.followed[leg] >= issue])
        found = [asked]
        while len(newest):
            _, issue, inbound, is_awaited = unpacked(newest)
            newest = keys(inbound, issue, False)[is_awaited]
            found.append(newest := newest[~np.isin(newest, asked)])
        key = np.unique(np.concatenate(found))
        leg, issue, inbound, is_awaited = unpacked(key)
        parent = np.where(is_awaited, np.searchsorted(key, keys(inbound, issue, False)), NO_LEG)
        return cls(legs, leg, issue, np.isin(key, asked), inbound, parent, key & 1 == 1)

    def __len__(self) -> int:
        return len(self.leg)

    @cached_property
    def now(self) -> np.ndarray:
        """Where a feed has stopped, what it last showed is all that is known: its flights are not overdue."""
        return np.minimum(self.issue, self.legs.seen_until[self.leg])

    @cached_property
    def chains(self) -> Chains:
        legs, leg, due = self.legs, self.leg, self.legs.due_out[self.leg]

        def since_due(minute: np.ndarray, is_known: np.ndarray | bool = True) -> np.ndarray:
            return np.where(is_known, minute - due, np.nan).astype(np.float32)

        has_landed = (self.inbound != NO_LEG) & (self.parent == NO_LEG)
        return Chains(
            parent=self.parent,
            now=since_due(self.now),
            left=since_due(legs.gate_out[leg], legs.gate_out[leg] < self.issue),
            landed=since_due(legs.gate_in[self.inbound], has_landed),
            ground=-since_due(legs.due_in[self.inbound], self.inbound != NO_LEG),
            needed_ground=legs.needed_ground[leg].astype(np.float32),
            block=legs.block[leg].astype(np.float32),
        )


@dataclass(frozen=True)
class Chains:
    """What rolling delay along the aircraft takes of each case. Times are minutes after its scheduled departure."""

    parent: np.ndarray
    now: np.ndarray
    left: np.ndarray  # NaN if it has not.
    landed: np.ndarray  # When the inbound leg reached the gate; NaN if it has not.
    ground: np.ndarray  # As scheduled; NaN without an inbound leg.
    needed_ground: np.ndarray
    block: np.ndarray

    @cached_property
    def least_turn(self) -> np.ndarray:
        """What a turn takes after a late arrival. A schedule that allows less than it needs is no fault of that arrival."""
        return np.fmin(self.needed_ground, self.ground.clip(0))

    @cached_property
    def levels(self) -> list[np.ndarray]:
        """The cases that wait for no other, then those that wait for one of these, and so on."""
        depth, above = np.zeros(len(self.parent), int), self.parent
        while (waits := above != NO_LEG).any():
            depth += waits
            above = np.where(waits, self.parent[above], NO_LEG)
        return np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])
