"""The command line. Each command imports what it needs when it runs: some imports take seconds."""

import gc
import os
import signal
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from knockon.flows.job_commands import jobs
from knockon.flows.options import DATE, INSTANT, DateOrder, From, Seed, checked, new_app, perform, prepare_process
from knockon.warehouse.errors import UserError, explaining
from knockon.warehouse.workspace import Workspace

app = new_app(no_args_is_help=True)
simulate = new_app(no_args_is_help=True, help="Write raw files with a known truth.")
app.add_typer(jobs)
app.add_typer(simulate, name="simulate")


@app.callback()
def choose_workspace(
    context: typer.Context,
    workspace: Annotated[
        Path, typer.Option("--workspace", "-w", envvar="KNOCKON_WORKSPACE", metavar="DIR", help="The workspace folder.")
    ] = Path(),
) -> None:
    """Flight-delay analytics in a DuckDB warehouse."""
    context.obj = Workspace(workspace)
    prepare_process(context.obj)


@app.command()
def load(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    airport: Annotated[str | None, typer.Option(help="The airport, for a file that does not name it.")] = None,
    timezone: Annotated[str | None, typer.Option(help="The zone of times that name none, such as UTC.")] = None,
    date_order: DateOrder = None,
    known_at: Annotated[
        datetime | None, typer.Option(help="When the files were current. Default: their last actual event.", **INSTANT)
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Remove all that earlier versions at the same path gave.")
    ] = False,
) -> None:
    """Read files, build the marts, validate and publish."""
    from knockon.flows.load import load_paths
    from knockon.warehouse.settings import LoadOptions

    hints = {"airport": airport, "timezone": timezone, "date_order": date_order}
    options = checked(LoadOptions, **hints, known_at=known_at, replace=replace)
    perform(context, lambda session: load_paths(session, paths, options))


@app.command()
def refresh(context: typer.Context) -> None:
    """Fetch, load the inbox and run the jobs that knockon.toml lists."""
    from knockon.flows.refresh import RefreshJob

    perform(context, RefreshJob.of(context.obj), is_flow=True)


@app.command()
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Of Prefect's server, on loopback; 0 for any.")] = 4200,
) -> None:
    """Refresh on the schedule in knockon.toml, with Prefect's UI."""
    from knockon.flows.serve import serve_refresh

    serve_refresh(context.obj, port)


@app.command()
def unload(
    context: typer.Context,
    paths: Annotated[list[Path] | None, typer.Argument(metavar="PATH...", help="Loaded files or their folder.")] = None,
    file_ids: Annotated[list[int] | None, typer.Option("--id", help="A file_id of ops.files; repeatable.")] = None,
) -> None:
    """Take wrongly loaded files out of the warehouse. The files themselves stay."""
    from knockon.flows.upkeep import unload_files

    if not (paths or file_ids):
        raise typer.BadParameter("name a file, or give its --id")
    perform(context, lambda session: unload_files(session, paths or [], file_ids or []))


@app.command()
def export(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write SCHEMA/TABLE.parquet.")],
    tables: Annotated[
        list[str] | None, typer.Option("--table", help="Only this one, such as marts.flights; repeatable.")
    ] = None,
) -> None:
    """Write the published marts and results as Parquet."""
    from knockon.flows.settings import read_settings
    from knockon.warehouse.exporting import export_parquet

    print(export_parquet(context.obj, folder, tables or [], read_settings(context.obj).memory))


@app.command()
def report(context: typer.Context) -> None:
    """Write report/index.html from what is published."""
    from knockon.flows.reporting import write_report

    note = context.obj.last_failure
    print(write_report(context.obj, note.read_text(encoding="utf-8") if note.exists() else None))


@app.command()
def demo(context: typer.Context) -> None:
    """Build two example workspaces under demo/, offline."""
    from knockon.flows.demo import run_demo

    run_demo(Path(os.path.relpath(context.obj.root / "demo")))


@simulate.command("network")
def simulate_network(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the files.")],
    airports: Annotated[int, typer.Option(help="Airports, up to 400.")] = 40,
    days: Annotated[int, typer.Option(help="Days of flights.")] = 120,
    flights_a_day: Annotated[int | None, typer.Option(help="Default: 50 for each airport.")] = None,
    stations: Annotated[int | None, typer.Option(help="Weather stations. Default: one at each airport.")] = None,
    first: From = None,
    propagation: Annotated[bool, typer.Option(help="Whether late aircraft carry their delay on.")] = True,
    seed: Seed = 0,
) -> None:
    """Flights on rotations, their weather, and the true links."""
    from knockon.flows.simulate import write_network
    from knockon.ml.simulation.network import NetworkScenario

    size = {"airports": airports, "days": days, "flights_a_day": flights_a_day, "stations": stations}
    print(write_network(out, checked(NetworkScenario, **size, start=first, has_propagation=propagation, seed=seed)))


@simulate.command("surface")
def simulate_surface(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the files.")],
    days: Annotated[int, typer.Option(help="Days of movements.")] = 62,
    departures_a_day: Annotated[int, typer.Option(help="And as many arrivals.")] = 646,
    first: From = None,
    seed: Seed = 0,
) -> None:
    """Movements at an airport laid out like Pudong, and its layout."""
    from knockon.flows.simulate import write_surface
    from knockon.ml.simulation.surface import SurfaceScenario

    print(
        write_surface(
            out, checked(SurfaceScenario, days=days, departures_a_day=departures_a_day, start=first, seed=seed)
        )
    )


@simulate.command("feed")
def simulate_feed(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the files.")],
    day: Annotated[datetime | None, typer.Option("--date", help="Default: the last finished day.", **DATE)] = None,
    style: Annotated[
        Literal["snapshot", "window", "changes"],
        typer.Option(help="Whether a file has all flights, those from 6 hours ago to 12 ahead, or those that changed."),
    ] = "snapshot",
    every: Annotated[int, typer.Option(min=1, max=1440, metavar="MIN", help="Minutes between deliveries.")] = 60,
    at: Annotated[list[datetime] | None, typer.Option(help="Deliver only then; repeatable.", **INSTANT)] = None,
    days_before: Annotated[int, typer.Option(min=0, max=3660, help="Earlier days that the feed holds too.")] = 0,
    days_after: Annotated[int, typer.Option(min=0, max=3660, help="Later days whose schedule it holds.")] = 0,
    flags: Annotated[bool, typer.Option(help="Whether it has columns for cancelled and diverted flights.")] = True,
) -> None:
    """A day of this workspace, as the files that a live feed would have delivered."""
    from knockon.flows.feed import FeedJob

    perform(
        context,
        FeedJob(out, day.date() if day else None, style, every, tuple(at or ()), days_before, days_after, flags),
    )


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


@app.command()
def dictionary(context: typer.Context) -> None:
    """Describe every table and column, in Markdown."""
    from knockon.flows.inspecting import show_dictionary

    show_dictionary(context.obj)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A service manager's stop tidies up as Ctrl-C does.
    try:
        with explaining():
            app()
    except KeyboardInterrupt:
        sys.exit(130)
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:  # Such as a read-only folder.
        print(f"Error: {error}. The published warehouse is unchanged.", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Spares the last collection, which is slow after large imports.
