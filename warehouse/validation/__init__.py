"""Lets only marts through that pass their Great Expectations suites."""

from collections import deque
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import set_scope
from knockon.warehouse.validation.suites import Rule, Suite
from knockon.warehouse.workers import Worker

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection

_VALIDATOR = Worker("knockon.warehouse.validation.checking")
_EXAMPLES = 5
_ROWS_IN_FLIGHT = 2_000_000


class ValidationFailed(KnockonError):
    pass


def start_validator() -> None:
    _VALIDATOR.start("prepare")


def validate(connection: DuckDBPyConnection, models: dict[str, list[list[str]] | None]) -> list[dict[str, Any]]:
    """One row for each check of these models, on their ranges of dates or, for None, whole.

    Raises, naming rules and rows, unless all have passed.
    """
    from knockon.warehouse.validation.batches import batches_of

    start_validator()
    tally = _Tally(connection)
    for suite, rows in batches_of(connection, models):
        columns = ", ".join(f"{rule.value} as rule_{index}" for index, rule in enumerate(suite.rules))
        if len(values := connection.sql(f"select {columns} from {rows}").to_arrow_table()):
            tally.pending.append((suite, rows, values, _VALIDATOR.send("check", values, suite.rules)))
        while sum(len(batch[2]) for batch in tally.pending) > _ROWS_IN_FLIGHT:
            tally.count_next()
    while tally.pending:
        tally.count_next()
    set_scope(connection, None, None)
    return tally.passed()


class _Tally:
    def __init__(self, connection: DuckDBPyConnection) -> None:
        self.pending: deque[tuple[Suite, str, pa.Table, Future[Any]]] = deque()
        self._connection = connection
        self._checks: dict[tuple[str, str], dict[str, Any]] = {}
        self._examples: dict[tuple[str, str], list[str]] = {}

    def count_next(self) -> None:
        suite, rows, values, reply = self.pending.popleft()
        for rule, column, (failed, positions) in zip(suite.rules, values.columns, _VALIDATOR.wait(reply), strict=True):
            check = self._checks.setdefault(key := (suite.table, rule.name), {"rows_checked": 0, "rows_failed": 0})
            check["rows_checked"] += len(values)
            check["rows_failed"] += failed
            if failed and key not in self._examples:
                self._examples[key] = self._rows_with(column.take(positions).to_pylist(), suite, rule, rows)

    def passed(self) -> list[dict[str, Any]]:
        lines = []
        for (table, rule), examples in self._examples.items():
            lines.append(f"  {table}: {self._checks[table, rule]['rows_failed']:,} rows break the rule: {rule}")
            lines += [f"    {example}" for example in examples]
        if lines:
            raise ValidationFailed("\n".join(["Validation failed, so nothing was published.", *lines]))
        now = datetime.now(UTC).replace(tzinfo=None)
        return [
            {"table_name": table, "expectation": rule, "success": True, "checked_at_utc": now, **counts}
            for (table, rule), counts in self._checks.items()
        ]

    def _rows_with(self, broken: list[Any], suite: Suite, rule: Rule, rows: str) -> list[str]:
        found = self._connection.execute(
            f"select columns(*)::varchar from (select {suite.identity}, {rule.value} as value from {rows})"
            f" where list_position(?, value) is not null limit {_EXAMPLES}",
            [broken],
        )
        names = [column[0] for column in found.description]
        return [
            ", ".join(f"{name}={value}" for name, value in zip(names, row, strict=True)) for row in found.fetchall()
        ]
