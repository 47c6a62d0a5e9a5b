"""`report`: writes the page from the published warehouse."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from knockon.flows.declaring import Command
from knockon.flows.findings import Finding, Wording
from knockon.flows.options import Option
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from knockon.report.parts import Scope

_WORDING = Wording(report="The report is {path}")


@dataclass(frozen=True, kw_only=True)
class Report(Command):
    """Write report/index.html from what is published. A carrier's or an airport's page gets a file of its own."""

    carrier: Annotated[str | None, Option("One carrier's page, beside the others.", "CODE")] = None
    airport: Annotated[str | None, Option("One airport's page, beside those of its size.", "CODE")] = None

    command = "report"

    def perform(self, workspace: Workspace) -> Result:
        return Result(self.command, [_write_report(workspace, self.carrier, self.airport)])


def report_afterwards(session: Session) -> None:
    def write() -> None:
        session.told.append(_write_report(session.workspace))

    session.afterwards["report"] = write


def _write_report(workspace: Workspace, carrier: str | None = None, airport: str | None = None) -> Finding:
    with workspace.read() as connection, _bundling_vega(workspace) as vega:
        from knockon.report.page import render_report
        from knockon.warehouse.store.coverage import coverage_relation
        from knockon.warehouse.store.failures import failures_of

        failures = {failure.step: failure.message for failure in failures_of(workspace)}
        scope = _scope(connection, carrier, airport)
        page = render_report(connection, workspace.root.name, scope, failures, vega, coverage_relation(connection))
    name = "-".join(f"{kind}-{quote(code, safe='')}" for kind, code in vars(scope).items() if code)
    _write_whole(file := workspace.report.with_stem(name) if name else workspace.report, page)
    return _WORDING("report", path=file)


@contextmanager
def _bundling_vega(workspace: Workspace) -> Iterator[Callable[[], str]]:
    """A workspace's first report has a helper bundle the chart library, while it reads the warehouse."""
    from importlib.metadata import version

    from knockon.warehouse.workers import Worker

    file, helper = workspace.private / f"vega-{version('vl-convert-python')}.js", Worker("knockon.report.vega")
    if is_missing := not file.exists():
        helper.start("script")

    def script() -> str:
        if is_missing:
            _write_whole(file, helper.ask("script"))
        return file.read_text(encoding="utf-8")

    try:
        yield script
    finally:
        helper.stop()


def _scope(connection: DuckDBPyConnection, carrier: str | None, airport: str | None) -> Scope:
    from knockon.flows.inputs.names import airport_code, carrier_code
    from knockon.report.parts import Scope, Warehouse

    if not (carrier or airport):
        return Scope()
    if not Warehouse(connection, Scope()).has("marts.on_time_performance"):
        raise KnockonError(
            "An earlier release stored this workspace. Run `knockon refresh` first, to rebuild its tables."
        )
    scope = Scope(carrier and carrier_code(connection, carrier), airport and airport_code(connection, airport))
    if not Warehouse(connection, scope).one(
        f"from marts.on_time_performance where true{scope.holds('airport')} limit 1"
    ):
        raise KnockonError(f"No flight of {scope.name} is loaded.")
    return scope


def _write_whole(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    unfinished = file.with_name(f".{os.getpid()}.unfinished")
    try:
        unfinished.write_text(text, encoding="utf-8", errors="replace")
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)
