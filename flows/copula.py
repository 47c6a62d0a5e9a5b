"""The `copula` jobs: fit, score planned flights, try scenarios."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from knockon.flows.copula_features import Features
from knockon.flows.models import StoredModel, before_the_day, models_of, stored_models
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.runs import Recorded, Run, ensure_marts, record
from knockon.flows.session import Session, say
from knockon.ml.copula.applying import PAPER_SCENARIOS, score_planned, try_scenarios
from knockon.ml.copula.job import fit_copulas
from knockon.ml.copula.scoring import Scorer
from knockon.ml.copula.settings import CopulaSettings
from knockon.ml.results import JobResult
from knockon.warehouse.errors import UserError
from knockon.warehouse.previewing import preview_flights
from knockon.warehouse.settings import FileHints
from knockon.warehouse.versions import sha256_of
from knockon.warehouse.workspace import set_scope

_SOURCES = ("flights", "airport_ids", "user_airports", "weather", "aspm", "surface")
_SCENARIO_FLIGHTS = 20_000
_LOCAL_LAG = timedelta(hours=12)  # The most that a local date lags behind UTC.


def _fitted(session: Session, purpose: str, as_of: datetime | None = None) -> StoredModel:
    """The stored model. It is fitted again, on its own period, if its days or its settings have changed."""
    ensure_marts(session)
    before = as_of and (as_of - _LOCAL_LAG).date()
    if not (stored := stored_models(session, "copula", "", purpose)):
        raise UserError("There is no fitted model yet. Run `knockon copula` first.")
    options = dict.fromkeys(CopulaSettings.model_fields) | _fit_settings(session)  # None for those that are not set.
    for model in stored_models(session, "copula", "", purpose, before) if before else stored[:1]:
        if model.has_options(options) and model.has_its_data(session):
            return model
    say("Fitting again, as the stored model's days or settings do not hold")
    job = CopulaJob(before_the_day(stored[0].period, before), stored[0].seed)
    if not (fitted := models_of(session, job.fit(session, is_replay=as_of is not None).run_id)):
        raise UserError(f"The model had to be fitted again, which failed. {session.failures.pop()}")
    return fitted[purpose]


def _fit_settings(session: Session) -> dict[str, Any]:
    return session.settings.copula.model_dump(exclude={"scenarios"}, exclude_unset=True)


@dataclass(frozen=True)
class CopulaJob:
    period: Period = ALL_DAYS
    seed: int = 0
    as_published: bool = False

    def __call__(self, session: Session) -> None:
        ensure_marts(session)
        self.fit(session)

    def fit(self, session: Session, is_replay: bool = False) -> Recorded:
        def work() -> JobResult:
            features = Features.of(session, self.period)
            result = fit_copulas(features.all, session.settings.copula, self.as_published, self.seed, say)
            result.summary[:0] = features.notes
            return result

        experiments = ["as-published"] * self.as_published
        run = Run(
            "copula", "", _fit_settings(session), self.seed, self.period, experiments, _SOURCES, is_replay=is_replay
        )
        return record(session, run, work)


@dataclass(frozen=True)
class PredictJob:
    file: Path
    hints: FileHints
    as_of: datetime | None = None  # UTC.

    def __call__(self, session: Session) -> None:
        if not self.file.is_file():
            raise UserError(f"{self.file} is no file.")
        fitted = _fitted(session, "predict", self.as_of)

        def work() -> JobResult:
            with preview_flights(session.draft, self.file, self.hints, session.settings, say) as (connection, file_id):
                set_scope(connection, None, None, self.as_of)
                own = "flight_id in (select flight_id from marts.flights where file_id = $file)"
                flights = connection.sql(f"from marts.copula_features where {own}", params={"file": file_id}).pl()
                rejected = connection.execute(
                    "select line, reason from ops.rejected_rows where file_id = ? order by line", [file_id]
                ).fetchall()
            first = f" Line {rejected[0][0]}: {rejected[0][1]}." if rejected else ""
            if flights.is_empty():
                raise UserError(f"{self.file} has no flight that can be scored.{first}")
            airports = set(
                session.query("select airport from marts.airports where departures + arrivals > 0")["airport"]
            )
            result = score_planned(Scorer.from_json(fitted.content(session)), flights, airports)
            result.measure("predict", "forecast", rejected_rows=len(rejected))
            result.summary += [f"{len(rejected):,} rows could not be scored.{first}"] * bool(rejected)
            return result

        end = session.query("select max(known_at_utc) from marts.airport_freshness where source = 'flights'").item()
        parameters = {"file": self.file, "sha256": sha256_of(self.file), "model": fitted.run_id, "as_of": self.as_of}
        is_replay = self.as_of is not None and end is not None and self.as_of < end
        record(session, Run("copula predict", "", parameters, 0, sources=_SOURCES, is_replay=is_replay), work)


@dataclass(frozen=True)
class ScenarioJob:
    origin: str | None = None
    dest: str | None = None
    airport: str | None = None
    carrier: str | None = None
    period: Period = ALL_DAYS
    own: dict[str, float] = field(default_factory=dict)

    def __call__(self, session: Session) -> None:
        fitted = _fitted(session, "explain")
        scorer = Scorer.from_json(fitted.content(session))
        scenarios = PAPER_SCENARIOS | session.settings.copula.scenarios | ({"as set": self.own} if self.own else {})
        tests = {
            "origin": "origin = $origin",
            "dest": "dest = $dest",
            "airport": "$airport in (origin, dest)",
            "carrier": "carrier = $carrier",
        }
        chosen = {name: value.upper() for name in tests if (value := getattr(self, name))}
        subject = ", ".join(f"{name} {value}" for name, value in chosen.items()) or "all flights"

        def work() -> JobResult:
            columns, has_weather = [*scorer.columns, "route_cells"], "route_cells is not null"
            features = Features.of(session, ALL_DAYS)
            history = features.sample(columns, 10 * _SCENARIO_FLIGHTS, has_weather, {})
            flights = history.head(_SCENARIO_FLIGHTS)
            if chosen or self.period != ALL_DAYS:
                features, where = (
                    Features.of(session, self.period),
                    " and ".join([has_weather, *map(tests.__getitem__, chosen)]),
                )
                flights = features.sample(columns, _SCENARIO_FLIGHTS, where, chosen)
            if flights.is_empty():
                raise UserError("None of these flights has both of its delays and its weather loaded.")
            weather = session.query(
                "select columns('^(origin|dest)_'), coalesce(is_cancelled or is_diverted, false) as is_lost"
                " from marts.flight_weather join marts.flights using (flight_id) where status <> 'scheduled'"
            )
            result = try_scenarios(scorer, flights, scenarios, weather, history)
            result.tables["copula_scenarios"] = result.tables["copula_scenarios"].with_columns(
                selection=pl.lit(subject)
            )
            result.summary[:0] = [*features.notes, f"For {subject}, averaged over {len(flights):,} flights:"]
            return result

        parameters = {"scenarios": scenarios, "model": fitted.run_id}
        run = Run("copula scenarios", subject, parameters, 0, self.period, sources=_SOURCES, reads_later_days=True)
        record(session, run, work)
