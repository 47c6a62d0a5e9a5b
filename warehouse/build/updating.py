"""Runs the queries that dbt compiled, for the models and days that a load has changed.

dbt takes seconds to start and to walk its graph, which is several times what one day's rows take.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, fields
from datetime import date, timedelta

from duckdb import DuckDBPyConnection

from knockon.warehouse.build.freshness import DAILY_SOURCES, Stage
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.ingest.readers import SOURCES
from knockon.warehouse.ingest.readers.layout import Source
from knockon.warehouse.store.workspace import literal

WORKING_SCHEMA = "knockon_working"
_FEW_DAYS = 7
_AT_ONCE = 8
_ALTERED = "ops.dbt_models has been altered. To have dbt write it again, empty both that and ops.built_from."

Ranges = list[list[str]]  # First and last dates.


@dataclass(frozen=True)
class Model:
    """A row of ops.dbt_models."""

    name: str
    relation: str | None
    is_view: bool
    query: str
    parents: list[str]
    sources: list[str]
    day_column: str | None
    day_sources: list[str]
    day_margin: int
    day_reach: int

    @property
    def is_published(self) -> bool:
        return self.relation is not None and not self.relation.startswith(f"{WORKING_SCHEMA}.")


class Plan:
    def __init__(self, connection: DuckDBPyConnection) -> None:
        self._connection = connection
        rows = connection.execute(
            f"select {', '.join(field.name for field in fields(Model))} from ops.dbt_models order by position"
        )
        self._models = {row[0]: Model(*row) for row in rows.fetchall()}
        if not all(re.fullmatch(r"\w+\.\w+", model.relation) for model in self._models.values() if model.relation):
            raise KnockonError(_ALTERED)
        self._flights_with_codes: int | None = None

    def published(self) -> list[Model]:
        return [model for model in self._models.values() if model.is_published]

    @contextmanager
    def last_events(self, days: Ranges, is_whole: bool) -> Iterator[None]:
        """Meanwhile int_last_events holds the flights of these days, and all surface movements."""
        with self._working({"flights": days}, reading_margin_days=0):
            self._run(["int_last_events", "int_flight_codes", *["int_airport_directory"] * is_whole], not is_whole)
            self._flights_with_codes = self._count_flights()
            yield

    def update(self, changed: Collection[str] | None, stages: list[Stage], is_whole: bool) -> dict[str, Ranges | None]:
        """Rebuild what comes from these raw tables (None is all), near each stage's days. If whole, they are all the days.

        Returns the models whose rows may have changed, each with its rewritten days, or None if it was built whole.
        """

        def is_affected(model: Model) -> bool:
            return changed is None or not set(changed).isdisjoint(model.sources)

        affected = list(filter(is_affected, self.published()))
        tables = [model for model in affected if not model.is_view]
        # This model reads every day. `last_events` has just run it, and since then rows can only have gone.
        if not is_whole and self._flights_with_codes == self._count_flights():
            tables = [model for model in tables if model.name != "int_flight_codes"]
        if is_whole:  # Old rows' space is only free for the new ones after a checkpoint.
            self._connection.execute("".join(f"truncate {model.relation};" for model in tables) + "checkpoint")
        judges = {source: self._models[source.judge] for source in SOURCES.values() if not source.is_daily}
        judges = {source: model for source, model in judges.items() if is_affected(model)}
        for stage in stages:
            with self._working(stage):
                is_small = not is_whole and _count_days(stage) <= _FEW_DAYS
                due = [model for model in tables if self._is_due(model, stage is stages[0], stage is stages[-1])]
                self._run([model.name for model in (*due, *judges.values())], is_small)
                for source, model in judges.items():
                    self._write_ledger(source, model)
        rebuilt = {model.name for model in tables}
        for source in SOURCES.values():
            if changed is None or source.table in changed or (source.mart and source.mart.table in rebuilt):
                self._write_coverage(source)
        return {model.name: None if is_whole else _rewritten_days(model, stages) for model in affected}

    def _is_due(self, model: Model, is_first: bool, is_last: bool) -> bool:
        """A table that is not built by day reads all days, so it is built no more often than its stages need."""
        if model.day_column:
            return True
        if not any(each.day_column for each in self._ancestors(model)):
            return is_first
        return is_last or any(each.day_column and model in self._ancestors(each) for each in self._models.values())

    def _ancestors(self, model: Model) -> list[Model]:
        names = set(model.parents)
        for each in reversed(self._models.values()):
            if each.name in names:
                names.update(each.parents)
        return [self._models[name] for name in names]

    def _count_flights(self) -> int:
        return self._connection.execute("select count(*) from raw.flights").fetchall()[0][0]

    @contextmanager
    def _working(self, days: Stage, reading_margin_days: int | None = None) -> Iterator[None]:
        """After a failure the working schema stays, but such a draft is never published."""
        define_changes(self._connection, days, reading_margin_days)
        for hook in (model for model in self._models.values() if model.relation is None):
            _execute(self._connection, hook.query)
        yield
        self._connection.execute(f"drop schema {WORKING_SCHEMA} cascade")

    def _run(self, names: Iterable[str], is_small: bool) -> None:
        """These models, and the working ones that they read."""
        chosen = set(names)
        for model in reversed(self._models.values()):
            if model.name in chosen:
                chosen |= {parent for parent in model.parents if not self._models[parent].is_published}
        if not is_small:
            for model in (model for model in self._models.values() if model.name in chosen):
                _execute(self._connection, _statement(model, is_small))
            return
        # A few days' time goes mostly to planning each query, which takes one core.
        done: dict[str, list[Future[None]]] = {}
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for model in (model for model in self._models.values() if model.relation):
                done[model.name] = earlier = list({each for parent in model.parents for each in done[parent]})
                if model.name in chosen:
                    done[model.name] = [pool.submit(self._run_after, earlier, model)]
        for name in chosen:
            done[name][0].result()

    def _run_after(self, earlier: list[Future[None]], model: Model) -> None:
        for each in earlier:
            each.result()
        with self._connection.cursor() as connection:
            _execute(connection.execute("set timezone = 'UTC'"), _statement(model, is_small=True))

    def _write_ledger(self, source: Source, model: Model) -> None:
        self._connection.execute(
            f"""
            delete from ops.airport_ledger where coalesce(source = '{source.table}', true);
            insert into ops.airport_ledger by name
            with judged_once as (select *, null::date as row_date from {model.relation} where {source.grain.is_counted}),
            read_once as (from raw.{source.table} where {source.grain.is_counted})
            select *, '{source.table}' as source from {WORKING_SCHEMA}.ledger_of('judged_once', 'read_once')
            """
        )

    def _write_coverage(self, source: Source) -> None:
        mart, grain = source.mart, source.grain
        days = (
            f"select {mart.day}::date, count({mart.counted}) from marts.{mart.table}"
            if mart
            else f"select {grain.date}, count(distinct hash({grain.key})) from raw.{source.table}"
        )
        self._connection.execute(
            f"""
            delete from ops.coverage where source = '{source.table}';
            insert into ops.coverage (source, data, day, row_count)
            select '{source.table}', {literal(source.noun)}, * from ({days} group by 1)
            """
        )


def define_changes(connection: DuckDBPyConnection, days: Stage, reading_margin_days: int | None = None) -> None:
    """The macros by which models ask for the changed days. As ranges, those let DuckDB skip the rest of a table unread."""
    macros = {
        f"near_{source}(moment, margin, reach)": " or ".join(
            f"(moment >= date '{first}' - margin and moment < date '{last}' + margin + reach + 1)"
            for first, last in days.get(source, ())
        )
        or "false"
        for source in DAILY_SOURCES
    }
    if reading_margin_days is not None:
        macros["reading_margin()"] = str(reading_margin_days)
    definitions = (f"create macro {WORKING_SCHEMA}.{name} as {body}" for name, body in macros.items())
    connection.execute(f"create schema {WORKING_SCHEMA}; {'; '.join(definitions)}")


def _execute(connection: DuckDBPyConnection, stored: str) -> None:
    """A warehouse file can come from anyone, and what it holds must not write elsewhere or load an extension."""
    if {each.type.name for each in connection.extract_statements(stored)} - {"CREATE", "DELETE", "INSERT"}:
        raise KnockonError(_ALTERED)
    connection.execute(stored)


def _statement(model: Model, is_small: bool) -> str:
    if not model.is_published:
        return f"create {'view' if model.is_view else 'table'} {model.relation} as {model.query}"
    arguments = f"{model.day_column}, {model.day_margin}, {model.day_reach}"
    near = " or ".join(f"{WORKING_SCHEMA}.near_{source}({arguments})" for source in model.day_sources or ())
    old, new = (f"from {rows} where {near or 'true'}" for rows in (model.relation, f"({model.query}\n)"))
    if not (near and is_small):
        return f"delete {old}; insert into {model.relation} {new}"
    # Most rows of the margin stay as they were, and deleting them would have DuckDB compress their neighbours again.
    return f"""
        create temp table differences as
        select stored.id, fresh.cells
        from (select rowid as id, struct_pack(*columns(*)) as cells {old}) as stored
        full join (select struct_pack(*columns(*)) as cells {new}) as fresh on stored.cells is not distinct from fresh.cells
        where stored.id is null or fresh.cells is null;
        delete from {model.relation} where rowid in (select id from differences);
        insert into {model.relation} select unnest(cells) from differences where id is null
    """


def _count_days(stage: Stage) -> int:
    ranges = [(date.fromisoformat(first), date.fromisoformat(last)) for each in stage.values() for first, last in each]
    return sum((last - first).days + 1 for first, last in ranges)


def _rewritten_days(model: Model, stages: list[Stage]) -> Ranges | None:
    if model.day_column is None:
        return None
    margin, reach = timedelta(model.day_margin), timedelta(model.day_reach)
    return [
        [str(date.fromisoformat(first) - margin), str(date.fromisoformat(last) + margin + reach)]
        for stage in stages
        for source in model.day_sources
        for first, last in stage[source]
    ]
