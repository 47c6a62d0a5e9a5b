"""A carrier's flights along their aircraft, and what limits their shifts."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from knockon.ml.results import FLIGHT_NAME, UnusableInput

STEP_MIN = 5
MOST_STEPS = 3
NO_LEG = -1
FIXED = 0  # The service of every flight that keeps its time.
_NIGHT_STOP_MIN = 240
_MINUTE_OF_DAY = pl.col("scheduled_departure_local").dt.time()


@dataclass(frozen=True)
class Records:
    """Rows of marts.leg_delays. The last two reach a few days beyond the period, for the turns at its ends."""

    carrier: str
    first: date
    last: date
    history: pl.DataFrame  # The days before.
    planned: pl.DataFrame  # As known when the period began.
    flown: pl.DataFrame  # As known now.

    @property
    def is_asked(self) -> pl.Expr:
        return pl.col("carrier").eq_missing(self.carrier) & pl.col("flight_date").is_between(self.first, self.last)


class Legs:
    """Flights with their turns, in an order in which each follows its inbound leg.

    A service is a flight that repeats. It has one shift, and `services` numbers them.
    """

    def __init__(self, rows: pl.DataFrame, is_asked: pl.Expr, services: pl.DataFrame) -> None:
        rows = rows.with_columns(is_asked=is_asked).join(services, "flight_id", "left").sort("flight_id")
        self.rows = rows = rows[_along_aircraft(_inbound_rows(rows))]
        self.inbound = _inbound_rows(rows)
        self.is_asked = rows["is_asked"].to_numpy()
        self.service = rows["service"].fill_null(FIXED).to_numpy().astype(np.int64)
        self.is_turn = self.inbound != NO_LEG
        self.inbound_service = np.where(self.is_turn, self.service[self.inbound], FIXED)
        self.slack = rows["slack_min"].fill_null(0).to_numpy()
        self.ground = rows["scheduled_ground_min"].fill_null(0).to_numpy()

    @cached_property
    def passes_on(self) -> np.ndarray:
        """A swap is an accident of its day, which no plan can count on."""
        return self.is_turn & (self.ground >= 0)

    @cached_property
    def is_day_turn(self) -> np.ndarray:
        """Time added to these makes the aircraft's day longer. Time taken from a night stop does not make it shorter."""
        day = self.rows["flight_date"].to_numpy()
        return self.is_turn & self.is_asked & ((day == day[self.inbound]) | (self.ground < _NIGHT_STOP_MIN))

    def added_ground(self, shifts: np.ndarray) -> np.ndarray:
        """The minutes that each leg's turn gains from these shifts of the services."""
        return (shifts[self.service] - shifts[self.inbound_service]) * self.is_turn


def services_of(records: Records, pinned: list[str]) -> pl.DataFrame:
    """The `service` of each `flight_id` in the period. `pinned` has flights' names and airports."""
    rows = records.planned.filter(records.is_asked).with_columns(name=FLIGHT_NAME)
    if unknown := sorted(set(pinned) - {*rows["name"], *rows["origin"], *rows["dest"]}):
        raise UnusableInput(
            f"The pinned {unknown[0]} is no flight or airport of this schedule. Write them as {records.carrier}123 and ORD."
        )
    # Without a number, only its time tells one flight from the next.
    key = pl.struct(
        "origin", "dest", "flight_number", time=pl.when(pl.col("flight_number").is_null()).then(_MINUTE_OF_DAY)
    )
    is_pinned = pl.any_horizontal(pl.col("name", "origin", "dest").is_in(pinned))
    return rows.select("flight_id", service=pl.when(is_pinned).then(FIXED).otherwise(key.rank("dense")))


@dataclass(frozen=True)
class Limits:
    """For pairs of services, the fewest steps by which the second's shift may exceed the first's."""

    inbound: np.ndarray
    outbound: np.ndarray
    least_steps: np.ndarray

    @classmethod
    def of(cls, planned: Legs, flown: Legs) -> Limits:
        turns = [
            pl.DataFrame(
                {"inbound": legs.inbound_service, "outbound": legs.service, "steps": -(legs.slack // STEP_MIN)}
            )
            .filter(legs.is_turn)
            .cast(pl.Int64)
            for legs in (planned, flown)
        ]
        pairs = (
            pl.concat([*turns, _unseen_turns(planned)])
            .filter(pl.col("inbound") != pl.col("outbound"))
            .group_by("inbound", "outbound")
            .agg(pl.col("steps").max().clip(-2 * MOST_STEPS))
            .sort("inbound", "outbound")
        )
        return cls(*(column.to_numpy() for column in pairs))


def _unseen_turns(legs: Legs) -> pl.DataFrame:
    """Where an aircraft usually goes on from another airport, it flies a leg that is not on record, as BTS's go abroad.

    Nothing is known of the turns on either side of that, so they are not squeezed at all.
    """
    rows = (
        legs.rows.with_columns(service=legs.service)
        .drop_nulls("tail_number")
        .sort("scheduled_departure_utc", "flight_id")
        .select(
            "service",
            leaves=(pl.col("dest") != pl.col("origin").shift(-1)).over("tail_number"),
            returns=(pl.col("origin") != pl.col("dest").shift()).over("tail_number"),
        )
        .group_by("service")
        .agg(pl.all().mean() >= 0.5)
    )
    return pl.concat(
        [
            rows.filter("leaves").select(inbound="service", outbound=FIXED, steps=0).cast(pl.Int64),
            rows.filter("returns").select(inbound=FIXED, outbound="service", steps=0).cast(pl.Int64),
        ]
    )


def _inbound_rows(rows: pl.DataFrame) -> np.ndarray:
    places = pl.int_range(len(rows), eager=True)
    return (
        rows["inbound_flight_id"].replace_strict(rows["flight_id"], places, default=NO_LEG).fill_null(NO_LEG).to_numpy()
    )


def _along_aircraft(inbound: np.ndarray) -> np.ndarray:
    """An order in which each leg comes right after its inbound one."""
    first, depth = np.where(inbound == NO_LEG, np.arange(len(inbound)), inbound), (inbound != NO_LEG).astype(int)
    while (first[first] != first).any():
        first, depth = first[first], depth + depth[first]
    return np.lexsort((depth, first))
