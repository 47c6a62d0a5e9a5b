"""What a job hands back."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl


class UnusableInput(Exception):
    """The data cannot give what was asked for. The message says what to change."""


@dataclass
class JobResult:
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    metrics: list[dict[str, Any]] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)

    def measure(self, model: str, split: str | None = None, part: str | None = None, **figures: float | None) -> None:
        self.metrics += [
            {"model": model, "split": split, "slice": part, "name": name, "value": float(value)}
            for name, value in figures.items()
            if value is not None and value == value
        ]
