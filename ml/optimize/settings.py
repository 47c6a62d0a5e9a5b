"""The [optimize] section of knockon.toml."""

from pydantic import Field

from knockon.ml.settings import JobSettings


class OptimizeSettings(JobSettings):
    move_cost: float = Field(default=0.25, ge=0)
    least_demand_pct: float = Field(default=90, ge=0, le=100)
    most_demand_pct: float = Field(default=110, ge=100, le=200)
    particles: int = Field(default=100, ge=2, le=10_000)
    iterations: int = Field(default=60, ge=1, le=10_000)
