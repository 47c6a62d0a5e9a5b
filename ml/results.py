"""What a job hands back."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl


class UnusableInput(Exception):
    """The data cannot give what was asked for. The message says what to change."""


@dataclass
class JobResult:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)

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
