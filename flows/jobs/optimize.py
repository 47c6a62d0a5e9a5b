"""The `optimize` job."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Annotated

from knockon.flows.declaring import PaperJob
from knockon.flows.findings import Listing, Wording
from knockon.flows.forecasting import Airport, find_airport, issue_at
from knockon.flows.jobs.twin import Twin
from knockon.flows.ledger.run import Run
from knockon.flows.options import Moment, Option, Texts, clock_time, texts
from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError

if TYPE_CHECKING:
    from knockon.ml.optimize.job import Schedule
    from knockon.ml.optimize.runway import Runway
    from knockon.ml.results import JobResult

_NOTHING = "Change nothing at {airport}: "
_CHECK = (
    "A queue model that had no part in the choice sees {queue_saving_min:z,.0f} min saved. Later flights of the aircraft inherit "
    "{knock_on_min:z,.0f} min more, and move_cost counts the {moved_min:,} min moved as {cost_min:,.0f}. That leaves a net gain "
    "of {net_gain_min:z,.0f} min, or {net_gain_share:z.1%} of the delay."
)
_OWN_DELAYS = """
    select arrival_delay_min - coalesce(inherited_delay_min, 0)
    from marts.flights left join (select flight_id, inherited_delay_min from marts.late_turns) using (flight_id)
    where $airport in (origin, dest) and flight_date between $start::date - 28 and $start::date - 2 and gate_in_utc < $start
    order by flight_id
"""
_DEPARTURES = """
    select local_date, hour(timezone($zone, to_timestamp(epoch(block_utc)))) as hour, taxi_min,
        epoch(scheduled_utc) / 60 as scheduled_min, epoch(block_utc) / 60 as pushback_min
    from marts.movements
    where airport = $airport and direction = 'departure' and has_moved and runway_utc between $start - interval 90 day and $start
    order by block_utc, movement_id
"""


def read_runways(session: Session, airport: Airport, start: datetime) -> tuple[Runway, Runway]:
    from knockon.ml.optimize.runway import fit_runways

    return fit_runways(
        session.known_at(start).query(
            _DEPARTURES,
            {"airport": airport.code, "zone": airport.zone.key, "start": start},
            Period.around(start.date(), 90, 0),
        )
    )


def read_schedule(
    session: Session, stored: bytes, airport: Airport, start: datetime, carrier: str | None, pinned: list[str]
) -> Schedule:
    from knockon.flows.inputs.twin_records import twin_at
    from knockon.ml.optimize.job import Schedule

    # The queue model also needs the flights on either side of the six hours.
    flights = session.known_at(start).query(
        "from marts.planned_flights where airport = ? and scheduled_utc between ? and ?",
        [airport.code, start - timedelta(hours=1), start + timedelta(hours=7)],
        Period.around(start.date(), 0, 1),
    )
    twin = twin_at(session, stored, airport.code, start)
    if twin.inputs.slot_min != 30:
        raise KnockonError(f"The twin of {airport.code} learned from ASPM hours. Moving flights takes flight records.")
    own_delays = session.query(_OWN_DELAYS, {"airport": airport.code, "start": start}).to_series().to_numpy()
    return Schedule.of(twin, flights, own_delays, carrier, pinned)


@dataclass(frozen=True, kw_only=True)
class Optimize(PaperJob):
    """Propose schedule moves for the next six hours.

    --from and --to are the days for a twin that has to be trained.
    """

    airport: Annotated[str, Option("The airport.", "CODE")]
    start: Annotated[Moment, Option("When the six hours start.", "LOCAL_TIME", clock_time)]
    carrier: Annotated[str | None, Option("Move only this carrier's flights.")] = None
    pin: Annotated[
        Texts | None, Option("A flight that stays put; repeatable.", "DL1234", texts, is_repeatable=True)
    ] = None
    move_cost: Annotated[float | None, Option("Minutes of delay that a minute moved is worth.", least=0)] = None

    command = "optimize"
    writes = {"schedule_slots": None, "schedule_moves": None}
    wording = Wording(
        hours="This is for the six hours from {start:%Y-%m-%d %H:%M}, local time.",
        no_queue=_NOTHING + "the queue model predicts taxi-out here no better than the hour of day does "
        "({queue_mae_min:.2f} against {usual_mae_min:.2f} min), so demand has no effect that can be shown.",
        no_response=_NOTHING + "the twin's taxi-out hardly responds to demand.",
        no_gain=_NOTHING + "no move saves more than it costs.",
        none_movable=_NOTHING + "no flight can be moved.",
        unconfirmed=_NOTHING
        + "the twin sees {saving_min:z,.0f} min saved by {moves:#move}, but the check does not bear that "
        "out. " + _CHECK,
        moves="Move {moves} of {flights:,} flights at {airport} {shift_min} min later, {moved_min:,} min in all. The twin sees "
        "{saving_min:z,.0f} of {delay_min:,.0f} min of delay saved. "
        + _CHECK
        + " The savings are modelled, not observed.",
        first_moves=Listing(
            "The first moves:",
            {
                "Flight": "{flight}",
                "Route": "{origin}-{dest}",
                "As": "{direction}",
                "Knock-on (min)": "{knock_on_min:.1f}",
            },
        ),
    )
    headlines = tuple(kind for kind in wording if kind != "first_moves")

    @staticmethod
    def settings_model() -> type:
        from knockon.ml.optimize.settings import OptimizeSettings

        return OptimizeSettings

    def run(self, session: Session) -> None:
        airport, settings, local = find_airport(session, self.airport), self.settings(session), clock_time(self.start)
        settings = settings if self.move_cost is None else settings.model_copy(update={"move_cost": self.move_cost})
        start, pinned = airport.utc(local), texts(self.pin or ())
        if start.minute % 30 or start.second:
            raise KnockonError("--start must be on the hour or the half hour, where a slot starts.")
        twin = Twin(airport=airport.code, from_=self.from_, to=self.to, seed=self.seed, as_of=local)
        if (model := twin.models(session, [airport], is_borrowing=True).get(airport)) is None:
            return

        def work() -> JobResult:
            from knockon.ml.optimize.job import optimize

            carrier = self.carrier and self.carrier.upper()
            schedule = read_schedule(
                session, model.content(session), airport, start, carrier, [*map(str.upper, pinned)]
            )
            runways = read_runways(session, airport, start)
            result = optimize(schedule, runways, airport.code, settings, self.seed, self.as_published)
            result.find("hours", start=airport.local(start))
            return result

        parameters = settings.model_dump() | {
            "start": local,
            "carrier": self.carrier,
            "pinned": pinned,
            "model": model.run_id,
        }
        is_replay = issue_at(session, airport, local).is_replay
        session.record(Run(self, airport.code, parameters, experiments=self.experiments, is_replay=is_replay), work)
