"""Splits by time: a model is always scored on later days than it learned from."""

from datetime import date

import polars as pl


def first_day_after(days: pl.Series, share: float) -> date:
    """The day that follows the first `share` of the distinct days, leaving at least one on each side."""
    distinct = days.drop_nulls().unique().sort()
    return distinct[min(max(round(len(distinct) * share), 1), len(distinct) - 1)]
