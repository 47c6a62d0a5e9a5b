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
from typing import Any

import polars as pl

from knockon.flows.findings import Finding, Wording, as_json
from knockon.flows.ledger.models import note_training_data
from knockon.flows.ledger.run import Recorded, Run, Work
from knockon.flows.session import Session
from knockon.ml.parallel import spread
from knockon.ml.results import JobResult, UnusableInput
from knockon.warehouse.build.freshness import input_digest
from knockon.warehouse.digests import code_digest, digest
from knockon.warehouse.errors import KnockonError, MachineError, PassingError, explaining
from knockon.warehouse.store.pruning import keep_recent_rows
from knockon.warehouse.store.schema import append

_RUNS_THAT_KEEP_A_MODEL = 3
_WORDING = Wording(
    simulated="SIMULATED DATA: these results say nothing about real flights.",
    in_latest="Run {run_id} is in latest.*.",
    in_results="Run {run_id} is in results.*, as the variant '{variant}'; latest.* is unchanged.",
    up_to_date="{job} is up to date.",
)
_SOURCES = """
    select distinct source from ops.job_inputs semi join ops.built_from using (source)
    where job = ? and not list_contains(?::varchar[], model) order by source
"""


def record_each(
    session: Session, runs: Sequence[tuple[Run, Callable[[], Work]]], apply: Callable[..., Iterable[Any]] = spread
) -> list[Recorded]:
    """Runs that a cluster can do side by side. Each comes with a function that reads its inputs and returns its work."""
    entries = [_entry(session, run) for run, _ in runs]
    earlier = [
        _earlier(session, run, entry) if session.is_refresh else None
        for (run, _), entry in zip(runs, entries, strict=True)
    ]
    if None in earlier:
        session.draft.start_copying(has_time=True)  # Beside the work, so that storing its results need not wait.
    due = (_prepared(prepare) for (_, prepare), found in zip(runs, earlier, strict=True) if found is None)
    outcomes = iter(apply(_attempt, due))
    recorded = [
        found or _store(session, run, entry, next(outcomes))
        for (run, _), entry, found in zip(runs, entries, earlier, strict=True)
    ]
    session.run_ids += [each.run_id for each in recorded if each.run_id]
    return recorded


@dataclass(frozen=True)
class _Outcome:
    result: JobResult
    duration_s: float
    error: KnockonError | None = None
    would_repeat: bool = True  # Whether the same inputs and code would end the same way.


def _prepared(prepare: Callable[[], Work]) -> Work:
    try:
        return prepare()
    except (UnusableInput, KnockonError) as error:
        return partial(_raise, error)


def _raise(error: Exception) -> JobResult:
    raise error


def _attempt(work: Work) -> _Outcome:
    start = time.perf_counter()
    try:
        with explaining():
            return _Outcome(work(), time.perf_counter() - start)
    except (UnusableInput, KnockonError) as error:
        failure = (PassingError if isinstance(error, PassingError) else KnockonError)(str(error))
        would_repeat = not isinstance(error, MachineError)
    except Exception as error:
        failure, would_repeat = (
            KnockonError(f"{error!r}, which is a fault in knockon.\n{traceback.format_exc()}"),
            False,
        )
    return _Outcome(JobResult(), time.perf_counter() - start, failure, would_repeat)


def _store(session: Session, run: Run, entry: dict[str, Any], outcome: _Outcome) -> Recorded:
    result, run_id, error = outcome.result, entry["run_id"], outcome.error
    findings = [_WORDING("simulated")] * (entry["is_simulated"] and error is None)
    findings += [run.job.wording(found.kind, found.rows, **found.facts) for found in result.findings]
    entry |= {
        "status": "success" if error is None else "failed",
        "duration_s": outcome.duration_s,
        "summary": str(error or "\n".join(map(str, findings))),
        "code_digest": entry["code_digest"] if outcome.would_repeat else None,
    }
    retention = {**run.job.writes, "models": _RUNS_THAT_KEEP_A_MODEL, "metrics": None, "findings": None}
    if undeclared := result.tables.keys() - retention.keys():
        raise TypeError(f"{run.name} gave {', '.join(undeclared)}, which its `writes` does not declare")
    tables = result.tables | {
        "metrics": pl.DataFrame(result.metrics, infer_schema_length=None),
        "findings": _as_rows(findings, run.job.headlines),
    }
    with session.draft.transaction() as connection:
        append(connection, "results.runs", pl.DataFrame([entry]))
        for name, table in tables.items():
            if not table.is_empty():
                append(connection, f"results.{name}", table.with_columns(run_id=pl.lit(run_id)))
            if (runs := retention[name]) is not None:
                keep_recent_rows(connection, name, runs)
    if "models" in tables:
        note_training_data(session, run_id)
    if error is not None:
        session.failures.append(type(error)(f"{run.title}: {error}"))
        return Recorded(None, True, [])
    is_latest = len(session.query("select 1 from latest.runs where run_id = ?", [run_id]))
    place = _WORDING("in_latest" if is_latest else "in_results", run_id=run_id, variant=run.variant)
    return Recorded(run_id, True, [*findings, place])


def _as_rows(findings: Sequence[Finding], headlines: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "position": position,
            "kind": each.kind,
            "facts": as_json(each.facts | ({} if each.rows is None else {"rows": each.rows})),
            "sentence": each.sentence.strip(),
            "is_headline": each.kind in headlines,
        }
        for position, each in enumerate(findings, 1)
    )


def _entry(session: Session, run: Run) -> dict[str, Any]:
    now, until = datetime.now(UTC).replace(tzinfo=None), None if run.reads_later_days else run.period.last
    exposure, parameters = (
        run.job.identifier(),
        vars(run.job) if run.parameters is None else run.parameters,
    )
    sources = [] if run.outside_digest else session.query(_SOURCES, [exposure, list(run.unread)])["source"].to_list()
    kinds = "select 1 from raw.files where is_simulated and list_has_any(string_split(kind, '+'), ?)"
    return {
        "run_id": f"{now:%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:6]}",
        "job": run.name,
        "subject": run.subject,
        "variant": run.variant,
        "started_at_utc": now,
        "parameters": json.dumps({**parameters, "from": run.period.first, "to": run.period.last}, default=str),
        "seed": getattr(run.job, "seed", 0),
        "input_sources": ",".join(sources),
        "input_until": until,
        "input_digest": input_digest(session.draft.reader(), sources, until) if sources else run.outside_digest,
        "is_stale": "outdated_model" in parameters,
        "is_simulated": run.is_simulated or bool(sources and len(session.query(kinds, [sources]))),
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
            return Recorded(run_id, False, [_WORDING("up_to_date", job=run.title)])
        session.failures.append(KnockonError(f"{run.title}: {summary}"))
        return Recorded(None, False, [])
    return None
