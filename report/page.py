"""Puts the sections together as one HTML page that needs no other file and no network."""

from datetime import UTC, date, datetime
from decimal import Decimal

from duckdb import DuckDBPyConnection
from jinja2 import Environment, PackageLoader, StrictUndefined

from knockon.report.boarding import boarding_section
from knockon.report.copula import copula_section
from knockon.report.delays import delay_section
from knockon.report.forecasts import taxi_section, twin_section
from knockon.report.network import network_section
from knockon.report.parts import Warehouse
from knockon.report.quality import quality_section
from knockon.report.schedule import schedule_section


def render_report(connection: DuckDBPyConnection, name: str, failure: str | None, vega: str, coverage: str) -> str:
    """`failure` is what went wrong in the last command, if anything did, and `vega` is from `vega_script`.

    `coverage` is the relation that has each day's rows.
    """
    warehouse = Warehouse(connection)
    is_simulated = bool(warehouse.one("select bool_or(is_simulated) as found from ops.files")["found"])
    jobs = (network_section, copula_section, taxi_section, twin_section, schedule_section, boarding_section)
    sections = [delay_section(warehouse, is_simulated), *(section(warehouse) for section in jobs)]
    sections.append(quality_section(warehouse, is_simulated, coverage))
    environment = Environment(
        loader=PackageLoader("knockon.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["cell"] = _cell
    return environment.get_template("page.html").render(
        name=name,
        written=datetime.now(UTC),
        failure=failure,
        is_simulated=is_simulated,
        sections=[section for section in sections if section.panels],
        missing=[section for section in sections[1:-1] if not section.panels],
        vega=vega,
    )


def vega_script() -> str:
    """The chart library, safe inside a script element. Bundling it takes two seconds."""
    import vl_convert

    return (
        vl_convert.javascript_bundle("Object.assign(window, { vegaEmbed });")
        .replace("</script", "<\\/script")
        .replace("<!--", "<\\x21--")
    )


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, float | Decimal):
        return f"{value:,.1f}" if abs(float(value)) >= 1 or value == 0 else f"{value:.2g}"
    if isinstance(value, int):
        return f"{value:,}"
    return "unknown" if value is None else str(value) if isinstance(value, str | date) else repr(value)
