"""knockon.toml."""

import tomllib

from pydantic import ValidationError

from knockon.ml.copula.settings import CopulaSettings
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.optimize.settings import OptimizeSettings
from knockon.ml.taxi.settings import TaxiSettings
from knockon.ml.twin.settings import TwinSettings
from knockon.warehouse.errors import UserError
from knockon.warehouse.settings import Section, WarehouseSettings
from knockon.warehouse.workspace import Workspace

_STARTER = """\
# Every setting has a default. docs/settings.md lists them.

[refresh]
# What `knockon refresh` fetches before it loads inbox/, and what it runs after, each as on the command line.
fetch = []  # such as ["bts --from 2026-01-01"]
jobs = ["network"]
"""


class RefreshSettings(Section):
    fetch: list[str] = []  # noqa: RUF012
    jobs: list[str] = ["network"]  # noqa: RUF012


class Settings(WarehouseSettings):
    refresh: RefreshSettings = RefreshSettings()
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
