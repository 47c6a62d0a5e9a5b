"""A queueing simulation of an airport laid out like Shanghai Pudong. Its stands and their groups are invented.

Two zones are joined by one corridor. Each has a runway for departures and one beside it for arrivals. The corridor and
each departure runway serve one aircraft at a time, first come, first served.
"""

from datetime import date, datetime, time

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from knockon.ml.queueing import served_at
from knockon.ml.simulation.weather import persistent_noise

GROUPS, STANDS = 22, 255
_ZONES = ("EAST", "WEST")
# By zone, then by whether the flow is to the south or the north.
_DEPARTURE_RUNWAYS = np.array([["16R", "34L"], ["17L", "35R"]])
_ARRIVAL_RUNWAYS = np.array([["16L", "34R"], ["17R", "35L"]])
_HOME_CARRIERS, _FOREIGN_CARRIERS = ["X1", "X2", "X3", "X4"], ["Y1", "Y2", "Y3"]
_TYPES, _TYPE_SHARES = np.array(["A320", "B763", "B77W", "A388"]), [0.68, 0.06, 0.24, 0.02]
_RUNWAY_MIN = np.array([1.9, 2.2, 2.5, 3.2])
_FLIGHTS_BY_HOUR = np.array(
    [2, 1.5, 1, 0.5, 0.5, 1, 4, 8, 8.5, 8, 6.5, 6.5, 7.5, 7, 6.5, 6.5, 7, 7.5, 6.5, 5.5, 5.5, 5, 4, 3]
)


class SurfaceScenario(BaseModel, frozen=True):
    days: int = Field(default=62, ge=1, le=3660)
    departures_a_day: int = Field(default=646, ge=10, le=1000)
    start: date = date(2018, 1, 5)
    seed: int = 0


def layout() -> pl.DataFrame:
    groups = np.arange(STANDS) % GROUPS
    parts: list[dict] = [
        {"stand": np.arange(STANDS) + 101, "stand_group": groups + 1, "zone": np.array(_ZONES)[groups * 2 // GROUPS]},
        {
            "runway": _DEPARTURE_RUNWAYS.ravel(),
            "zone": np.repeat(_ZONES, 2),
            "partner_runway": _ARRIVAL_RUNWAYS.ravel(),
        },
        {"runway": _ARRIVAL_RUNWAYS.ravel(), "zone": np.repeat(_ZONES, 2)},
        {"home_carrier": _HOME_CARRIERS},
    ]
    return pl.concat(map(pl.DataFrame, parts), how="diagonal")


def simulate_surface(scenario: SurfaceScenario) -> pl.DataFrame:
    """One row a movement, in local time."""
    random = np.random.default_rng(scenario.seed)
    hours = (scenario.days + 1) * 24
    is_north = (persistent_noise((hours, 1), 0.985, random)[:, 0] > -0.3).astype(int)
    # Weather and flow control come in spells, which slow the runways and hold some flights back.
    strain = np.maximum(persistent_noise((hours, 1), 0.9, random)[:, 0] - 0.7, 0)
    to_runway = random.uniform(5, 11, (GROUPS, 2))
    departures, arrivals = (_timetable(scenario, random) for _ in range(2))
    for flights in (departures, arrivals):
        flights["hour"] = np.clip(flights["start"] // 60, 0, hours - 1).astype(int)
        flights["flow"] = is_north[flights["hour"]]
        flights["roll"] = to_runway[flights["stand"] % GROUPS, flights["flow"]] * random.lognormal(
            0, 0.12, len(flights["start"])
        )
    count = len(departures["start"])
    is_restricted = random.random(count) < 0.05 + 0.4 * strain[departures["hour"]]

    # Both directions cross the corridor, so they wait for each other there.
    crosses = np.concatenate([departures["crosses"], arrivals["crosses"]])
    halfway = np.concatenate([flights["start"] + flights["roll"] / 2 for flights in (departures, arrivals)])
    halfway[crosses] = served_at(halfway[crosses], np.full(crosses.sum(), 1.3)) + 4
    ready = halfway[:count] + departures["roll"] / 2 + 3 + is_restricted * random.exponential(6, count)
    take_off, service = np.empty(count), _RUNWAY_MIN[departures["type"]] * (1 + 0.3 * strain[departures["hour"]])
    for zone in range(2):
        own = departures["runway_zone"] == zone
        take_off[own] = served_at(ready[own], service[own])
    parts = [
        _rows(departures, True, departures["start"], take_off, _DEPARTURE_RUNWAYS).with_columns(
            is_restricted=is_restricted
        ),
        _rows(arrivals, False, halfway[count:] + arrivals["roll"] / 2, arrivals["start"], _ARRIVAL_RUNWAYS),
    ]
    times = pl.col("scheduled", "block", "runway_time")
    start = datetime.combine(scenario.start, time())
    movements = pl.concat(parts, how="diagonal").sort("scheduled", maintain_order=True)
    return movements.with_columns((times.round().cast(pl.Int64) * 60_000_000).cast(pl.Duration("us")) + start)


def _timetable(scenario: SurfaceScenario, random: np.random.Generator) -> dict[str, np.ndarray]:
    """The same flights every day, each starting to taxi a little early or late."""
    daily = scenario.departures_a_day
    clock = 60 * random.choice(24, daily, p=_FLIGHTS_BY_HOUR / _FLIGHTS_BY_HOUR.sum()) + 5 * random.integers(
        0, 12, daily
    )
    number = np.tile(np.arange(daily), scenario.days)
    scheduled = 1440 * np.repeat(np.arange(scenario.days), daily) + clock[number]
    stand, crosses = random.integers(0, STANDS, len(number)), random.random(len(number)) < 0.25
    return {
        "number": number,
        "scheduled": scheduled.astype(float),
        "start": scheduled + np.rint(random.exponential(14, len(number)) - 5),
        "type": random.choice(len(_TYPES), daily, p=_TYPE_SHARES)[number],
        "stand": stand,
        "crosses": crosses,
        "runway_zone": (stand % GROUPS * 2 // GROUPS) ^ crosses,
    }


def _rows(
    flights: dict[str, np.ndarray], is_departure: bool, block: np.ndarray, runway_time: np.ndarray, runways: np.ndarray
) -> pl.DataFrame:
    carriers = np.array(_HOME_CARRIERS * 2 + _FOREIGN_CARRIERS)
    return pl.DataFrame(
        {
            "flight": np.char.add(
                carriers[flights["number"] % len(carriers)], (2 * flights["number"] + 100 + is_departure).astype(str)
            ),
            "is_departure": is_departure,
            "aircraft_type": _TYPES[flights["type"]],
            "stand": flights["stand"] + 101,
            "runway": runways[flights["runway_zone"], flights["flow"]],
            "scheduled": flights["scheduled"],
            "block": block,
            "runway_time": runway_time,
        }
    )
