"""The schedule before and after its proposed moves."""

import altair as alt

from knockon.report.parts import GREY, ORANGE, Figure, Panel, Row, Section, Table, Warehouse, chart

_SLOTS = """
    select slot_start_utc, strftime(timezone(timezone, timezone('UTC', slot_start_utc)), '%H:%M') as local_time,
        departures_before, departures_after, arrivals_before, arrivals_after, delay_before_min, delay_after_min
    from latest.schedule_slots join marts.airports using (airport)
    where airport = {airport}
    order by slot_start_utc
"""
_MOVES = """
    select concat(carrier, flight_number) as flight, origin, dest, direction,
        strftime(timezone(timezone, timezone('UTC', scheduled_utc)), '%H:%M') as due_local, shift_min as later_by_min
    from latest.schedule_moves join latest.runs using (run_id) join marts.airports on airport = subject
    where airport = {airport}
    order by scheduled_utc
"""


def schedule_section(warehouse: Warehouse) -> Section:
    panels = [_plan(warehouse, run) for run in warehouse.runs("optimize")]
    return Section(
        "Schedule", "Which small schedule moves would cut delay?", panels, "optimize --airport CODE --start TIME"
    )


def _plan(warehouse: Warehouse, run: Row) -> Panel:
    slots, moves = (warehouse.rows(sql, airport=run["subject"]) for sql in (_SLOTS, _MOVES))
    parts: list[Figure | Table] = [
        Figure("Departures", "Scheduled in each half hour.", slots, _before_and_after("departures_{}", "Flights")),
        Figure("Arrivals", "Scheduled in each half hour.", slots, _before_and_after("arrivals_{}", "Flights")),
        Figure(
            "Modelled delay",
            "All flights' excess taxi-out and arrival delay.",
            slots,
            _before_and_after("delay_{}_min", "Total delay (min)"),
        ),
        Table("The moves", "Connections, crews and gates are not modelled.", moves, False),
    ]
    return Panel(run["subject"], parts, warehouse.headlines(run), [run])


def _before_and_after(column: str, unit: str) -> alt.Chart:
    order = ["Before", "After"]
    return (
        chart()
        .transform_calculate(**{name: f"datum.{column.format(name.lower())}" for name in order})
        .transform_fold(order, ["plan", "value"])
        .mark_bar()
        .encode(
            alt.X("local_time:O", title="Local time", sort=None, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
            alt.Y("value:Q", title=unit),
            alt.XOffset("plan:N", sort=order),
            alt.Color("plan:N", scale=alt.Scale(domain=order, range=[GREY, ORANGE])),
            tooltip=["local_time:O", "plan:N", alt.Tooltip("value:Q", title=unit, format=",.0f")],
        )
    )
