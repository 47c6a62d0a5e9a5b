"""The [twin] section of knockon.toml."""

from pydantic import Field

from knockon.ml.settings import JobSettings


class TwinSettings(JobSettings):
    epochs: int = Field(default=10, ge=1, le=1000)
    upstream_airports: int = Field(default=6, ge=0, le=50)
