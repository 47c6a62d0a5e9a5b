"""The [taxi] section of knockon.toml."""

from typing import Literal

from pydantic import Field

from knockon.ml.settings import JobSettings

SLICES_MIN = (30, 45, 60, 75, 90)


class TaxiSettings(JobSettings):
    slice_min: Literal[30, 45, 60, 75, 90] = 60
    epochs: int = Field(default=14, ge=1, le=1000)
