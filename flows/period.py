"""The days that a job reads."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any


@dataclass(frozen=True)
class Period:
    """Local dates, inclusive."""

    first: date | None = None
    last: date | None = None

    @property
    def bounds(self) -> dict[str, Any]:
        return {"first": self.first or date(1900, 1, 1), "last": self.last or date(2200, 1, 1)}

    @property
    def has_days(self) -> bool:
        return self.bounds["first"] <= self.bounds["last"]

    def before(self, day: date | None) -> Period:
        return self if day is None else Period(self.first, min(self.bounds["last"], day - timedelta(1)))

    @classmethod
    def around(cls, day: date, before: int, after: int) -> Period:
        return cls(day - timedelta(before), day + timedelta(after))


ALL_DAYS = Period()
