"""knockon.toml."""

import tomllib
from datetime import datetime
from functools import cache
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, create_model

from knockon.flows.declaring import Job, commands
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.settings import Section, WarehouseSettings, Zone
from knockon.warehouse.store.workspace import Workspace

_STARTER = """\
# Every setting has a default. docs/settings.md lists them.

[refresh]
# What `knockon refresh` fetches before it loads inbox/, and what it runs after, each as on the command line.
fetch = []  # such as ["bts --from 2026-01-01"]
jobs = ["network"]
cron = "0 6 * * *"  # when `knockon serve` refreshes, in UTC
"""


def _valid_cron(expression: str) -> str:
    from cronsim import CronSim, CronSimError

    try:
        if len(expression.split()) != 5:
            raise CronSimError("it needs five fields")
        CronSim(expression, datetime.now())
    except CronSimError as error:
        raise ValueError(f"{expression!r} is no cron expression such as '0 6 * * *': {error}") from error
    return expression


class RefreshSettings(Section):
    fetch: list[str] = []
    jobs: list[str] = ["network"]
    cron: Annotated[str, AfterValidator(_valid_cron)] = "0 6 * * *"
    timezone: Zone = "UTC"
    watch: bool = True
    settle_s: float = Field(default=5, ge=0, le=3600)
    export: str | None = None
    retries: int = Field(default=2, ge=0, le=10)
    retry_delay_s: float = Field(default=30, ge=0, le=3600)


class ClusterSettings(Section):
    address: str | None = None
    wait_s: float = Field(default=60, gt=0)


class Settings(WarehouseSettings):
    refresh: RefreshSettings = RefreshSettings()
    cluster: ClusterSettings = ClusterSettings()

    def of[Model](self, model: type[Model]) -> Model:
        """A job's section."""
        return next(section for _, section in self if isinstance(section, model))


@cache
def all_settings() -> type[Settings]:
    """With a section for each job that declares one."""
    jobs = {job.identifier(): job for job in commands().values() if issubclass(job, Job)}
    sections: dict[str, Any] = {name: (model, model()) for name, job in jobs.items() if (model := job.settings_model())}
    return create_model("Settings", __base__=Settings, **sections)


def read_settings(workspace: Workspace) -> Settings:
    file = workspace.settings_file
    if not file.exists():
        return all_settings()()
    try:
        return all_settings().model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise KnockonError(f"{file} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise KnockonError(f"{file}: {explain(error)}") from error


def write_starter_settings(workspace: Workspace) -> None:
    if not workspace.settings_file.exists():
        workspace.settings_file.write_text(_STARTER, encoding="utf-8")


def explain(error: ValidationError) -> str:
    return "; ".join(
        ".".join(map(str, problem["loc"]))
        + (" is not a setting" if problem["type"] == "extra_forbidden" else f": {problem['msg']}")
        for problem in error.errors()
    )
