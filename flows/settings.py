"""knockon.toml."""

import tomllib
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from knockon.ml.copula.settings import CopulaSettings
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.optimize.settings import OptimizeSettings
from knockon.ml.taxi.settings import TaxiSettings
from knockon.ml.twin.settings import TwinSettings
from knockon.warehouse.errors import UserError
from knockon.warehouse.settings import Section, WarehouseSettings, Zone
from knockon.warehouse.workspace import Workspace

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
    fetch: list[str] = []  # noqa: RUF012
    jobs: list[str] = ["network"]  # noqa: RUF012
    cron: Annotated[str, AfterValidator(_valid_cron)] = "0 6 * * *"
    timezone: Zone = "UTC"
    settle_s: float = Field(default=5, ge=0, le=3600)
    export: str | None = None


class ClusterSettings(Section):
    address: str | None = None
    wait_s: float = Field(default=60, gt=0)


class Settings(WarehouseSettings):
    refresh: RefreshSettings = RefreshSettings()
    cluster: ClusterSettings = ClusterSettings()
    copula: CopulaSettings = CopulaSettings()
    taxi: TaxiSettings = TaxiSettings()
    twin: TwinSettings = TwinSettings()
    optimize: OptimizeSettings = OptimizeSettings()
    network: NetworkSettings = NetworkSettings()


def read_settings(workspace: Workspace) -> Settings:
    file = workspace.settings_file
    if not file.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{file} is not valid TOML: {error}.") from error
    except ValidationError as error:
        raise UserError(f"{file}: {explain(error)}") from error


def write_starter_settings(workspace: Workspace) -> None:
    if not workspace.settings_file.exists():
        workspace.settings_file.write_text(_STARTER, encoding="utf-8")


def explain(error: ValidationError) -> str:
    return "; ".join(
        ".".join(map(str, problem["loc"]))
        + (" is not a setting" if problem["type"] == "extra_forbidden" else f": {problem['msg']}")
        for problem in error.errors()
    )
