"""The `copula` jobs: fit, score planned flights, try scenarios."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import polars as pl

from knockon.flows.models import StoredModel, stored_model
from knockon.flows.runs import Period, Run, ensure_marts, record
from knockon.flows.session import Session, say
from knockon.ml.copula.applying import PAPER_SCENARIOS, score_planned, try_scenarios
from knockon.ml.copula.job import fit_copulas
from knockon.ml.copula.reporting import FLIGHT_COLUMNS
from knockon.ml.copula.scoring import Scorer
from knockon.ml.results import JobResult
from knockon.warehouse.errors import UserError
from knockon.warehouse.loading import sha256_of
from knockon.warehouse.previewing import preview_flights
from knockon.warehouse.settings import FileHints

_SOURCES = ("flights", "airport_ids", "user_airports", "weather", "aspm", "surface")
_ALWAYS = (*FLIGHT_COLUMNS, "departure_lateness_min", "arrival_lateness_min")
_FLOWN = "departure_lateness_min is not null and arrival_lateness_min is not null and departure_period is not null"
_SCENARIO_FLIGHTS = 20_000


def _features(
    session: Session, columns: list[str], where: str, parameters: dict[str, object], ending: str = ""
) -> pl.DataFrame:
    known = session.query("describe marts.copula_features")["column_name"].to_list()
    if unknown := [column for column in columns if column not in known]:
        raise UserError(f"{unknown[0]} is no column of marts.copula_features. It has: {', '.join(known)}.")
    chosen = ", ".join(dict.fromkeys([*_ALWAYS, *columns]))
    return session.query(f"select {chosen} from marts.copula_features where {where} {ending}", parameters)


def _fitted(session: Session, purpose: str) -> StoredModel:
    ensure_marts(session)
    if (fitted := stored_model(session, "copula", "", purpose)) is None:
        raise UserError("There is no fitted model yet. Run `knockon copula` first.")
    return fitted


@dataclass(frozen=True)
class CopulaJob:
    period: Period = field(default_factory=Period)
    seed: int = 0
    as_published: bool = False

    def __call__(self, session: Session) -> None:
        ensure_marts(session)
        settings = session.settings.copula

        def read(columns: list[str]) -> pl.DataFrame:
            where = f"{_FLOWN} and flight_date between $first and $last"
            rows = _features(session, columns, where, self.period.bounds, "order by flight_date, origin, flight_id")
            session.draft.close()  # Frees DuckDB's gigabytes for the fit.
            return rows

        parameters = settings.model_dump(exclude={"scenarios"}, exclude_unset=True)
        run = Run("copula", "", parameters, self.seed, self.period, ["as-published"] * self.as_published, _SOURCES)
        record(session, run, partial(fit_copulas, read, settings, self.as_published, self.seed, say))


@dataclass(frozen=True)
class PredictJob:
    file: Path
    hints: FileHints

    def __call__(self, session: Session) -> None:
        fitted = _fitted(session, "predict")
        if not self.file.is_file():
            raise UserError(f"{self.file} is no file.")

        def work() -> JobResult:
            with preview_flights(session.draft, self.file, self.hints, session.settings, say) as (connection, file_id):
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
            result = score_planned(Scorer.from_json(fitted.content), flights, airports)
            result.measure("predict", "forecast", rejected_rows=len(rejected))
            result.summary += [f"{len(rejected):,} rows could not be scored.{first}"] * bool(rejected)
            return result

        parameters = {"file": self.file, "sha256": sha256_of(self.file), "model": fitted.run_id}
        record(session, Run("copula predict", "", parameters, 0, sources=_SOURCES), work)


@dataclass(frozen=True)
class ScenarioJob:
    origin: str | None = None
    dest: str | None = None
    airport: str | None = None
    carrier: str | None = None
    period: Period = field(default_factory=Period)
    own: dict[str, float] = field(default_factory=dict)

    def __call__(self, session: Session) -> None:
        fitted = _fitted(session, "explain")
        scorer = Scorer.from_json(fitted.content)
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
            where = " and ".join(
                [
                    _FLOWN,
                    "flight_date between $first and $last",
                    "route_cells is not null",
                    *map(tests.__getitem__, chosen),
                ]
            )
            # Ids are hashes, so the lowest are a fair and repeatable sample.
            ending = f"order by hash(flight_id) limit {_SCENARIO_FLIGHTS}"
            flights = _features(session, [*scorer.columns, "route_cells"], where, chosen | self.period.bounds, ending)
            if flights.is_empty():
                raise UserError("None of these flights has both of its delays and its weather loaded.")
            weather = session.query(
                "select columns('^(origin|dest)_'), coalesce(is_cancelled or is_diverted, false) as is_lost"
                " from marts.flight_weather join marts.flights using (flight_id)"
            )
            everywhere = f"{_FLOWN} and route_cells is not null"
            history = _features(
                session, scorer.columns, everywhere, {}, f"order by hash(flight_id) limit {10 * _SCENARIO_FLIGHTS}"
            )
            result = try_scenarios(scorer, flights, scenarios, weather, history)
            result.tables["copula_scenarios"] = result.tables["copula_scenarios"].with_columns(
                selection=pl.lit(subject)
            )
            result.summary.insert(0, f"For {subject}, averaged over {len(flights):,} flights:")
            return result

        parameters = {"scenarios": scenarios, "model": fitted.run_id}
        run = Run("copula scenarios", subject, parameters, 0, self.period, sources=_SOURCES, reads_later_days=True)
        record(session, run, work)
