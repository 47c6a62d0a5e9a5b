"""What `taxi` and `twin` share: train or reuse a model, then forecast from where the data ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from knockon.flows.runs import Period, Run, ensure_marts, record, stored_model
from knockon.flows.session import Session
from knockon.ml.results import JobResult
from knockon.warehouse.errors import UserError

SOURCES = ("flights", "airport_ids", "user_airports", "weather", "forecasts", "aspm", "surface", "layouts")


@dataclass(frozen=True)
class Airport:
    code: str
    zone: ZoneInfo

    def utc(self, local: datetime) -> datetime:
        return (local if local.tzinfo else local.replace(tzinfo=self.zone)).astimezone(UTC).replace(tzinfo=None)

    def local(self, utc: datetime) -> datetime:
        return utc.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)


def find_airport(session: Session, code: str) -> Airport:
    ensure_marts(session)
    found = session.query("select airport, timezone from marts.airports where upper(?) in (airport, icao)", [code])
    if found.is_empty():
        raise UserError(f"Nothing is loaded for the airport {code}. marts.airports lists those with data.")
    return Airport(found["airport"][0], ZoneInfo(found["timezone"][0]))


def data_end(session: Session, airport: Airport) -> datetime:
    """The last thing on record at the airport."""
    end = session.query(
        "select greatest((select max(block_utc) from marts.movements where airport = $airport and direction = 'departure'),"
        " (select max(hour_utc) + interval 1 hour from marts.aspm_hourly where airport = $airport))",
        {"airport": airport.code},
    ).item()
    if end is None:
        raise UserError(f"No departure from {airport.code} with an actual time is loaded.")
    return end


@dataclass(frozen=True)
class ForecastJob:
    airport: str
    period: Period = field(default_factory=Period)
    seed: int = 0
    as_published: bool = False
    as_of: datetime | None = None  # Local time.
    retrain: bool | None = None  # Unset, a refresh keeps the stored model and a typed command trains anew.

    def ensure_model(
        self,
        session: Session,
        job: str,
        airport: Airport,
        parameters: dict[str, Any],
        train: Callable[[Period], JobResult],
    ) -> tuple[str, bytes] | None:
        """The run and content of the model to forecast with, or None if there is to be no forecast."""
        # A model that learned from the days after a forecast's time would flatter it.
        before = None if self.as_of is None else self.as_of.date()
        stored = stored_model(session, job, airport.code, job, before)
        retrain = not session.is_refresh if self.retrain is None else self.retrain
        if stored is not None and not (retrain or self.as_published):
            return stored
        period = self.period
        if self.as_of is not None:  # Nothing after the forecast's time may teach the model.
            period = replace(period, last=min(period.bounds["last"], self.as_of.date() - timedelta(1)))
        run = Run(job, airport.code, parameters, self.seed, period, ["as-published"] * self.as_published, SOURCES)
        run_id = record(session, run, lambda: train(period))
        if run_id is None or self.as_published:
            return None
        return run_id, session.query("select content from results.models where run_id = ?", [run_id]).item()

    def forecast(
        self,
        session: Session,
        job: str,
        airport: Airport,
        parameters: dict[str, Any],
        work: Callable[[datetime], JobResult],
        experiments: Sequence[str] = (),
    ) -> None:
        end = data_end(session, airport)
        as_of = end if self.as_of is None else airport.utc(self.as_of)
        if as_of > end + timedelta(hours=6):
            raise UserError(
                f"The data for {airport.code} ends at {airport.local(end):%Y-%m-%d %H:%M} local time, before --as-of."
            )

        def dated() -> JobResult:
            result, age = work(as_of), datetime.now(UTC).replace(tzinfo=None) - as_of
            old = f"{age.days:,} days" if age.days else f"{age.seconds / 3600:.1f} hours"
            where = "" if self.as_of else ", where the data ends"
            result.summary.insert(
                0, f"Forecast as of {airport.local(as_of):%Y-%m-%d %H:%M} local time{where}. That is {old} ago."
            )
            return result

        record(
            session,
            Run(
                f"{job} forecast",
                airport.code,
                parameters | {"as_of": as_of},
                self.seed,
                Period(),
                experiments,
                SOURCES,
            ),
            dated,
        )
