"""`report`: writes the page from the published warehouse."""

import os
from dataclasses import dataclass
from pathlib import Path

from knockon.flows.declaring import Command
from knockon.flows.findings import Finding, Wording
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.errors import one_message
from knockon.warehouse.store.workspace import Workspace

_WORDING = Wording(report="The report is {path}")


@dataclass(frozen=True)
class Report(Command):
    """Write report/index.html from what is published."""

    command = "report"

    def perform(self, workspace: Workspace) -> Result:
        return Result(self.command, [_write_report(workspace)])


def report_afterwards(session: Session) -> None:
    def write() -> None:
        session.told.append(_write_report(session.workspace))

    session.afterwards["report"] = write


def _write_report(workspace: Workspace) -> Finding:
    from importlib.metadata import version

    from knockon.report.page import render_report, vega_script
    from knockon.warehouse.store.coverage import coverage_relation
    from knockon.warehouse.store.failures import failures_of

    failure = one_message(each.message for each in failures_of(workspace))
    script = workspace.private / f"vega-{version('vl-convert-python')}.js"
    with workspace.read() as connection:
        if not script.exists():
            _write_whole(script, vega_script())
        vega = script.read_text(encoding="utf-8")
        page = render_report(connection, workspace.root.name, failure, vega, coverage_relation(connection))
    _write_whole(workspace.report, page)
    return _WORDING("report", path=workspace.report)


def _write_whole(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    unfinished = file.with_name(f".{os.getpid()}.unfinished")
    try:
        unfinished.write_text(text, encoding="utf-8", errors="replace")
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)
