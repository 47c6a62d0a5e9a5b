"""`unload` and `prune`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from knockon.flows.load_summary import counted
from knockon.flows.runs import ensure_marts
from knockon.flows.session import Session
from knockon.warehouse.errors import UserError
from knockon.warehouse.pruning import prune_runs
from knockon.warehouse.unloading import find_loaded, unload_file


def unload_files(session: Session, paths: Sequence[Path], file_ids: Sequence[int]) -> None:
    for file in find_loaded(session.draft.reader(), paths, file_ids):
        session.summaries.append(f"Unloaded {file.path}: {counted(unload_file(session.draft, file), 'row')}.")
        if Path(file.path).is_relative_to(session.workspace.inbox):
            session.summaries.append("  A refresh passes over it until it changes, or `knockon load` loads it.")
    ensure_marts(session)
    if stale := len(session.query("from latest.runs where is_stale")):
        session.summaries.append(f"Now stale in latest.*: {counted(stale, 'run')}. `knockon status` lists which.")


@dataclass(frozen=True)
class PruneJob:
    keep: int

    def __call__(self, session: Session) -> None:
        if session.draft.is_empty:
            raise UserError(f"{session.workspace.root} has no runs to prune.")
        removed = prune_runs(session.draft, self.keep)
        session.summaries.append(
            f"Removed {counted(removed, 'old run')}, and kept the newest {self.keep} of each kind."
        )
