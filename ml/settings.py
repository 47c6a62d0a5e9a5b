"""The base of each job's section in knockon.toml."""

from pydantic import BaseModel, ConfigDict


class JobSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
