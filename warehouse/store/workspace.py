"""Where a workspace keeps things, and how its databases are opened."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from knockon.warehouse.errors import KnockonError, PassingError

if TYPE_CHECKING:
    from datetime import date, datetime

    from duckdb import DuckDBPyConnection

FORMAT_VERSION = 2
PROJECT = Path(__file__).parent.parent.parent  # The dbt project, installed with the package.
_CONFIG = {
    "storage_compatibility_version": "v1.0.0",  # BI tools ship 1.x drivers, which cannot open the newer format.
    "autoinstall_known_extensions": "false",
}


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.settings_file = self.root / "knockon.toml"
        self.inbox = self.root / "inbox"
        self.published = (self.root / "warehouse.duckdb").resolve()  # It may be a link, which is to stay one.
        self.report = self.root / "report" / "index.html"
        self.private = self.root / ".knockon"
        self.last_failure = self.private / "last-failure.txt"

    def create(self) -> None:
        if any("?" in part for part in self.root.parts[1:]):  # It takes what follows for a URL's parameters.
            raise KnockonError(f"DuckDB cannot write under a path with a question mark. Rename or move {self.root}.")
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            self.inbox.mkdir(exist_ok=True)
        except OSError as error:
            raise KnockonError(f"Cannot make a workspace at {self.root}: {error.strerror}.") from error

    def read(self, memory: str | None = None) -> DuckDBPyConnection:
        """Open the published warehouse read-only."""
        import duckdb

        if not self.published.exists():
            raise KnockonError(f"{self.root} has no warehouse yet. Start with `knockon load`, or name another with -w.")
        try:
            # DuckDB would hand over any connection that the caller has to that path, even one to a replaced file.
            connection = connect(":memory:", memory=memory)
            connection.execute(
                f"attach {literal(self.published)} as warehouse (read_only); use warehouse;"
                f" set temp_directory = {literal(self.private / f'spill-{os.getpid()}')}"
            )
        except duckdb.Error as error:
            raise PassingError(
                f"Cannot open {self.published}. If another program has it open for writing, "
                f"close that program or make its connection read-only. DuckDB says: {error}"
            ) from error
        try:
            _check_format(connection, self.published)
        except KnockonError:
            connection.close()
            raise
        return connection


def connect(path: Path | str, *, read_only: bool = False, memory: str | None = None) -> DuckDBPyConnection:
    import duckdb

    connection = duckdb.connect(path, read_only=read_only, config=dict(_CONFIG))
    connection.execute("set timezone = 'UTC'")
    with suppress(duckdb.InvalidInputException):  # In a notebook without ipywidgets it has no bar to turn off.
        connection.execute("set enable_progress_bar = false")
    if memory:
        connection.execute(f"set memory_limit = {literal(memory)}")
    return connection


def literal(text: object) -> str:
    """For where SQL takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def set_scope(
    connection: DuckDBPyConnection, first: date | None, last: date | None, as_of: datetime | None = None
) -> None:
    """Have the marts' views read only the flights of these dates, as they were known then. None leaves an end open."""
    variables = {"as_of": as_of, "first_date": first, "last_date": last}
    for name, value in variables.items():
        kind = "timestamp" if name == "as_of" else "date"
        connection.execute(f"set variable knockon_{name} = {'null' if value is None else f'{kind} {literal(value)}'}")


def _check_format(connection: DuckDBPyConnection, path: Path) -> None:
    import duckdb

    try:
        [(version,)] = connection.execute("select format_version from ops.workspace").fetchall()
    except duckdb.CatalogException as error:
        raise KnockonError(f"{path} is not a knockon warehouse. Move it, or name another workspace with -w.") from error
    if version > FORMAT_VERSION:
        raise KnockonError(
            f"{path} has workspace format {version}, and this knockon reads up to {FORMAT_VERSION}. Upgrade knockon."
        )
