"""The [network] section of knockon.toml."""

from pydantic import Field

from knockon.ml.settings import JobSettings


class DtcnSettings(JobSettings):
    layers: int = Field(default=6, ge=1, le=8)
    kernel: int = Field(default=6, ge=2, le=8)
    # Unset, these three follow the recipe in use: see `dtcn.discovery`.
    epochs: int | None = Field(default=None, ge=1, le=5000)
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    attention_threshold: float | None = Field(default=None, ge=0)


class NetworkSettings(JobSettings):
    max_lag_steps: int | None = Field(default=None, ge=1, le=48)
    pc_alpha: float = Field(default=0.3, gt=0, le=1)
    max_parents: int = Field(default=3, ge=0, le=10)
    fdr: float = Field(default=0.05, gt=0, lt=1)
    use_weather: bool = True
    nonlinear_links: int = Field(default=20, ge=1, le=1000)
    dtcn: DtcnSettings = DtcnSettings()

    def max_lag(self, step_min: float | None, is_airports: bool) -> int:
        """Six hours of airport delay, or six steps of anything else."""
        return self.max_lag_steps or (round(360 / step_min) if is_airports and step_min else 6)
