"""Lets only marts through that pass their Great Expectations suites."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from knockon.warehouse.errors import UserError
from knockon.warehouse.workers import Worker

VALIDATOR = Worker("knockon.warehouse.validation.checking")


class ValidationFailed(UserError):
    pass


def validate(database: Path, models: dict[str, list[list[str]] | None]) -> list[dict[str, Any]]:
    """One row for each check of these models, on their ranges of dates or, for None, whole.

    Raises, naming rules and rows, unless all have passed.
    """
    VALIDATOR.start()
    checks, lines = VALIDATOR.ask(database=str(database), models=models), []
    now = datetime.now(UTC).replace(tzinfo=None)
    for check in checks:
        examples = check.pop("examples")
        check["checked_at_utc"] = now
        if not check["success"]:
            lines.append(
                f"  {check['table_name']}: {check['rows_failed']:,} rows break the rule: {check['expectation']}"
            )
            lines += [f"    {example}" for example in examples]
    if lines:
        raise ValidationFailed("\n".join(["Validation failed, so nothing was published.", *lines]))
    return checks
