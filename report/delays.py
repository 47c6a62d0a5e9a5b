"""Delay by airport and hour."""

import altair as alt

from knockon.report.parts import ORANGE, Figure, Panel, Row, Section, Table, Warehouse, chart

_OUTCOMES = """
    select count(*) as flights, min(flight_date) as first, max(flight_date) as last, count(*) filter (is_cancelled) as cancelled,
        count(*) filter (arrival_lateness_min >= 15) as late, count(arrival_lateness_min) as arrived
    from marts.flights where is_cancelled is not null
"""
_FLIGHT_HOURS = """
    select airport, hour(slot_start_local) as local_hour, sum(counted_departures) as departures,
        sum(mean_delay_min * counted_departures) / sum(counted_departures) as delay_min
    from marts.delay_series
    where counted_departures > 0 and airport in (select airport from marts.airports order by departures desc limit 25)
    group by all
    having departures >= 20
"""
_ASPM_HOURS = """
    select airport, hour(timezone(timezone, timezone('UTC', hour_utc))) as local_hour, sum(measured_departures) as departures,
        sum(gate_departure_delay_min * measured_departures) / sum(measured_departures) as delay_min
    from marts.aspm_hourly join marts.airports using (airport)
    where gate_departure_delay_min is not null
    group by all
    having sum(measured_departures) >= 20
"""


def delay_section(warehouse: Warehouse, is_simulated: bool) -> Section:
    rule = warehouse.one("from raw.series_settings")
    cancelled = f"counts as {rule['cap_min']}" if rule["cancelled"] == "cap" else "is left out"
    counting = f"An early flight counts as 0, delay is capped at {rule['cap_min']} minutes, and a cancelled flight {cancelled}."
    parts: list[Figure | Table] = []
    findings = _outcomes(warehouse.one(_OUTCOMES))
    if warehouse.has("ops.repeated_schedules") and not is_simulated:
        findings += [
            f"The actual times of {row['flights']:,} flights only repeat the schedule, so punctuality may be overstated."
            for row in warehouse.rows(
                "select sum(repeating_flights) as flights from ops.repeated_schedules having count(*) > 0"
            ).values
        ]
    for title, caption, sql in (
        ("Departure delay at the busiest airports", counting, _FLIGHT_HOURS),
        ("Gate departure delay in ASPM", "As the FAA measures it.", _ASPM_HOURS),
    ):
        rows = warehouse.rows(sql)
        heat = (
            chart()
            .mark_rect(stroke="white", strokeWidth=1)
            .encode(
                alt.X(
                    "local_hour:O",
                    title="Hour of scheduled departure, local time",
                    scale=alt.Scale(domain=list(range(24))),
                    axis=alt.Axis(labelAngle=0, labelOverlap=True),
                ),
                alt.Y("airport:N", title=None, sort=alt.EncodingSortField("departures", "sum", "descending")),
                alt.Color(
                    "delay_min:Q",
                    title="Mean delay (min)",
                    scale=alt.Scale(range=["#fff6e9", "#f7b267", ORANGE, "#6b1d0f"], zero=True),
                    legend=alt.Legend(title="Mean delay (min)"),
                ),
                tooltip=[
                    "airport:N",
                    "local_hour:O",
                    alt.Tooltip("delay_min:Q", format=".1f"),
                    alt.Tooltip("departures:Q", format=","),
                ],
            )
        )
        height = 95 + 18 * len({row["airport"] for row in rows.values})
        parts.append(
            Figure(title, f"{caption} Hours with under 20 departures in all are blank.", rows, heat, height, True)
        )
    panel = Panel("", parts, findings, has_simulated_data=is_simulated)
    return Section("Delay", "Where and when are flights late?", [panel] * bool(panel.parts or findings), "load")


def _outcomes(row: Row) -> list[str]:
    if not row["flights"]:
        return []
    text = (
        f"Of {row['flights']:,} flights from {row['first']} to {row['last']}, "
        f"{row['cancelled'] / row['flights']:.1%} were cancelled."
    )
    if row["arrived"]:
        text += f" Of those that arrived, {row['late'] / row['arrived']:.1%} were 15 minutes late or more."
    return [text]
