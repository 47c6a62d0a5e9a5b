"""The [retime] section of knockon.toml."""

from pydantic import Field

from knockon.ml.settings import JobSettings


class RetimeSettings(JobSettings):
    history_days: int = Field(default=90, ge=1, le=400)
    draws: int = Field(default=32, ge=4, le=1000)
    move_cost: float = Field(default=0.02, ge=0, le=100)
