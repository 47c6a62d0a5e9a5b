"""Flight-delay analytics in a DuckDB warehouse. Start with `knockon.open`."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from knockon.warehouse.errors import KnockonError

if TYPE_CHECKING:
    from knockon.api import Workspace
    from knockon.flows.findings import Finding
    from knockon.flows.results import Result

__version__ = "0.2.0"
__all__ = ["Finding", "KnockonError", "Result", "Workspace", "open"]


def open(path: str | PathLike[str] | None = None, *, progress: bool = False) -> "Workspace":
    """The workspace in this folder, else in KNOCKON_WORKSPACE, else in the current one.

    Nothing is created or locked until a method writes. With `progress`, long calls report on standard error.
    """
    from knockon.api import Workspace

    return Workspace(path, progress=progress)


def __getattr__(name: str) -> Any:
    """The command line and the helper processes import this package too, and have no use for the API."""
    homes = {"Workspace": "knockon.api", "Finding": "knockon.flows.findings", "Result": "knockon.flows.results"}
    if name not in homes:
        raise AttributeError(f"module 'knockon' has no attribute {name!r}")
    return getattr(import_module(homes[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
