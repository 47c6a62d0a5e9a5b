"""The command line. Its commands and options come from their declarations in `flows`."""

import gc
import inspect
import signal
import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import typer

import knockon
from knockon.cli import printing
from knockon.flows.commands.inspecting import DICTIONARY, Status, querying
from knockon.flows.declaring import Command, Step, commands
from knockon.flows.lines import add_commands, new_app
from knockon.flows.process import prepare_for_work, prepare_process
from knockon.flows.progress import showing_progress
from knockon.warehouse.errors import KnockonError, WrongCall, explaining
from knockon.warehouse.store.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of sentences and tables.")]


@dataclass
class Call:
    workspace: Workspace | None = None
    as_json: bool = False


def _version(is_asked: bool) -> None:
    if is_asked:
        print(f"knockon {knockon.__version__}")
        raise typer.Exit


def choose_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option("--workspace", "-w", envvar="KNOCKON_WORKSPACE", metavar="DIR", help="The workspace folder.")
    ] = Path(),
    as_json: Json = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Flight-delay analytics in a DuckDB warehouse."""
    context.obj.workspace, context.obj.as_json = Workspace(workspace), as_json


def _perform(context: typer.Context, command: Command, as_json: bool) -> None:
    context.obj.as_json |= as_json
    if isinstance(command, Step) or command.needs_prefect:
        prepare_for_work()
    with showing_progress():
        printing.print_result(result := command.perform(context.obj.workspace), context.obj.as_json)
    if result.exit_code:
        raise typer.Exit(result.exit_code)


_JSON = inspect.Parameter("as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Json)


def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB SQL.")],
    csv: Annotated[bool, typer.Option("--csv", help="Print every row, as CSV.")] = False,
    as_json: Json = False,
) -> None:
    """Query the published warehouse, read-only."""
    context.obj.as_json |= as_json
    if csv and context.obj.as_json:
        raise WrongCall("Choose --csv or --json.")
    show = printing.print_json if context.obj.as_json else printing.print_csv if csv else printing.print_table
    with querying(context.obj.workspace) as connection:
        show(connection.execute(query))


def dictionary(context: typer.Context, as_json: Json = False) -> None:
    """Describe every table and column, in Markdown."""
    context.obj.as_json |= as_json
    with querying(context.obj.workspace) as connection:
        (printing.print_json if context.obj.as_json else printing.print_dictionary)(connection.execute(DICTIONARY))


def app_for(arguments: list[str]) -> typer.Typer:
    """With only the command that these words name, as Typer prepares every option of each that it has."""
    app = new_app(no_args_is_help=True)
    words = (word for before, word in pairwise(["", *arguments]) if before not in ("-w", "--workspace"))
    named = next((word for word in words if word == "--help" or not word.startswith("-")), None)
    declared: list[type[Command]] = [Status]
    if named not in (Status.command, "sql", "dictionary"):  # These three answer at once, without importing the others.
        declared = [each for name, each in commands().items() if name.split()[0] == named] or [*commands().values()]
    app.callback()(choose_workspace)
    add_commands(app, declared, _perform, [_JSON])
    app.command()(sql)
    app.command()(dictionary)
    return app


def run(arguments: list[str]) -> None:
    """Ends with SystemExit."""
    call = Call()
    try:
        with explaining():
            app_for(arguments)(arguments, "knockon", obj=call)
    except KeyboardInterrupt:
        sys.exit(130)
    except KnockonError as error:
        printing.print_error(error, call.as_json)
        sys.exit(2 if isinstance(error, WrongCall) else 1)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A service manager's stop tidies up as Ctrl-C does.
    prepare_process()
    printing.prepare_output()
    try:
        run(sys.argv[1:])
    finally:
        if workers := sys.modules.get("knockon.warehouse.workers"):
            workers.stop_workers()  # Or Python would wait for one that is still importing.
        if "triton" not in sys.modules:  # It comes with torch for CUDA, and would list all that was not collected.
            gc.freeze()  # Spares the last collection, which is slow after large imports.
