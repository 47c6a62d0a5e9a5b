"""The run ledger: every job's results go to the warehouse through here."""

import json
import time
import traceback
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from typing import Any, NamedTuple

import polars as pl

from knockon.flows.models import note_training_data
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.session import Session, say
from knockon.ml.parallel import spread
from knockon.ml.results import JobResult, UnusableInput
from knockon.warehouse.building import build_marts
from knockon.warehouse.errors import MachineError, UserError, explaining
from knockon.warehouse.freshness import code_digest, digest, input_digest
from knockon.warehouse.pruning import drop_old_predictions
from knockon.warehouse.schema import append

_SIMULATED = "SIMULATED DATA: these results say nothing about real flights."

Work = Callable[[], JobResult]


@dataclass(frozen=True)
class Run:
    job: str
    subject: str
    parameters: dict[str, Any]
    seed: int
    period: Period = ALL_DAYS
    experiments: Sequence[str] = ()
    sources: Sequence[str] = ()  # The raw tables that its inputs come from.
    outside_digest: str | None = None  # For inputs that are not in the warehouse.
    is_simulated: bool = False
    reads_later_days: bool = False  # Whether days after its period are among its inputs.
    is_replay: bool = False  # Whether it is as of an instant before the data ends.

    @property
    def variant(self) -> str:
        ordinary = "replay" if self.is_replay else "default" if self.period == ALL_DAYS else "period"
        return "+".join(self.experiments) or ordinary

    @property
    def title(self) -> str:
        return " ".join(filter(None, (self.job, self.subject)))


class Recorded(NamedTuple):
    run_id: str | None  # None if it failed.
    is_new: bool
    summary: list[str]


def ensure_marts(session: Session) -> None:
    """Jobs read marts that agree with the settings as they are now."""
    if session.draft.is_empty:
        raise UserError(f"{session.workspace.root} has no data yet. Start with `knockon load`.")
    build_marts(session.draft, session.settings, say)


def record(session: Session, run: Run, work: Work) -> Recorded:
    """Do the work in this process, store its tables under a new run id, and note its summary or its failure."""
    [recorded] = record_each(session, [(run, lambda: work)], map)
    session.summaries += recorded.summary
    return recorded


def record_each(
    session: Session, runs: Sequence[tuple[Run, Callable[[], Work]]], apply: Callable[..., Iterable[Any]] = spread
) -> list[Recorded]:
    """Runs that a cluster can do side by side. Each comes with a function that reads its inputs and returns its work."""
    entries = [_entry(session, run) for run, _ in runs]
    earlier = [
        _earlier(session, run, entry) if session.is_refresh else None
        for (run, _), entry in zip(runs, entries, strict=True)
    ]
    due = (_prepared(prepare) for (_, prepare), found in zip(runs, earlier, strict=True) if found is None)
    outcomes = iter(apply(_attempt, due))
    return [
        found or _store(session, run, entry, next(outcomes))
        for (run, _), entry, found in zip(runs, entries, earlier, strict=True)
    ]


@dataclass(frozen=True)
class _Outcome:
    result: JobResult
    duration_s: float
    status: str = "success"
    would_repeat: bool = True  # Whether the same inputs and code would end the same way.


def _prepared(prepare: Callable[[], Work]) -> Work:
    try:
        return prepare()
    except (UnusableInput, UserError) as error:
        return partial(_raise, error)


def _raise(error: Exception) -> JobResult:
    raise error


def _attempt(work: Work) -> _Outcome:
    start = time.perf_counter()
    try:
        with explaining():
            return _Outcome(work(), time.perf_counter() - start)
    except (UnusableInput, UserError) as error:
        cause, would_repeat = str(error), not isinstance(error, MachineError)
    except Exception as error:
        cause, would_repeat = f"{error!r}, which is a fault in knockon.\n{traceback.format_exc()}", False
    return _Outcome(JobResult(summary=[cause]), time.perf_counter() - start, "failed", would_repeat)


def _store(session: Session, run: Run, entry: dict[str, Any], outcome: _Outcome) -> Recorded:
    result, run_id, is_success = outcome.result, entry["run_id"], outcome.status == "success"
    summary = [_SIMULATED] * (entry["is_simulated"] and is_success) + result.summary
    entry |= {"status": outcome.status, "duration_s": outcome.duration_s, "summary": "\n".join(summary)}
    entry["code_digest"] = entry["code_digest"] if outcome.would_repeat else None
    with session.draft.transaction() as connection:
        tables = {**result.tables, "metrics": pl.DataFrame(result.metrics, infer_schema_length=None)}
        for name, table in tables.items():
            if not table.is_empty():
                append(connection, f"results.{name}", table.with_columns(run_id=pl.lit(run_id)))
        append(connection, "results.runs", pl.DataFrame([entry]))
        drop_old_predictions(connection, tables)
    if "models" in tables:
        note_training_data(session, run_id)
    if not is_success:
        session.failures.append(f"{run.title}: {summary[0]}")
        return Recorded(None, True, [])
    is_latest = len(session.query("select 1 from latest.runs where run_id = ?", [run_id]))
    place = "latest.*" if is_latest else f"results.*, as the variant '{run.variant}'; latest.* is unchanged"
    return Recorded(run_id, True, [*summary, f"Run {run_id} is in {place}."])


def _entry(session: Session, run: Run) -> dict[str, Any]:
    now, until = datetime.now(UTC).replace(tzinfo=None), None if run.reads_later_days else run.period.last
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
        "input_until": until,
        "input_digest": input_digest(session.draft.reader(), run.sources, until) if run.sources else run.outside_digest,
        "is_stale": "outdated_model" in run.parameters,
        "is_simulated": run.is_simulated or bool(run.sources and len(session.query(kinds, [list(run.sources)]))),
        "version": version("knockon"),
        "code_digest": code_digest(),
        "refresh_digest": digest(session.settings.model_dump_json()) if session.is_refresh else None,
    }


def _earlier(session: Session, run: Run, entry: dict[str, Any]) -> Recorded | None:
    """The run that had these inputs, settings and code, if repeating it would change nothing."""
    same = ("job", "subject", "variant", "parameters", "seed", "input_digest", "code_digest")
    # One that is displaced from `latest` is repeated, so that `latest` shows what the settings say, unless they also
    # list the run that displaced it: the two would then take turns for ever.
    found = session.query(
        f"""
        select run_id, status, summary from results.runs
        where {" and ".join(f"{name} is not distinct from ${name}" for name in same)}
            and (variant <> 'default' or status = 'failed' or exists (
                from latest.runs as shown
                where shown.job = $job and shown.subject = $subject
                    and (shown.run_id = runs.run_id or shown.refresh_digest = $refresh_digest)
            ))
        order by started_at_utc desc limit 1
        """,
        {name: entry[name] for name in (*same, "refresh_digest")},
    )
    for run_id, status, summary in found.rows():
        if status == "success":
            return Recorded(run_id, False, [f"{run.title} is up to date."])
        session.failures.append(f"{run.title}: {summary}")
        return Recorded(None, False, [])
    return None
