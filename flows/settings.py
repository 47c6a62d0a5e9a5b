"""knockon.toml."""

import tomllib

from pydantic import ValidationError

from knockon.ml.network.settings import NetworkSettings
from knockon.warehouse.errors import UserError
from knockon.warehouse.settings import Section, WarehouseSettings
from knockon.warehouse.workspace import Workspace

_STARTER = """\
# Every setting has a default. docs/settings.md lists them.

[refresh]
# What `knockon refresh` runs after it has loaded inbox/, each written as on the command line.
jobs = ["network"]
"""


class RefreshSettings(Section):
    jobs: list[str] = ["network"]  # noqa: RUF012


class Settings(WarehouseSettings):
    refresh: RefreshSettings = RefreshSettings()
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
