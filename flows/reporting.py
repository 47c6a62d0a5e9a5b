"""`report`: writes the page from the published warehouse."""

import os
from importlib.metadata import version
from pathlib import Path

from knockon.report.page import render_report, vega_script
from knockon.warehouse.workspace import Workspace


def write_report(workspace: Workspace, failure: str | None) -> str:
    script = workspace.private / f"vega-{version('vl-convert-python')}.js"
    with workspace.read() as connection:
        if not script.exists():
            _write_whole(script, vega_script())
        page = render_report(connection, workspace.root.name, failure, script.read_text(encoding="utf-8"))
    _write_whole(workspace.report, page)
    return f"The report is {workspace.report}"


def _write_whole(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    unfinished = file.with_name(f".{os.getpid()}.unfinished")
    try:
        unfinished.write_text(text, encoding="utf-8", errors="replace")
        unfinished.replace(file)
    finally:
        unfinished.unlink(missing_ok=True)
