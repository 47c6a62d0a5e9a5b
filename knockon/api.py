"""The Python API."""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import MISSING
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, Self

from knockon.flows.commands.demo import Demo
from knockon.flows.commands.fetch import Fetch
from knockon.flows.commands.inspecting import DICTIONARY, Status, querying
from knockon.flows.commands.load import Load, Unload
from knockon.flows.commands.refresh import Refresh
from knockon.flows.commands.report import Report
from knockon.flows.commands.serve import Serve
from knockon.flows.commands.simulate import SimulateFeed, SimulateNetwork, SimulateSurface
from knockon.flows.commands.trace import Trace
from knockon.flows.commands.upkeep import Export, Prune
from knockon.flows.declaring import Command, commands
from knockon.flows.jobs.boarding import Boarding
from knockon.flows.jobs.copula import Copula, Predict, Scenarios
from knockon.flows.jobs.forecast import Forecast
from knockon.flows.jobs.network import Network
from knockon.flows.jobs.optimize import Optimize
from knockon.flows.jobs.retime import Retime
from knockon.flows.jobs.taxi import Taxi
from knockon.flows.jobs.twin import Twin
from knockon.flows.progress import showing_progress
from knockon.flows.results import Result
from knockon.warehouse.store.workspace import Workspace as Folder
from knockon.warehouse.workers import restoring_environment, stop_workers

if TYPE_CHECKING:
    import polars as pl

    from knockon.flows.embedding import Batch


def _method[**Options](declared: Callable[Options, Command]) -> Callable[Concatenate[Workspace, Options], Result]:
    """A command's options, types and help, as a method."""
    assert isinstance(declared, type) and issubclass(declared, Command)
    parameters = declared.parameters()

    def method(self: Workspace, /, *arguments: Any, **options: Any) -> Result:
        if len(arguments) > 1 and parameters and parameters[0].is_positional and parameters[0].option.is_repeatable:
            arguments = (arguments,)
        return self._perform(declared(*arguments, **options))

    kinds = {True: inspect.Parameter.POSITIONAL_OR_KEYWORD, False: inspect.Parameter.KEYWORD_ONLY}
    signature = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)] + [
        inspect.Parameter(
            each.name,
            kinds[each.is_positional],
            default=inspect.Parameter.empty if each.default is MISSING else each.default,
            annotation=each.type,
        )
        for each in parameters
    ]
    method.__signature__ = inspect.Signature(signature, return_annotation=Result)  # type: ignore[attr-defined]
    method.__annotations__ = {each.name: each.type for each in parameters} | {"return": Result}
    method.__name__ = declared.identifier()
    method.__qualname__ = f"Workspace.{method.__name__}"
    described = "".join(f"\n    {each.name}: {each.option.help}" for each in parameters)
    method.__doc__ = f"{inspect.getdoc(declared)}\n\nArgs:{described}" if described else inspect.getdoc(declared)
    return method


def _embedding() -> Any:
    """It takes a while to import, and Polars sets a variable as it is."""
    with restoring_environment():
        return import_module("knockon.flows.embedding")


class Workspace:
    """A folder with a warehouse. Each command is a method, with its options as keywords, that returns a `Result`.

    A method that writes takes the lock, publishes and lets go. A failure that you can mend raises `KnockonError`.
    """

    load = _method(Load)
    unload = _method(Unload)
    fetch = _method(Fetch)
    network = _method(Network)
    copula = _method(Copula)
    copula_predict = _method(Predict)
    copula_scenarios = _method(Scenarios)
    taxi = _method(Taxi)
    twin = _method(Twin)
    forecast = _method(Forecast)
    trace = _method(Trace)
    retime = _method(Retime)
    optimize = _method(Optimize)
    boarding = _method(Boarding)
    simulate_network = _method(SimulateNetwork)
    simulate_surface = _method(SimulateSurface)
    simulate_feed = _method(SimulateFeed)
    refresh = _method(Refresh)
    serve = _method(Serve)
    demo = _method(Demo)
    status = _method(Status)
    report = _method(Report)
    export = _method(Export)
    prune = _method(Prune)

    def __init__(self, path: str | os.PathLike[str] | None = None, *, progress: bool = False) -> None:
        self._folder = Folder(Path(os.environ.get("KNOCKON_WORKSPACE", "") if path is None else path))
        self._shows_progress = progress
        self._batch: Batch | None = None

    @property
    def path(self) -> Path:
        return self._folder.root

    def sql(self, query: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> "pl.DataFrame":
        """Query the warehouse, read-only. `parameters` fill `?` or `$name` in the query."""
        with restoring_environment(), querying(self._batch.snapshot() if self._batch else self._folder) as connection:
            import polars as pl

            rows = connection.sql(query, params=parameters)
            return pl.DataFrame() if rows is None else rows.pl()

    def dictionary(self) -> "pl.DataFrame":
        """One row for each column of every table, with its type and meaning."""
        return self.sql(DICTIONARY)

    @contextmanager
    def batch(self) -> Iterator[Self]:
        """Have the calls in a `with` block share one lock, one copy of the warehouse and one publish, at its end.

        Each call, and `sql`, sees the ones before it. If an exception leaves the block, nothing is published.
        """
        if self._batch is not None:
            yield self
            return
        with self._progress(), _embedding().open_batch(self._folder) as self._batch:
            try:
                yield self
            finally:
                self._batch = None

    def close(self) -> None:
        """Stop the helper processes, which otherwise stay warm for the next load until Python ends."""
        stop_workers()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"knockon.open({str(self.path)!r})"

    def _progress(self) -> Any:
        return showing_progress() if self._shows_progress else nullcontext()

    def _perform(self, command: Command) -> Result:
        if self._batch is not None:
            return self._batch.perform(command)
        with self._progress():
            return _embedding().perform_as_guest(command, self._folder, self._shows_progress)


# The methods above are spelled out for editors and type checkers. A command that is added later needs no line there.
for _command in commands().values():
    if not hasattr(Workspace, _name := _command.identifier()):
        setattr(Workspace, _name, _method(_command))
