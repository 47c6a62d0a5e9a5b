"""`load` and `unload`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from knockon.flows.declaring import Step
from knockon.flows.findings import Finding, Wording
from knockon.flows.options import (
    AnyPath,
    DateOrder,
    Encoding,
    Frame,
    Moment,
    Option,
    checked,
    instant,
    one_or_more,
    path,
    path_or_frame,
)
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.errors import WrongCall
from knockon.warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    from knockon.warehouse.settings import LoadOptions

_LONGEST_NAME = 200  # Bytes. It becomes a file's name.
_WORDING = Wording(
    unloaded="Unloaded {path}: {rows:#row}.",
    stays_out="  A refresh passes over it until it changes, or `knockon load` loads it.",
    stale="Now stale in latest.*: {runs:#run}. `knockon status` lists which.",
)
_sources, _paths, _ids = one_or_more(path_or_frame), one_or_more(path), one_or_more(int)


@dataclass(frozen=True)
class Load(Step):
    """Read files, build the marts, validate and publish.

    In Python it also takes pandas, Polars and Arrow frames, whose columns are recognised as a file's are.
    """

    paths: Annotated[
        AnyPath | Frame | Sequence[AnyPath | Frame],
        Option("Files or folders.", "PATH...", _sources, is_repeatable=True),
    ]
    _: KW_ONLY
    name: Annotated[
        str | None,
        Option("For a frame: a later one of this name is its new version, as a file at one path is.", is_typed=False),
    ] = None
    airport: Annotated[str | None, Option("The airport, for a file that does not name it.")] = None
    timezone: Annotated[str | None, Option("The zone of times that name none, such as UTC.")] = None
    date_order: DateOrder = None
    encoding: Encoding = None
    known_at: Annotated[
        Moment | None, Option("When the files were current. Default: their last actual event.", "INSTANT", instant)
    ] = None
    replace: Annotated[bool, Option("Remove all that earlier versions at the same path gave.")] = False
    dry_run: Annotated[bool, Option("Show how the first rows would be read, and load nothing.")] = False

    command = "load"

    def check(self) -> None:
        self._options()
        if self.name is None:
            return
        from knockon.warehouse.ingest.frames import file_name

        if [isinstance(source, Path) for source in _sources(self.paths)] != [False]:
            raise WrongCall("`name` is for one frame. A file is known by its path.")
        if not 0 < len(file_name(self.name).encode()) <= _LONGEST_NAME:
            raise WrongCall(f"`name` takes 1 to {_LONGEST_NAME} bytes.")

    def perform(self, workspace: Workspace) -> Result:
        if self.dry_run:
            return Result(self.command, self._tried(workspace))
        from knockon.warehouse.validation import start_validator

        start_validator()  # It takes longer to start than a day's rows take to load.
        return super().perform(workspace)

    def launch(self, session: Session) -> None:
        session.task("load", lambda: self.run(session))

    def run(self, session: Session) -> None:
        from knockon.flows.loading.files import load_paths

        if self.dry_run:
            session.findings += self._tried(session.workspace)
            return
        with self._files(session.workspace) as paths:
            load_paths(session, paths, self._options())

    def _tried(self, workspace: Workspace) -> list[Finding]:
        from knockon.flows.loading.dry_run import dry_run
        from knockon.flows.settings import read_settings

        with self._files(workspace) as paths:
            return dry_run(paths, self._options().hints, read_settings(workspace).mappings)

    @contextmanager
    def _files(self, workspace: Workspace) -> Iterator[list[Path]]:
        from knockon.warehouse.ingest.frames import as_file

        with ExitStack() as stack:
            yield [stack.enter_context(as_file(workspace, each, self.name)) for each in _sources(self.paths)]

    def _options(self) -> LoadOptions:
        from knockon.warehouse.settings import LoadOptions

        return checked(LoadOptions, **{name: getattr(self, name) for name in LoadOptions.model_fields})


@dataclass(frozen=True)
class Unload(Step):
    """Take wrongly loaded files out of the warehouse. The files themselves stay."""

    paths: Annotated[
        AnyPath | Sequence[AnyPath] | None,
        Option("Loaded files, their folder, or frames' names.", "PATH...", _paths, is_repeatable=True),
    ] = None
    _: KW_ONLY
    id: Annotated[
        int | Sequence[int] | None, Option("A file_id of ops.files; repeatable.", "ID", _ids, is_repeatable=True)
    ] = None

    command = "unload"

    def check(self) -> None:
        if not (self.paths or self.id):
            raise WrongCall("name a file, or give its --id")

    def run(self, session: Session) -> None:
        from knockon.warehouse.ingest.unloading import find_loaded, unload_file

        for file in find_loaded(session.draft.reader(), _paths(self.paths or ()), _ids(self.id or ())):
            session.findings.append(_WORDING("unloaded", path=file.path, rows=unload_file(session.draft, file)))
            if Path(file.path).is_relative_to(session.workspace.inbox):
                session.findings.append(_WORDING("stays_out"))
        session.update_marts()
        if stale := len(session.query("from latest.runs where is_stale")):
            session.findings.append(_WORDING("stale", runs=stale))
