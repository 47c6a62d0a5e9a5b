"""Options that several commands share, and the way a command runs its job."""

import gc
import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import typer

from knockon.warehouse.workspace import Workspace

if TYPE_CHECKING:
    from knockon.flows.period import Period
    from knockon.flows.session import Job

Checked = TypeVar("Checked")

DATE: dict[str, Any] = {"formats": ["%Y-%m-%d"], "metavar": "YYYY-MM-DD"}
From = Annotated[datetime | None, typer.Option("--from", help="First date.", **DATE)]
To = Annotated[datetime | None, typer.Option("--to", help="Last date, inclusive.", **DATE)]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, show_default=False, help="Seed of the random numbers.")]
AsPublished = Annotated[bool, typer.Option("--as-published", help="Follow the paper's own recipe, for comparison.")]
Airport = Annotated[str, typer.Option(metavar="CODE", help="The airport.")]
Airports = Annotated[list[str], typer.Option("--airport", metavar="CODE", help="The airport; repeatable.")]
LOCAL_TIME: dict[str, Any] = {
    "formats": [f"%Y-%m-%d{time}" for time in (" %H:%M", "T%H:%M", " %H:%M:%S", "T%H:%M:%S", "")],
    "metavar": "LOCAL_TIME",
}


def _instant(text: str) -> datetime:
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write an instant as 2024-06-28T19:00. It is in UTC unless it has an offset") from None
    return instant.astimezone(UTC).replace(tzinfo=None) if instant.tzinfo else instant


INSTANT: dict[str, Any] = {"parser": _instant, "metavar": "INSTANT"}
AsOf = Annotated[datetime | None, typer.Option(help="Forecast from then. Default: where the data ends.", **LOCAL_TIME)]
Retrain = Annotated[
    bool | None,
    typer.Option(
        "--retrain/--no-retrain", help="Train anew or use the stored model. Default: train, except in a refresh."
    ),
]
DateOrder = Annotated[
    Literal["day-first", "month-first"] | None, typer.Option(help="For a file whose dates could be either.")
]


def new_app(**options: Any) -> typer.Typer:
    # Rich's help would double the time that `--help` takes.
    return typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False, **options)


def period_of(first: datetime | None, last: datetime | None) -> "Period":
    from knockon.flows.period import Period

    if first and last and first > last:
        raise typer.BadParameter("--from is after --to")
    return Period(first.date() if first else None, last.date() if last else None)


def checked(model: Callable[..., Checked], **options: Any) -> Checked:
    """A pydantic model of those options that were given. A bad value is a wrong call."""
    from pydantic import ValidationError

    from knockon.flows.settings import explain

    try:
        return model(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise typer.BadParameter(explain(error)) from error


def prepare_process(workspace: Workspace) -> None:
    """Comes before the libraries that read these are imported."""
    os.environ.setdefault("NUMBA_CACHE_DIR", str(workspace.private / "compiled"))
    # On a busy machine, OpenMP threads that spin while they wait make training many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Imports make millions of objects and no garbage, so frequent collections only slow them.
    gc.set_threshold(200_000, 20, 20)


def perform(context: typer.Context, job: "Job", is_flow: bool = False) -> None:
    """Run a job in a session of its own. `refresh` passes a list in place of a workspace, to collect it instead."""
    from knockon.flows.session import open_session
    from knockon.flows.settings import read_settings

    def work() -> None:
        with open_session(context.obj) as session:
            job(session)

    if isinstance(context.obj, list):
        context.obj.append(job)
    elif is_flow or os.environ.get("PREFECT_API_URL") or read_settings(context.obj).cluster.address:
        from knockon.flows.orchestration import as_flow

        as_flow(context.obj, context.info_name or "job", work)
    else:
        work()
