"""`prune` and `export`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from knockon.flows.declaring import Command, Step
from knockon.flows.findings import Wording
from knockon.flows.options import AnyPath, Option, Texts, path, texts
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace

_WORDING = Wording(
    pruned="Removed {runs:#old run}, and kept the newest {keep} of each kind.",
    simulated="SIMULATED DATA is among these tables.",
    exported="Wrote {rows:,} rows to {folder}, in {tables} of the {known_tables} tables.",
    others="--table names any other, such as marts.taxi_features.",
)


@dataclass(frozen=True, kw_only=True)
class Prune(Step):
    """Remove old runs and their results. What `latest` shows is always kept."""

    keep: Annotated[int, Option("Runs to keep of each job, subject and variant.", least=1, most=10**6)] = 3

    command = "prune"
    can_be_listed = True

    def run(self, session: Session) -> None:
        from knockon.warehouse.store.pruning import prune_runs

        if session.draft.is_empty:
            raise KnockonError(f"{session.workspace.root} has no runs to prune.")
        session.findings.append(_WORDING("pruned", runs=prune_runs(session.draft, self.keep), keep=self.keep))


@dataclass(frozen=True)
class Export(Command):
    """Write the published marts and results as Parquet."""

    folder: Annotated[AnyPath, Option("Where to write SCHEMA/TABLE.parquet.", "DIR", path)]
    _: KW_ONLY
    table: Annotated[
        Texts | None, Option("Only this one, such as marts.flights; repeatable.", "TABLE", texts, is_repeatable=True)
    ] = None

    command = "export"

    def perform(self, workspace: Workspace) -> Result:
        from knockon.flows.settings import read_settings
        from knockon.warehouse.store.exporting import export_parquet

        done = export_parquet(workspace, path(self.folder), texts(self.table or ()), read_settings(workspace).memory)
        findings = [_WORDING("simulated")] * done.is_simulated
        findings.append(_WORDING("exported", folder=self.folder, **done._asdict()))
        return Result(self.command, findings + [_WORDING("others")] * (not self.table))
