"""Flight-delay analytics in a DuckDB warehouse.

import knockon

ws = knockon.open("ws")
ws.load("flights.csv")
print(ws.network())
"""

from os import PathLike

from knockon.api import Workspace
from knockon.flows.findings import Finding
from knockon.flows.results import Result
from knockon.warehouse.errors import KnockonError

__version__ = "0.2.0"
__all__ = ["Finding", "KnockonError", "Result", "Workspace", "open"]


def open(path: str | PathLike[str] | None = None, *, progress: bool = False) -> Workspace:
    """The workspace in this folder, else in KNOCKON_WORKSPACE, else in the current one.

    Nothing is created or locked until a method writes. With `progress`, long calls report on standard error.
    """
    return Workspace(path, progress=progress)
