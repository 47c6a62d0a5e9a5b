"""The commands that knockon.toml can list, as they are typed, for `refresh`."""

import re
import shlex
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from knockon.flows.options import AsPublished, DateOrder, From, Seed, To, checked, new_app, perform, period_of
from knockon.warehouse.errors import UserError

if TYPE_CHECKING:
    from knockon.flows.refresh import Job

jobs = new_app()


def parse_job(line: str) -> "Job":
    collected: list[Job] = []
    try:
        typer.main.get_command(jobs).main(shlex.split(line), "knockon", standalone_mode=False, obj=collected)
    except (typer.TyperException, ValueError) as error:
        cause = error.format_message() if isinstance(error, typer.TyperException) else error
        raise UserError(f"knockon.toml lists the job {line!r}, which is a wrong call: {cause}") from error
    if not collected:
        raise UserError(f"knockon.toml lists {line!r}, which is no job.")
    return collected[0]


def _days(text: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,4})d?", text)):
        raise typer.BadParameter("write a number of days, such as 90d")
    return int(match[1])


@jobs.command()
def network(
    context: typer.Context,
    method: Annotated[Literal["pcmci", "dtcn"], typer.Option(help="How links are found.")] = "pcmci",
    series: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use a wide table, one column a series, in place of the flights."),
    ] = None,
    delay: Annotated[Literal["departure", "arrival"], typer.Option(help="Which delay the series hold.")] = "departure",
    window: Annotated[
        int | None, typer.Option(parser=_days, metavar="DAYS", help="Find a network in each window, such as 90d.")
    ] = None,
    step: Annotated[int | None, typer.Option(parser=_days, metavar="DAYS", help="Days between windows.")] = None,
    sweep: Annotated[
        bool, typer.Option("--sweep", "--search", help="PCMCI: sweep pc_alpha and parents. DTCN: search its size.")
    ] = False,
    nonlinear: Annotated[
        Literal["cmiknn", "gpdc"] | None, typer.Option(help="Also test the strongest links with this nonlinear test.")
    ] = None,
    first: From = None,
    last: To = None,
    seed: Seed = 0,
    as_published: AsPublished = False,
    date_order: DateOrder = None,
) -> None:
    """Find which airports pass delay to which, and how fast."""
    from knockon.flows.network import NetworkJob
    from knockon.ml.network.job import Recipe
    from knockon.warehouse.settings import FileHints

    if step and not window:
        raise typer.BadParameter("--step needs --window")
    if series and (window or delay != "departure"):
        raise typer.BadParameter("--window and --delay apply to loaded flights, not to --series")
    recipe, hints = Recipe(method, as_published, seed, sweep, nonlinear), checked(FileHints, date_order=date_order)
    perform(context, NetworkJob(recipe, period_of(first, last), delay, series, hints, window, step))


@jobs.command()
def fetch(
    context: typer.Context,
    source: Annotated[Literal["bts", "asos", "taf"], typer.Argument(metavar="bts|asos|taf", help="What to download.")],
    first: From,
    last: To = None,
    station: Annotated[
        list[str] | None, typer.Option(help="A station, such as ORD; repeatable. Default: the loaded airports.")
    ] = None,
    network: Annotated[list[str] | None, typer.Option(help="An ASOS network, such as IL_ASOS; repeatable.")] = None,
    marketing: Annotated[bool, typer.Option("--marketing", help="BTS's marketing table, from 2018.")] = False,
) -> None:
    """Download flights, weather or forecasts into the inbox, up to today unless --to is given."""
    from knockon.flows.fetch import FetchJob

    if (network and source != "asos") or (station and source == "bts") or (marketing and source != "bts"):
        raise typer.BadParameter("--network is for asos, --station for asos and taf, and --marketing for bts")
    start, end = period_of(first, last).bounds.values()
    perform(context, FetchJob(source, start, end if last else date.today(), station or [], network or [], marketing))
