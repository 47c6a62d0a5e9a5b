"""The [forecast] section of knockon.toml."""

from pydantic import Field

from knockon.ml.settings import JobSettings


class ForecastSettings(JobSettings):
    max_cases: int = Field(default=1_000_000, ge=1000, le=20_000_000)
    max_days: int = Field(default=400, ge=2)
