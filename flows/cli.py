"""The command line. Each command imports what it needs when it runs: some imports take seconds."""

import gc
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from knockon.warehouse.errors import UserError
from knockon.warehouse.workspace import Workspace

if TYPE_CHECKING:
    from knockon.warehouse.settings import FileHints

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False, no_args_is_help=True)


@app.callback()
def choose_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option("--workspace", "-w", envvar="KNOCKON_WORKSPACE", metavar="DIR", help="The workspace folder.")
    ] = Path(),
) -> None:
    """Flight-delay analytics in a DuckDB warehouse."""
    context.obj = Workspace(workspace)


@app.command()
def load(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    airport: Annotated[str | None, typer.Option(help="The airport, for a file that does not name it.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The zone of times that name none, such as UTC.")] = None,
    date_order: Annotated[
        Literal["day-first", "month-first"] | None, typer.Option(help="For a file whose dates could be either.")
    ] = None,
) -> None:
    """Read files, build the marts, validate and publish."""
    from knockon.flows.load import load_paths
    from knockon.flows.session import open_session

    hints = _file_hints(airport=airport, timezone=timezone, date_order=date_order)
    with open_session(context.obj) as session:
        load_paths(session, paths, hints)


@app.command()
def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB SQL.")],
    csv: Annotated[bool, typer.Option("--csv", help="Print every row, as CSV.")] = False,
) -> None:
    """Query the published warehouse, read-only."""
    from knockon.flows.inspecting import run_sql

    run_sql(context.obj, query, csv)


@app.command()
def status(context: typer.Context) -> None:
    """Show coverage, freshness and failures."""
    from knockon.flows.inspecting import show_status

    show_status(context.obj)


def _file_hints(**options: Any) -> "FileHints":
    from pydantic import ValidationError

    from knockon.flows.settings import explain
    from knockon.warehouse.settings import FileHints

    try:
        return FileHints(**options)
    except ValidationError as error:
        raise typer.BadParameter(explain(error)) from error


def main() -> None:
    # Imports make millions of objects and no garbage, so frequent collections only slow them.
    gc.set_threshold(200_000, 20, 20)
    try:
        app()
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the last collection, which takes a second once dbt is loaded.
