"""Finds the fitted models that runs have stored."""

import json
from datetime import date
from typing import Any, NamedTuple

from knockon.flows.session import Session
from knockon.warehouse.freshness import code_digest


class StoredModel(NamedTuple):
    run_id: str
    content: bytes
    parameters: str
    code_digest: str | None

    def follows(self, settings: dict[str, Any]) -> bool:
        """Whether today's code trained it, with these settings."""
        return self.code_digest == code_digest() and settings.items() <= json.loads(self.parameters).items()


def stored_model(
    session: Session, job: str, subject: str, name: str, before: date | None = None, run_id: str | None = None
) -> StoredModel | None:
    """The model of the job's latest ordinary run, of the newest that learned only `before` a day, or of one run."""
    found = session.query(
        """
        select run_id, content, parameters, code_digest from results.models join results.runs using (run_id)
        where job = $job and subject = $subject and name = $name and variant in ('default', 'period')
            and ($before::date is null or learned_until < $before) and coalesce(run_id = $run, true)
        order by variant = 'default' desc, started_at_utc desc limit 1
        """,
        {"job": job, "subject": subject, "name": name, "before": before, "run": run_id},
    )
    return StoredModel(*found.row(0)) if len(found) else None
