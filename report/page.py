"""Puts the sections together as one HTML page that needs no other file and no network."""

import json
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal

from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined

from knockon.report.boarding import boarding_section
from knockon.report.copula import copula_section
from knockon.report.forecasts import next_hours_section, taxi_section, twin_section
from knockon.report.network import network_section
from knockon.report.network_map import map_section
from knockon.report.parts import Row, Scope, Warehouse
from knockon.report.punctuality import choose_period, punctuality_section, tiles
from knockon.report.quality import quality_section
from knockon.report.roots import roots_section
from knockon.report.schedule import change_section, first_advice
from knockon.report.today import today_section


def render_report(
    connection: DuckDBPyConnection,
    name: str,
    scope: Scope,
    failures: dict[str, str],
    vega: Callable[[], str],
    coverage: str,
) -> str:
    """`failures` has the message of each step of the refresh that is failing, and `vega` gives the chart library.

    `coverage` is the relation that has each day's rows.
    """
    choose_period(warehouse := Warehouse(connection, scope))
    is_simulated = bool(warehouse.one("select bool_or(is_simulated) as found from ops.files")["found"])
    punctuality, roots = punctuality_section(warehouse, is_simulated), roots_section(warehouse, is_simulated)
    today, changes = today_section(warehouse), change_section(warehouse)
    sections = [punctuality, roots, map_section(warehouse), changes, next_hours_section(warehouse)]
    sections.insert(0 if today.name == "Today" else -1, today)
    methods = (
        [taxi_section, twin_section]
        if scope.name
        else [network_section, copula_section, taxi_section, twin_section, boarding_section]
    )
    for_analysts = [*(section(warehouse) for section in methods), quality_section(warehouse, is_simulated, coverage)]
    environment = Environment(
        loader=PackageLoader("knockon.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": _cell, "dates": _dates}
    return environment.get_template("page.html").render(
        name=scope.name or name,
        airport=scope.airport,
        written=datetime.now(UTC),
        failures=failures,
        is_simulated=is_simulated,
        tiles=tiles(warehouse),
        briefs=[section for section in sections if any(panel.brief for panel in section.panels)],
        advice=[] if any(panel.brief for panel in changes.panels) else first_advice(warehouse),
        sections=[section for section in sections if section.panels],
        for_analysts=[section for section in for_analysts if section.panels],
        missing=[
            each.command for each in (*sections, *for_analysts) if each.command and not (each.panels or scope.name)
        ],
        vega=vega(),
    )


def _dates(run: Row) -> str:
    """Those to which a run was limited."""
    given = json.loads(run["parameters"])
    return "".join(f", {end} {given[end]}" for end in ("from", "to") if given.get(end))


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, float | Decimal):
        return f"{value:z,.1f}" if not 0 < abs(float(value)) < 0.1 else f"{value:.2g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "unknown" if value is None else str(value) if isinstance(value, str | date) else repr(value)
