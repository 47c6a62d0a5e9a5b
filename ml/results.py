"""What a job hands back."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import polars as pl

FLIGHT_NAME = pl.concat_str("carrier", "flight_number", ignore_nulls=True)


class UnusableInput(Exception):
    """The data cannot give what was asked for. The message says what to change."""


class Found(NamedTuple):
    """Something worth telling, as data. The job's `wording` has a sentence for each kind."""

    kind: str
    facts: dict[str, Any]
    rows: list[dict[str, Any]] | None


@dataclass
class JobResult:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)
    findings: list[Found] = field(default_factory=list)

    def find(self, kind: str, rows: pl.DataFrame | None = None, /, **facts: Any) -> None:
        plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in facts.items()}
        self.findings.append(Found(kind, plain, None if rows is None else rows.to_dicts()))

    def find_first(self, kind: str, /, **facts: Any) -> None:
        self.findings.insert(0, Found(kind, facts, None))

    def add(self, table: str, rows: pl.DataFrame) -> None:
        if not rows.is_empty():
            self.tables[table] = pl.concat([self.tables.get(table, rows.clear()), rows], how="diagonal_relaxed")

    def store(self, name: str, model: bytes, learned_until: date | None = None) -> None:
        """Keep a fitted model, so that later commands can use it without fitting again."""
        self.add("models", pl.DataFrame({"name": [name], "content": [model], "learned_until": [learned_until]}))

    def measure(
        self, model: str, split: str | None = None, part: str | None = None, /, **figures: float | None
    ) -> None:
        self.metrics += [
            {"model": model, "split": split, "slice": part, "name": name, "value": float(value)}
            for name, value in figures.items()
            if value is not None and value == value
        ]
