"""Brings a warehouse that an earlier release stored up to this one's format."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from knockon.warehouse.ingest import deliveries, versions
from knockon.warehouse.ingest.readers import GRAINS
from knockon.warehouse.store.workspace import Workspace


def upgrade_files(connection: DuckDBPyConnection, workspace: Workspace) -> None:
    """Format 1 knew nothing of deliveries. It had already removed the rows that later versions replaced."""
    files = "select file_id, path, kind, stamp, loaded_at_utc from raw.files where workspace_path is null"
    stored = connection.execute(files).fetchall()
    for file_id, path, kind, stamp, loaded_at in stored:
        place = versions.workspace_path(workspace, Path(path))
        if place.startswith("..") and "/inbox/" in place:  # The workspace has moved since.
            place = "inbox/" + place.rpartition("/inbox/")[2]
        connection.execute(
            "update raw.files set workspace_path = ?, rows_disagreed = 0, is_superseded = false where file_id = ?",
            [place, file_id],
        )
        for source in GRAINS.keys() & kind.split("+"):
            deliveries.register(connection, source, file_id, versions.modified_at(stamp) if stamp else loaded_at)
        connection.execute("update raw.deliveries set is_merged = true where file_id = ?", [file_id])
    if flight_files := [file_id for file_id, _, kind, *_ in stored if "flights" in kind]:
        _note_what_files_report(connection, flight_files)


def _note_what_files_report(connection: DuckDBPyConnection, file_ids: list[int]) -> None:
    """Null counts as reported, so only the files without take-offs or arrivals are rewritten."""
    for column, times in {
        "reports_take_off": "taxi_out, wheels_off",
        "reports_arrival": "arrival, arrival_delay, arrival_lateness, actual_elapsed",
    }.items():
        connection.execute(
            f"""
            update raw.flights set {column} = false where file_id in (
                select file_id from raw.flights where list_contains(?, file_id) group by file_id
                having count(coalesce({times})) = 0 and count(coalesce(departure, departure_delay, departure_lateness)) > 0
            )
            """,
            [file_ids],
        )
