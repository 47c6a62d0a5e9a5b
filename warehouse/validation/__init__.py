"""Runs the Great Expectations suites in a process of their own, which imports the library while dbt works."""

import atexit
import json
import os
import subprocess
import sys
from collections.abc import Collection
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar

import polars as pl

from knockon.warehouse.errors import UserError


class ValidationFailed(UserError):
    pass


class Validator:
    _running: ClassVar["Validator | None"] = None

    def __init__(self) -> None:
        # -P keeps a user's own files in the current folder from standing in for modules.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "knockon.warehouse.validation.checking"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "GX_ANALYTICS_ENABLED": "false"},
        )
        atexit.register(self._process.kill)

    @classmethod
    def started(cls) -> "Validator":
        if cls._running is None or cls._running._process.poll() is not None:
            cls._running = cls()
        return cls._running

    def validate(self, database: Path, models: Collection[str]) -> pl.DataFrame:
        """One row for each check of these models. Raises, naming rules and rows, unless all have passed."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps({"database": str(database), "models": list(models)}), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline() or '{"crash": "its process ended"}')
        if "crash" in reply:
            raise RuntimeError(f"Validation could not run, which says nothing about the data: {reply['crash']}")
        lines = []
        for check in reply["checks"]:
            examples = check.pop("examples")
            if not check["success"]:
                lines.append(f"  {check['table_name']}: {check['rows_failed']:,} rows break the rule: {check['expectation']}")
                lines += [f"    {example}" for example in examples]
        if lines:
            raise ValidationFailed("\n".join(["Validation failed, so nothing was published.", *lines]))
        return pl.DataFrame(reply["checks"]).with_columns(checked_at_utc=datetime.now(UTC).replace(tzinfo=None))
