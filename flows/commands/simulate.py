"""`simulate network`, `simulate surface` and `simulate feed`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from knockon.flows.declaring import Command, Step
from knockon.flows.findings import Wording
from knockon.flows.options import From, Moment, Option, Out, Seed, checked, day, instant, one_or_more, path
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.store.workspace import Workspace

_WORDING = Wording(
    network="SIMULATED DATA: {flights:,} flights among {airports} airports over {days} days, and {reports:,} weather "
    "reports, are in {folder}. The {links} true links are in true_links.json.",
    surface="SIMULATED DATA: {movements:,} movements at PVG over {days} days, and its layout, are in {folder}.",
    simulated="SIMULATED DATA is what is replayed.",
    feed="{day} is replayed in {files:#file} in {folder}, as of {first_utc:%Y-%m-%d %H:%M} to {last_utc:%Y-%m-%d %H:%M} "
    "UTC. Load them into another workspace.",
)
_instants = one_or_more(instant)
Day = date | str


@dataclass(frozen=True, kw_only=True)
class SimulateNetwork(Command):
    """Flights on rotations, their weather, and the true links."""

    out: Out
    airports: Annotated[int, Option("Airports, up to 400.")] = 40
    days: Annotated[int, Option("Days of flights.")] = 120
    flights_a_day: Annotated[int | None, Option("Default: 50 for each airport.")] = None
    stations: Annotated[int | None, Option("Weather stations. Default: one at each airport.")] = None
    from_: From = None
    propagation: Annotated[bool, Option("Whether late aircraft carry their delay on.")] = True
    seed: Seed = 0

    command = "simulate network"

    def perform(self, workspace: Workspace) -> Result:
        from knockon.flows.simulating.files import write_network
        from knockon.ml.simulation.network import NetworkScenario

        size = {name: getattr(self, name) for name in ("airports", "days", "flights_a_day", "stations")}
        scenario = checked(NetworkScenario, **size, start=self.from_, has_propagation=self.propagation, seed=self.seed)
        counts = write_network(path(self.out), scenario)
        return Result(
            self.command, [_WORDING("network", folder=self.out, airports=self.airports, days=self.days, **counts)]
        )


@dataclass(frozen=True, kw_only=True)
class SimulateSurface(Command):
    """Movements at an airport laid out like Pudong, and its layout."""

    out: Out
    days: Annotated[int, Option("Days of movements.")] = 62
    departures_a_day: Annotated[int, Option("And as many arrivals.")] = 646
    from_: From = None
    seed: Seed = 0

    command = "simulate surface"

    def perform(self, workspace: Workspace) -> Result:
        from knockon.flows.simulating.files import write_surface
        from knockon.ml.simulation.surface import SurfaceScenario

        scenario = checked(
            SurfaceScenario, days=self.days, departures_a_day=self.departures_a_day, start=self.from_, seed=self.seed
        )
        movements = write_surface(path(self.out), scenario)
        return Result(self.command, [_WORDING("surface", folder=self.out, days=self.days, movements=movements)])


@dataclass(frozen=True, kw_only=True)
class SimulateFeed(Step):
    """A day of this workspace, as the files that a live feed would have delivered."""

    out: Out
    date: Annotated[Day | None, Option("Default: the last finished day.", "YYYY-MM-DD", day)] = None
    style: Annotated[
        Literal["snapshot", "window", "changes"],
        Option("Whether a file has all flights, those from 6 hours ago to 12 ahead, or those that changed."),
    ] = "snapshot"
    every: Annotated[int, Option("Minutes between deliveries.", "MIN", least=1, most=1440)] = 60
    at: Annotated[
        Moment | Sequence[Moment] | None,
        Option("Deliver only then; repeatable.", "INSTANT", _instants, is_repeatable=True),
    ] = None
    days_before: Annotated[int, Option("Earlier days that the feed holds too.", least=0, most=3660)] = 0
    days_after: Annotated[int, Option("Later days whose schedule it holds.", least=0, most=3660)] = 0
    flags: Annotated[bool, Option("Whether it has columns for cancelled and diverted flights.")] = True

    command = "simulate feed"

    def run(self, session: Session) -> None:
        from knockon.flows.simulating.feed import Feed

        session.update_marts()
        feed = Feed(path(self.out), self.style, self.every, self.days_before, self.days_after, self.flags)
        replay = feed.write(session, day(self.date) if self.date else None, _instants(self.at or ()))
        session.findings += [_WORDING("simulated")] * replay.is_simulated
        session.findings.append(_WORDING("feed", folder=self.out, **replay._asdict()))
