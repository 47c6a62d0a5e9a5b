"""The run ledger: every job's results go to the warehouse through here."""

import json
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from importlib.metadata import version
from typing import Any, NamedTuple

import polars as pl

from knockon.flows.session import Session, say
from knockon.ml.results import JobResult, UnusableInput
from knockon.warehouse.building import build_marts, input_digest
from knockon.warehouse.errors import UserError
from knockon.warehouse.schema import append

_SIMULATED = "SIMULATED DATA: these results say nothing about real flights."
_BULKY_TABLES = ("flight_delay_predictions", "network_predictions", "taxi_predictions", "delay_forecasts", "models")
_OLD_RUNS = """
    select run_id from results.runs where status = 'success'
    qualify row_number() over (partition by job, subject, variant order by started_at_utc desc) > 3
"""


@dataclass(frozen=True)
class Period:
    """Local dates, inclusive."""

    first: date | None = None
    last: date | None = None

    @property
    def bounds(self) -> dict[str, Any]:
        return {"first": self.first or date(1900, 1, 1), "last": self.last or date(2200, 1, 1)}


@dataclass(frozen=True)
class Run:
    job: str
    subject: str
    parameters: dict[str, Any]
    seed: int
    period: Period = field(default_factory=Period)
    experiments: Sequence[str] = ()
    sources: Sequence[str] = ()  # The raw tables that its inputs come from.
    outside_digest: str | None = None  # For inputs that are not in the warehouse.
    is_simulated: bool = False

    @property
    def variant(self) -> str:
        return "+".join(self.experiments) or ("default" if self.period == Period() else "period")


def ensure_marts(session: Session) -> None:
    """Jobs read marts that agree with the settings as they are now."""
    if session.draft.is_empty:
        raise UserError(f"{session.workspace.root} has no data yet. Start with `knockon load`.")
    build_marts(session.draft, session.settings, say)


class StoredModel(NamedTuple):
    run_id: str
    content: bytes


def stored_model(session: Session, job: str, subject: str, name: str, before: date | None = None) -> StoredModel | None:
    """The model that the job's latest ordinary run stored or, given a day, the newest that learned only before it."""
    found = session.query(
        """
        select run_id, content from results.models join results.runs using (run_id)
        where job = $job and subject = $subject and name = $name and variant in ('default', 'period')
            and ($before::date is null or learned_until < $before)
        order by variant = 'default' desc, started_at_utc desc limit 1
        """,
        {"job": job, "subject": subject, "name": name, "before": before},
    )
    return StoredModel(*found.row(0)) if len(found) else None


def record(session: Session, run: Run, work: Callable[[], JobResult]) -> str | None:
    """Do the work and store its tables under a new run id, which is returned. A failure is recorded and noted."""
    entry = _entry(session, run)
    title = " ".join(filter(None, (run.job, run.subject)))
    if session.is_refresh and _is_up_to_date(session, entry):
        session.summaries.append(f"{title} is up to date.")
        return None
    start = time.perf_counter()
    try:
        result, status = work(), "success"
    except (UnusableInput, UserError) as error:
        result, status = JobResult(summary=[str(error)]), "failed"
        session.failures.append(f"{title}: {error}")
    if entry["is_simulated"] and status == "success":
        result.summary.insert(0, _SIMULATED)
    entry |= {"status": status, "duration_s": time.perf_counter() - start, "summary": "\n".join(result.summary)}
    with session.draft.transaction() as connection:
        tables = {**result.tables, "metrics": pl.DataFrame(result.metrics, infer_schema_length=None)}
        for name, table in tables.items():
            if not table.is_empty():
                append(connection, f"results.{name}", table.with_columns(run_id=pl.lit(entry["run_id"])))
        append(connection, "results.runs", pl.DataFrame([entry]))
        for name in set(tables) & set(_BULKY_TABLES):
            connection.execute(f"delete from results.{name} where run_id in ({_OLD_RUNS})")
    if status == "failed":
        return None
    is_latest = len(session.query("select 1 from latest.runs where run_id = ?", [entry["run_id"]]))
    place = "latest.*" if is_latest else f"results.*, as the variant '{run.variant}'; latest.* is unchanged"
    session.summaries += [*result.summary, f"Run {entry['run_id']} is in {place}."]
    return entry["run_id"]


def _entry(session: Session, run: Run) -> dict[str, Any]:
    now = datetime.now(UTC).replace(tzinfo=None)
    kinds = "select 1 from raw.files where is_simulated and list_has_any(string_split(kind, '+'), ?)"
    return {
        "run_id": f"{now:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}",
        "job": run.job,
        "subject": run.subject,
        "variant": run.variant,
        "started_at_utc": now,
        "parameters": json.dumps({**run.parameters, "from": run.period.first, "to": run.period.last}, default=str),
        "seed": run.seed,
        "input_sources": ",".join(run.sources),
        "input_digest": input_digest(session.draft.reader(), run.sources) if run.sources else run.outside_digest,
        "is_stale": False,
        "is_simulated": run.is_simulated or bool(run.sources and len(session.query(kinds, [list(run.sources)]))),
        "version": version("knockon"),
    }


def _is_up_to_date(session: Session, entry: dict[str, Any]) -> bool:
    """Whether the newest successful run of this kind and period had the same inputs and settings."""
    same = ("parameters", "seed", "input_digest", "version")
    newest = session.query(
        f"select {', '.join(same)} from results.runs where status = 'success' and job = ? and subject = ? and variant = ?"
        " and (variant = 'default' or parameters = ?) order by started_at_utc desc limit 1",
        [entry["job"], entry["subject"], entry["variant"], entry["parameters"]],
    )
    return newest.rows() == [tuple(entry[name] for name in same)]
