"""The worker that runs Great Expectations."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import great_expectations as gx
import pandas as pd
from duckdb import ConstantExpression, DuckDBPyConnection
from great_expectations.execution_engine import pandas_execution_engine

from knockon.warehouse.validation.suites import SUITES, Rule, Suite
from knockon.warehouse.workspace import connect, set_scope

_BATCH_ROWS = 2_000_000
_EXAMPLES = 5
_VIEW_DAYS = timedelta(60)
_SMALL_AIRPORT = """
    select coalesce(first(airport order by departures = 0, abs(departures - 2000), airport), '') from marts.airports
"""


class Checker:
    """Great Expectations fails on DuckDB through SQLAlchemy, so it gets each rule's column through pandas."""

    def __init__(self) -> None:
        pandas_execution_engine.HASH_THRESHOLD = 0  # Fingerprinting a batch takes as long as checking it.
        context = gx.get_context(mode="ephemeral")
        context.variables.progress_bars = {"globally": False}
        asset = context.data_sources.add_pandas("marts").add_dataframe_asset("rows")
        self._batches = asset.add_batch_definition_whole_dataframe("batch")

    def check(self, connection: DuckDBPyConnection, suite: Suite) -> list[dict[str, Any]]:
        checks: list[dict[str, Any]] = [
            {"table_name": suite.table, "expectation": rule.name, "rows_checked": 0, "rows_failed": 0, "examples": []}
            for rule in suite.rules
        ]
        columns = ", ".join(f"{rule.value} as rule_{index}" for index, rule in enumerate(suite.rules))
        for rows in _batches(connection, suite):
            frame = connection.sql(f"select {columns} from {rows}").df()
            for index, result in self._validate(frame, suite.rules) if len(frame) else ():
                check = checks[index]
                check["rows_checked"] += len(frame)
                if not result.success:
                    check["rows_failed"] += result.result["unexpected_count"]
                    values = frame[f"rule_{index}"].loc[result.result["partial_unexpected_index_list"]]
                    check["examples"] = check["examples"] or _examples(
                        connection, suite, suite.rules[index], rows, values
                    )
        return [{**check, "success": check["rows_failed"] == 0} for check in checks if check["rows_checked"]]

    def _validate(self, frame: pd.DataFrame, rules: list[Rule]) -> Iterator[tuple[int, Any]]:
        batch = self._batches.get_batch({"dataframe": frame})
        expectations = [
            getattr(gx.expectations, rule.expectation)(column=f"rule_{index}", **rule.arguments)
            for index, rule in enumerate(rules)
        ]
        for result in batch.validate(gx.ExpectationSuite("suite", expectations=expectations)).results:
            # A check that crashed is reported as a failure too, but without any count.
            if "unexpected_count" not in result.result:
                raise RuntimeError(result.exception_info)
            yield int(result.expectation_config.kwargs["column"].removeprefix("rule_")), result


def _batches(connection: DuckDBPyConnection, suite: Suite) -> Iterator[str]:
    """Relations that together cover the suite's rows. Whole days stay together, and so do repeats of a key."""
    rows = f"(select * from {suite.table} where {suite.where})"
    if suite.day is None:
        yield rows
        return
    spans = connection.execute(
        f"""
        select min(day), max(day), bool_or(day is null)
        from (select {suite.day}::date as day, sum(count(*)) over (order by day) as total from {rows} group by 1)
        group by total // {_BATCH_ROWS}
        """
    ).fetchall()
    for first, last, has_undated in spans:
        dated = f"{suite.day} >= date '{first}' and {suite.day} < date '{last}' + 1" if first else "false"
        yield f"(select * from {rows} where {dated}{f' or {suite.day} is null' if has_undated else ''})"


def _examples(connection: DuckDBPyConnection, suite: Suite, rule: Rule, rows: str, values: pd.Series) -> list[str]:
    connection.register("broken", values.to_frame("value"))
    found = connection.execute(
        f"select columns(*)::varchar from (select {suite.identity}, {rule.value} as value from {rows}) as found"
        f" semi join broken on found.value is not distinct from broken.value limit {_EXAMPLES}"
    )
    names = [column[0] for column in found.description]
    return [", ".join(f"{name}={value}" for name, value in zip(names, row, strict=True)) for row in found.fetchall()]


def prepare() -> Callable[..., list[dict[str, Any]]]:
    checker = Checker()

    def check_models(database: str, models: dict[str, list[list[str]] | None]) -> list[dict[str, Any]]:
        with connect(Path(database), read_only=True, memory="1GB") as connection:
            _narrow_views(connection, models.get("flights"))
            # As a literal, so that DuckDB reads only this airport's rows.
            [(airport,)] = connection.execute(_SMALL_AIRPORT).fetchall()
            checks = []
            for suite in (suite for suite in SUITES if suite.model in models):
                where = suite.where.replace("$airport", str(ConstantExpression(airport)))
                where += f" and ({_within(suite.day, models[suite.model])})"
                checks += checker.check(connection, replace(suite, where=where))
            return checks

    return check_models


def _narrow_views(connection: DuckDBPyConnection, rewritten: list[list[str]] | None) -> None:
    """To the last of the rewritten days, or of all."""
    last = connection.execute("select max(flight_date) from marts.flights").fetchall()[0][0]
    last = max((date.fromisoformat(end) for _, end in rewritten or ()), default=last)
    set_scope(connection, last and last - _VIEW_DAYS, last)


def _within(day: str | None, ranges: list[list[str]] | None) -> str:
    if ranges is None:
        return "true"
    return " or ".join(f"({day} >= date '{first}' and {day} < date '{last}' + 1)" for first, last in ranges) or "false"
