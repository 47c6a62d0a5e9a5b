"""Where a workspace keeps things, and how its databases are opened."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from knockon.warehouse.errors import UserError

if TYPE_CHECKING:
    from datetime import date, datetime

    from duckdb import DuckDBPyConnection

FORMAT_VERSION = 2
PROJECT = Path(__file__).parent.parent  # The dbt project, installed with the package.
_CONFIG = {
    "storage_compatibility_version": "v1.0.0",  # BI tools ship 1.x drivers, which cannot open the newer format.
    "disabled_compression_methods": "fsst",  # Never wins on codes, and trying it takes a tenth of a write.
    "autoinstall_known_extensions": "false",
}


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root.expanduser().resolve()
        self.settings_file = self.root / "knockon.toml"
        self.inbox = self.root / "inbox"
        self.published = self.root / "warehouse.duckdb"
        self.report = self.root / "report" / "index.html"
        self.private = self.root / ".knockon"
        self.last_failure = self.private / "last-failure.txt"

    def create(self) -> None:
        try:
            self.private.mkdir(parents=True, exist_ok=True)
            self.inbox.mkdir(exist_ok=True)
        except OSError as error:
            raise UserError(f"Cannot make a workspace at {self.root}: {error.strerror}.") from error

    def read(self, memory: str | None = None) -> DuckDBPyConnection:
        """Open the published warehouse read-only."""
        import duckdb

        if not self.published.exists():
            raise UserError(f"{self.root} has no warehouse yet. Start with `knockon load`, or name another with -w.")
        try:
            connection = connect(self.published, read_only=True, memory=memory)
        except duckdb.Error as error:
            raise UserError(
                f"Cannot open {self.published}. If another program has it open for writing, "
                f"close that program or make its connection read-only. DuckDB says: {error}"
            ) from error
        try:
            _check_format(connection, self.published)
        except UserError:
            connection.close()
            raise
        return connection


def connect(path: Path, *, read_only: bool = False, memory: str | None = None) -> DuckDBPyConnection:
    import duckdb

    connection = duckdb.connect(path, read_only=read_only, config=dict(_CONFIG))
    connection.execute("set enable_progress_bar = false; set timezone = 'UTC'")
    if memory:
        connection.execute("set memory_limit = ?", [memory])
    return connection


def set_scope(
    connection: DuckDBPyConnection, first: date | None, last: date | None, as_of: datetime | None = None
) -> None:
    """Have the marts' views read only the flights of these dates, as they were known then. None leaves an end open."""
    connection.execute("set variable knockon_as_of = ?", [as_of])
    connection.execute("set variable knockon_first_date = ?", [first])
    connection.execute("set variable knockon_last_date = ?", [last])


def _check_format(connection: DuckDBPyConnection, path: Path) -> None:
    import duckdb

    try:
        [(version,)] = connection.execute("select format_version from ops.workspace").fetchall()
    except duckdb.CatalogException as error:
        raise UserError(f"{path} is not a knockon warehouse. Move it, or name another workspace with -w.") from error
    if version > FORMAT_VERSION:
        raise UserError(
            f"{path} has workspace format {version}, and this knockon reads up to {FORMAT_VERSION}. Upgrade knockon."
        )
