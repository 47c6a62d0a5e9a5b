"""What every command returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from os import PathLike
from typing import TYPE_CHECKING, Any

from knockon.flows.findings import Finding
from knockon.warehouse.errors import KnockonError

if TYPE_CHECKING:
    import networkx as nx
    import polars as pl


@dataclass(frozen=True, repr=False)
class Result:
    """What a command found, and the rows that it wrote. `print` gives what the command line shows."""

    command: str
    findings: Sequence[Finding]
    run_ids: Sequence[str] = ()  # Its runs in results.runs, in order: `taxi` trains in one and forecasts in the next.
    _frames: dict[str, "pl.DataFrame"] = field(default_factory=dict)
    exit_code: int = 0  # 1 from `status` while a step of the refresh is failing.

    @property
    def run_id(self) -> str | None:
        """Its last run, if it is a job."""
        return self.run_ids[-1] if self.run_ids else None

    @cached_property
    def tables(self) -> dict[str, "pl.DataFrame"]:
        """A job's rows in each of its tables of `results`. Other commands give the tables that they show."""
        import polars as pl

        listed = {each.kind: each.rows for each in self.findings if each.rows is not None and not self._frames}
        written = {name: rows for name, rows in self._frames.items() if name != "metrics"}
        return written | {kind: pl.DataFrame(rows, infer_schema_length=None) for kind, rows in listed.items()}

    @property
    def metrics(self) -> "pl.DataFrame":
        """Its rows in results.metrics: one for each model, split, slice and name."""
        import polars as pl

        return self._frames.get("metrics", pl.DataFrame())

    def to_networkx(self) -> "nx.DiGraph":
        """A network's airports and links, with their other columns as attributes. Unknown values are left out."""
        import networkx as nx
        import polars as pl

        if "causal_edges" not in self._frames:
            raise KnockonError(f"Only `network` gives a graph, and this is the result of `{self.command}`.")
        if len(self.run_ids) > 1:
            raise KnockonError(
                "Each window has its own network. Find one with from_ and to, or split `tables` by run_id."
            )

        def rows(table: str) -> list[dict[str, Any]]:
            plain = self._frames[table].drop("run_id").with_columns(pl.selectors.temporal().dt.to_string("%FT%T"))
            return [{name: value for name, value in row.items() if value is not None} for row in plain.to_dicts()]

        graph = nx.DiGraph(run_id=self.run_id, is_simulated=any(each.kind == "simulated" for each in self.findings))
        graph.add_nodes_from((row.pop("airport"), row) for row in rows("network_airports"))
        graph.add_edges_from((row.pop("cause"), row.pop("effect"), row) for row in rows("causal_edges"))
        return graph

    def to_graphml(self, path: str | PathLike[str]) -> None:
        """Write `to_networkx` for Gephi, Cytoscape or igraph."""
        import networkx as nx

        nx.write_graphml(self.to_networkx(), path)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. A table can have millions of rows, so only their number is given."""
        return {
            "command": self.command,
            "run_id": self.run_id,
            "run_ids": list(self.run_ids),
            "findings": [
                {"kind": each.kind, "sentence": each.sentence.strip(), "facts": each.facts, "rows": each.rows}
                for each in self.findings
            ],
            "metrics": self.metrics.to_dicts() if self.run_ids else [],
            "table_rows": {name: len(rows) for name, rows in self._frames.items()},
        }

    def __repr__(self) -> str:
        return "\n".join(map(str, self.findings))

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{escape(each.sentence)}</p>{each.table.html() if each.table else ''}" for each in self.findings
        )
