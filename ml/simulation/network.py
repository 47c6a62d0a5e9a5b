"""Simulated flights whose delay network is known.

Each aircraft flies the same line of flights every day, along planted links, with turnarounds so tight that a late
arrival leaves late. Its last flight goes anywhere and passes nothing on, so most flown routes are not links.
"""

from dataclasses import dataclass
from datetime import date, datetime, time

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from knockon.ml.geography import block_time_min, distances_mi
from knockon.ml.simulation.weather import persistent_noise, storminess

_LEGS = 5
_LEAST_TURN_MIN = 30
_CARRIERS = np.array(["X1", "X2", "X3", "X4"])
TAIL_PREFIX = "SIM"


class NetworkScenario(BaseModel, frozen=True):
    airports: int = Field(default=40, ge=4, le=400)
    days: int = Field(default=120, ge=1, le=3660)
    flights_a_day: int | None = Field(default=None, ge=20, le=50_000)
    stations: int | None = Field(default=None, ge=0, le=1500)
    start: date = date(2023, 1, 1)
    has_propagation: bool = True
    seed: int = 0


@dataclass(frozen=True)
class SimulatedNetwork:
    flights: pl.DataFrame
    weather: pl.DataFrame
    links: pl.DataFrame


def simulate_network(
    places: pl.DataFrame, scenario: NetworkScenario, holds: np.ndarray | None = None
) -> SimulatedNetwork:
    """`places` has `airport`, `latitude`, `longitude` and `timezone`: airports first, largest first, then stations.

    `holds` is the least departure delay of each flight, in the order of the result. All luck stays as it is without.
    """
    random = np.random.default_rng(scenario.seed)
    airports = places.head(scenario.airports)
    distance = distances_mi(airports["latitude"].to_numpy(), airports["longitude"].to_numpy())
    size = np.arange(1, len(airports) + 1) ** -0.5
    lines = (scenario.flights_a_day or 50 * len(airports)) // _LEGS
    stops = _lines_of_flight(_plant_links(distance, size, random), size, lines, random)
    block = block_time_min(distance[stops[:, :-1], stops[:, 1:]]).round().astype(int)
    departures = _schedule(airports["longitude"].to_numpy()[stops[:, 0]], block, random)
    hours = (scenario.days + 2) * 24
    storms = storminess(places["latitude"].to_numpy(), places["longitude"].to_numpy(), hours, random)
    flights = _fly(stops, departures, block, storms[:, : len(airports)], scenario, random, holds)
    names = airports["airport"]
    start = datetime.combine(scenario.start, time())
    flights = flights.with_columns(
        origin=names.gather(flights["origin"]),
        dest=names.gather(flights["dest"]),
        distance_mi=distance[flights["origin"], flights["dest"]].round().astype(int),
        scheduled_departure_utc=start + pl.duration(minutes="scheduled"),
    ).drop("scheduled")
    links = (
        flights.filter("is_followed", pl.lit(scenario.has_propagation))
        .group_by(cause="origin", effect="dest")
        .agg(flights=pl.len(), carried_delay_min=pl.col("carried_min").sum())
        .sort("cause", "effect")
    )
    stations = scenario.airports if scenario.stations is None else scenario.stations
    weather = _observe(places["airport"].head(stations), storms[:, :stations], start, random)
    return SimulatedNetwork(flights.drop("is_followed", "carried_min"), weather, links)


def _plant_links(distance: np.ndarray, size: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    """For each airport, the near ones that its aircraft go on to: up to four for the largest, and one for the smallest.

    An airport gets about as many links in as out, so each link carries a similar number of aircraft.
    """
    counts = np.minimum(1 + (size > size[len(size) * 3 // 4]) + (size > 0.3) + (size > 0.5), len(size) - 2)
    room, onward = counts.astype(float), []
    for airport, count in enumerate(counts):
        appeal = np.maximum(room, 1e-3) * np.exp(-distance[airport] / 250)
        appeal[airport] = 0
        onward.append(random.choice(len(size), count, replace=False, p=appeal / appeal.sum()))
        room[onward[-1]] -= 1
    return onward


def _lines_of_flight(onward: list[np.ndarray], size: np.ndarray, lines: int, random: np.random.Generator) -> np.ndarray:
    """Lines × stops. Aircraft take an airport's links in turn, so that each link is flown."""
    stops = np.empty((lines, _LEGS + 1), dtype=int)
    stops[:, 0] = np.resize(np.repeat(np.arange(len(size)), list(map(len, onward))), lines)
    turns = np.zeros(len(size), dtype=int)
    for leg in range(1, _LEGS):
        for line, here in enumerate(stops[:, leg - 1]):
            stops[line, leg] = onward[here][turns[here] % len(onward[here])]
            turns[here] += 1
    stops[:, -1] = (stops[:, -2] + random.integers(1, len(size), lines)) % len(size)
    return stops


def _schedule(longitude: np.ndarray, block: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Lines × legs, in minutes after midnight UTC. Lines start in a morning and a midday peak of local time."""
    lines = len(block)
    local = np.where(random.random(lines) < 0.6, random.normal(420, 60, lines), random.normal(690, 90, lines))
    first = (np.clip(local, 320, 900) - 4 * longitude) // 5 * 5
    turns = _LEAST_TURN_MIN + 5 * random.integers(0, 4, block.shape)
    return (first[:, None] + np.cumsum(block + turns, axis=1) - block - turns).astype(int)


def _fly(
    stops: np.ndarray,
    departures: np.ndarray,
    block: np.ndarray,
    storms: np.ndarray,
    scenario: NetworkScenario,
    random: np.random.Generator,
    holds: np.ndarray | None,
) -> pl.DataFrame:
    lines, shape = len(stops), (scenario.days, len(stops))
    # An airport's own troubles, such as a closed runway, hold up all of its flights for an hour or two.
    troubles = 25 * np.maximum(persistent_noise(storms.shape, 0.5, random) - 0.3, 0)
    midnights = 1440 * np.arange(scenario.days)[:, None]
    ready = np.zeros(shape)
    legs: list[dict[str, np.ndarray]] = []
    for leg in range(_LEGS):
        origin, scheduled = stops[:, leg], midnights + departures[:, leg]
        hour = np.minimum(scheduled // 60, len(storms) - 1)
        storm = storms[hour, origin]
        mishaps = random.exponential(30, shape) * (random.random(shape) < 0.1)
        own = troubles[hour, origin] + 45 * storm * random.exponential(1, shape) + mishaps + random.normal(-2, 3, shape)
        is_cancelled = random.random(shape) < 0.004 + 0.08 * storm
        inherited = np.maximum(ready - scheduled, 0) * scenario.has_propagation
        delay = np.rint(inherited + np.where(inherited > 0, np.maximum(own, 0), own))
        if holds is not None:
            delay = np.maximum(delay, holds.reshape(_LEGS, *shape)[leg])
        taxi_out = np.rint(8 + random.gamma(3, 2, shape) + 8 * storm)
        elapsed = np.rint(block[:, leg] - 18 + taxi_out + random.normal(0, 4, shape))
        if legs:
            legs[-1]["carried_min"] = np.where(is_cancelled, 0, inherited)
        # After a cancellation, a spare aircraft takes the line over.
        ready = np.where(is_cancelled, 0, scheduled + delay + elapsed + _LEAST_TURN_MIN)
        measured = {"departure_delay_min": delay, "taxi_out_min": taxi_out, "actual_elapsed_min": elapsed}
        legs.append(
            {
                "line": np.arange(lines),
                "flight_number": np.arange(lines) // len(_CARRIERS) * _LEGS + leg + 1,
                "origin": origin,
                "dest": stops[:, leg + 1],
                "scheduled": scheduled,
                "scheduled_elapsed_min": block[:, leg],
                "is_cancelled": is_cancelled,
                "is_followed": np.array(leg < _LEGS - 1),
                "carried_min": np.zeros(shape),
                **measured,
            }
        )
    flights = pl.concat(
        pl.DataFrame({name: np.broadcast_to(values, shape).ravel() for name, values in leg.items()}) for leg in legs
    )
    return flights.with_columns(
        pl.when(~pl.col("is_cancelled")).then(pl.col(list(measured)).cast(pl.Int32)),
        carrier=pl.Series(_CARRIERS).gather(flights["line"] % len(_CARRIERS)),
        tail_number=pl.format(TAIL_PREFIX + "{}", "line"),
    ).drop("line")


def _observe(stations: pl.Series, storms: np.ndarray, start: datetime, random: np.random.Generator) -> pl.DataFrame:
    """One routine report an hour from each station, in the Mesonet's units."""
    storm = (storms * random.lognormal(0, 0.25, storms.shape)).ravel()
    hour, station = np.divmod(np.arange(storms.size), max(len(stations), 1))
    return pl.DataFrame(
        {
            "station": stations.gather(station),
            "minute": hour * 60 + 53,
            "wind_kt": np.rint(random.gamma(4, 1.6, len(storm)) + 14 * storm),
            "precipitation_in": (0.2 * storm).round(2),
            "visibility_mi": np.clip(10 - 8 * storm, 0.25, 10).round(2),
            "weather_codes": pl.Series([None, "RA", "TSRA"]).gather((storm > 0.05).astype(int) + (storm > 0.7)),
        }
    ).select(pl.exclude("minute"), observed_at_utc=start + pl.duration(minutes="minute"))
