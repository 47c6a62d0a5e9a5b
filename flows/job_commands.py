"""The commands that knockon.toml can list, as they are typed, for `refresh`."""

import re
import shlex
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from knockon.flows.options import (
    INSTANT,
    LOCAL_TIME,
    Airport,
    Airports,
    AsOf,
    AsPublished,
    DateOrder,
    From,
    Retrain,
    Seed,
    To,
    checked,
    new_app,
    perform,
    period_of,
)
from knockon.warehouse.errors import UserError

if TYPE_CHECKING:
    from knockon.flows.session import Job

jobs = new_app()
copula = new_app()
jobs.add_typer(copula, name="copula")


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


@copula.callback(invoke_without_command=True)
def fit_copula(
    context: typer.Context, first: From = None, last: To = None, seed: Seed = 0, as_published: AsPublished = False
) -> None:
    """Fit the joint model of departure and arrival delay."""
    if context.invoked_subcommand is None:
        from knockon.flows.copula import CopulaJob

        perform(context, CopulaJob(period_of(first, last), seed, as_published))
    elif first or last or seed or as_published:
        raise typer.BadParameter(
            f"options before `{context.invoked_subcommand}` apply to the fit; put its own after it"
        )


@copula.command()
def predict(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Planned flights, in any layout that `load` reads.")],
    date_order: DateOrder = None,
    as_of: Annotated[
        datetime | None, typer.Option(help="Use only what was known then. Default: all that is loaded.", **INSTANT)
    ] = None,
) -> None:
    """Score planned flights with the stored model."""
    from knockon.flows.copula import PredictJob
    from knockon.warehouse.settings import FileHints

    perform(context, PredictJob(file.resolve(), checked(FileHints, date_order=date_order), as_of))


@copula.command()
def scenarios(
    context: typer.Context,
    route: Annotated[str | None, typer.Option(metavar="JFK-LAX", help="Only this route.")] = None,
    airport: Annotated[str | None, typer.Option(help="Only flights from or to this airport.")] = None,
    carrier: Annotated[str | None, typer.Option(help="Only this carrier's flights.")] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", metavar="TERM=VALUE", help="A scenario of your own; repeatable.")
    ] = None,
    first: From = None,
    last: To = None,
) -> None:
    """Try weather scenarios with the stored model."""
    from knockon.flows.copula import ScenarioJob

    if route and not re.fullmatch(r"\w+-\w+", route):
        raise typer.BadParameter("write --route as JFK-LAX")
    origin, dest = route.split("-") if route else (None, None)
    perform(context, ScenarioJob(origin, dest, airport, carrier, period_of(first, last), _assignments(values)))


def _assignments(texts: list[str] | None) -> dict[str, float]:
    matches = [re.fullmatch(r"(\w+)=(-?\d+(?:\.\d+)?)", text) for text in texts or ()]
    if not all(matches):
        raise typer.BadParameter("write --set as name=number")
    return {match[1]: float(match[2]) for match in matches if match}


@jobs.command()
def taxi(
    context: typer.Context,
    airports: Airports,
    as_of: AsOf = None,
    retrain: Retrain = None,
    study: Annotated[
        bool, typer.Option("--study", help="Also compare features and slice lengths, as the paper does.")
    ] = False,
    first: From = None,
    last: To = None,
    seed: Seed = 0,
    as_published: AsPublished = False,
) -> None:
    """Train, score and forecast taxi-out time."""
    from knockon.flows.taxi import TaxiJob

    perform(context, TaxiJob(airports, period_of(first, last), seed, as_published, as_of, retrain, study=study))


@jobs.command()
def twin(
    context: typer.Context,
    airports: Airports,
    as_of: AsOf = None,
    retrain: Retrain = None,
    values: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="A what-if, such as demand=1.2 or atmap_score=10; repeatable."
        ),
    ] = None,
    first: From = None,
    last: To = None,
    seed: Seed = 0,
    as_published: AsPublished = False,
) -> None:
    """Train, score and forecast an airport's delay."""
    from knockon.flows.twin import TwinJob

    period, changes = period_of(first, last), _assignments(values)
    perform(context, TwinJob(airports, period, seed, as_published, as_of, retrain, bool(changes), changes))


@jobs.command()
def optimize(
    context: typer.Context,
    airport: Airport,
    start: Annotated[datetime, typer.Option(help="When the six hours start.", **LOCAL_TIME)],
    carrier: Annotated[str | None, typer.Option(help="Move only this carrier's flights.")] = None,
    pin: Annotated[
        list[str] | None, typer.Option(metavar="DL1234", help="A flight that stays put; repeatable.")
    ] = None,
    move_cost: Annotated[
        float | None, typer.Option(min=0, help="Minutes of delay that a minute moved is worth.")
    ] = None,
    first: From = None,
    last: To = None,
    seed: Seed = 0,
    as_published: AsPublished = False,
) -> None:
    """Propose schedule moves for the next six hours."""
    from knockon.flows.optimize import OptimizeJob

    perform(
        context, OptimizeJob(airport, start, carrier, pin or [], move_cost, seed, as_published, period_of(first, last))
    )


@jobs.command()
def boarding(
    context: typer.Context,
    runs: Annotated[int, typer.Option(min=100, max=250_000, help="Boardings for each of the six strategies.")] = 25_000,
    seed: Seed = 0,
) -> None:
    """Simulate boarding an A320, and forecast its end."""
    from knockon.flows.boarding import BoardingJob

    perform(context, BoardingJob(runs, seed))


@jobs.command()
def prune(
    context: typer.Context,
    keep: Annotated[int, typer.Option(min=1, max=10**6, help="Runs to keep of each job, subject and variant.")] = 3,
) -> None:
    """Remove old runs and their results. What `latest` shows is always kept."""
    from knockon.flows.upkeep import PruneJob

    perform(context, PruneJob(keep))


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
