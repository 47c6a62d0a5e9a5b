"""The `optimize` job."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from knockon.flows.forecasts import Airport, find_airport, issue_at
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.runs import Run, record
from knockon.flows.session import Session
from knockon.flows.twin import TwinJob, twin_at
from knockon.ml.optimize.job import Schedule, optimize
from knockon.ml.optimize.runway import Runway, fit_runway
from knockon.ml.results import JobResult
from knockon.warehouse.errors import UserError

_DEPARTURES = """
    select local_date, hour(timezone($zone, to_timestamp(epoch(block_utc)))) as hour, taxi_min,
        epoch(scheduled_utc) / 60 as scheduled_min, epoch(block_utc) / 60 as pushback_min
    from marts.movements
    where airport = $airport and direction = 'departure' and has_moved and runway_utc between $start - interval 90 day and $start
    order by block_utc, movement_id
"""


def read_runway(session: Session, airport: Airport, start: datetime) -> Runway:
    return fit_runway(
        session.known_at(start).query(
            _DEPARTURES,
            {"airport": airport.code, "zone": airport.zone.key, "start": start},
            Period.around(start.date(), 90, 0),
        )
    )


def read_schedule(
    session: Session, stored: bytes, airport: Airport, start: datetime, carrier: str | None, pinned: list[str]
) -> Schedule:
    # The queue model also needs the flights on either side of the six hours.
    flights = session.known_at(start).query(
        "from marts.planned_flights where airport = ? and scheduled_utc between ? and ?",
        [airport.code, start - timedelta(hours=1), start + timedelta(hours=7)],
        Period.around(start.date(), 0, 1),
    )
    twin = twin_at(session, stored, airport.code, start)
    if twin.inputs.slot_min != 30:
        raise UserError(f"The twin of {airport.code} learned from ASPM hours. Moving flights takes flight records.")
    return Schedule.of(twin, flights, carrier, pinned)


@dataclass(frozen=True)
class OptimizeJob:
    airport: str
    start: datetime  # Local time.
    carrier: str | None = None
    pinned: list[str] = field(default_factory=list)
    move_cost: float | None = None
    seed: int = 0
    as_published: bool = False
    period: Period = ALL_DAYS  # The days for a twin that has to be trained.

    def __call__(self, session: Session) -> None:
        airport, settings = find_airport(session, self.airport), session.settings.optimize
        settings = settings if self.move_cost is None else settings.model_copy(update={"move_cost": self.move_cost})
        start = airport.utc(self.start)
        if start.minute % 30 or start.second:
            raise UserError("--start must be on the hour or the half hour, where a slot starts.")
        twin = TwinJob([airport.code], self.period, self.seed, as_of=self.start, is_borrowing=True)
        if (model := twin.models(session, [airport]).get(airport)) is None:
            return

        def work() -> JobResult:
            schedule = read_schedule(
                session,
                model.content(session),
                airport,
                start,
                self.carrier and self.carrier.upper(),
                [*map(str.upper, self.pinned)],
            )
            return optimize(
                schedule, read_runway(session, airport, start), airport.code, settings, self.seed, self.as_published
            )

        parameters = settings.model_dump() | {
            "start": self.start,
            "carrier": self.carrier,
            "pinned": self.pinned,
            "model": model.run_id,
        }
        record(
            session,
            Run(
                "optimize",
                airport.code,
                parameters,
                self.seed,
                experiments=["as-published"] * self.as_published,
                sources=twin.sources,
                is_replay=issue_at(session, airport, self.start).is_replay,
            ),
            work,
        )
