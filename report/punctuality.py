"""On-time performance: the headline figures, their trend, the competitors, and the worst hours."""

from datetime import date, timedelta

import altair as alt

from knockon.report.parts import BLUE, GREY, ORANGE, Figure, Panel, Row, Section, Table, Tile, Warehouse, chart

_DAYS_SHOWN, _RECENT_DAYS = 366, 30
_STEPS = {"day": timedelta(1), "week": timedelta(7), "month": timedelta(28)}
IN_PERIOD = "flight_date between {first} and {last}"
_A14, _D0, _COMPLETION, _INHERITED = (
    "On-time arrivals (%)",
    "On-time departures (%)",
    "Completed (%)",
    "Delay inherited (%)",
)
_MEANINGS = {
    _A14: "A14: under 15 minutes late. A cancelled or diverted flight is not on time.",
    _D0: "D0: off the gate on time or early.",
    _COMPLETION: "Flights that were not cancelled.",
    _INHERITED: "Of the minutes of departure delay, those that a late aircraft brought.",
}
_SHARES = {
    _A14: "sum(a14_arrivals) / nullif(sum(measured_arrivals), 0)",
    _D0: "sum(d0_departures) / nullif(sum(measured_departures), 0)",
    _COMPLETION: "sum(operated_departures) / nullif(sum(operated_departures + cancelled_departures), 0)",
    _INHERITED: "nullif(sum(inherited_delay_min), 0) / sum(departure_delay_min)",
}
_FIGURES = 'sum(scheduled_departures) as "Departures",\n        ' + ",\n        ".join(
    f'100 * {share} as "{name}"' for name, share in _SHARES.items()
)
_FLIGHT_HOURS = """
    select airport as "Airport", hour(slot_start_local) as "Hour", sum(counted_departures) as "Departures",
        sum(mean_delay_min * counted_departures) / sum(counted_departures) as "Mean delay (min)"
    from marts.delay_series
    where counted_departures > 0 and slot_start_local::date between {first} and {last}
        and airport in (select airport from marts.airports order by departures desc limit 25)
    group by all
    having sum(counted_departures) >= 20
    order by all
"""
_ASPM_HOURS = """
    select airport as "Airport", hour(timezone(timezone, timezone('UTC', hour_utc))) as "Hour",
        sum(measured_departures) as "Departures",
        sum(gate_departure_delay_min * measured_departures) / sum(measured_departures) as "Mean delay (min)"
    from marts.aspm_hourly join marts.airports using (airport)
    where gate_departure_delay_min is not null
    group by all
    having sum(measured_departures) >= 20
    order by all
"""


def choose_period(warehouse: Warehouse) -> None:
    """The last year in which the page's flights have an outcome."""
    if warehouse.has("marts.on_time_performance"):
        days = f"marts.on_time_performance where measured_departures + measured_arrivals > 0{warehouse.scope.holds('airport')}"
    else:
        days = "marts.flights"
    last = warehouse.one(f"select max(flight_date) as day from {days}")["day"]
    kept = f"select min(flight_date) filter (flight_date > {{day}}::date - {_DAYS_SHOWN}) as day from {days}"
    warehouse.texts |= {"first": warehouse.one(kept, day=last)["day"], "last": last}


def has_flights(warehouse: Warehouse) -> bool:
    return warehouse.texts["last"] is not None and warehouse.has("marts.on_time_performance")


def tiles(warehouse: Warehouse) -> list[Tile]:
    if not has_flights(warehouse):
        return []
    scope, own = warehouse.scope, warehouse.scope.holds("airport")
    whole, others = _figures(warehouse, own), _figures(warehouse, _others(warehouse)) if scope.name else {}
    is_long = _days(warehouse) >= 2 * _RECENT_DAYS
    recent = _figures(warehouse, f"{own} and flight_date > {{last}} - {_RECENT_DAYS}") if is_long else {}
    beside = {f"Last {_RECENT_DAYS} days": recent, "Other carriers" if scope.carrier else "Other airports": others}
    return [
        Tile(
            name.removesuffix(" (%)"),
            f"{whole[name]:.1f}%",
            meaning,
            [f"{label}: {row[name]:.1f}%" for label, row in beside.items() if row.get(name) is not None],
        )
        for name, meaning in _MEANINGS.items()
        if whole[name] is not None
    ]


def punctuality_section(warehouse: Warehouse, is_simulated: bool) -> Section:
    parts: list[Figure | Table] = []
    brief = []
    if has_flights(warehouse):
        trend = _trend(warehouse)
        parts += [trend, *_rankings(warehouse)]
        brief = _in_brief(warehouse, trend, is_simulated)
    if not warehouse.scope.name:
        parts += _hours(warehouse)
    panel = Panel("", parts, has_simulated_data=is_simulated, brief=brief)
    return Section("Punctuality", "How punctual are the flights?", [panel] * bool(panel.parts or brief), "load")


def _figures(warehouse: Warehouse, condition: str) -> Row:
    return warehouse.one(f"select {_FIGURES} from marts.on_time_performance where {IN_PERIOD}{condition}")


def _others(warehouse: Warehouse) -> str:
    scope = warehouse.scope
    return (
        " and carrier <> {carrier}" + scope.holds("airport", carrier=None)
        if scope.carrier
        else " and airport <> {airport}"
    )


def _days(warehouse: Warehouse) -> int:
    return warehouse.one("select {last} - {first} + 1 as days")["days"]


def _trend(warehouse: Warehouse) -> Figure:
    scope, days = warehouse.scope, _days(warehouse)
    step = "day" if days <= 70 else "week" if days <= 250 else "month"
    own, others = scope.holds("airport"), _others(warehouse)
    columns = {name: f"100 * {_SHARES[name]}" for name in (_A14, _D0)}
    if scope.name:
        name = _A14 if _figures(warehouse, own)[_A14] is not None else _D0
        counted, measured = (
            ("a14_arrivals", "measured_arrivals") if name == _A14 else ("d0_departures", "measured_departures")
        )
        columns = {
            f"{name[:-4]}, {whose} (%)": f"100 * sum({counted}) {only} / nullif(sum({measured}) {only}, 0)"
            for whose, condition in (("own", own), ("others", others))
            for only in [f"filter ({condition.removeprefix(' and ')})"]
        }
    figures = ",\n            ".join(f'{share} as "{name}"' for name, share in columns.items())
    rows = warehouse.rows(
        f"""
        select date_trunc('{step}', flight_date)::date as "From",
            {figures}
        from marts.on_time_performance
        where flight_date <= {{last}}{" and flight_date >= {first}" * (step != "month")}
        group by all
        order by all
        """
    )
    names, colours = list(columns), [ORANGE, GREY] if scope.name else [ORANGE, BLUE]
    ticks = alt.Axis(
        format="%b %Y" if step == "month" else "%d %b", tickCount=min(len(rows.values), 6), labelOverlap=True
    )
    lines = (
        chart()
        .transform_fold(names, ["Measure", "Share"])
        .mark_line(point=True)
        .encode(
            alt.X("From:T", title=None, scale=alt.Scale(type="utc"), axis=ticks),
            alt.Y("Share:Q", title="On time (%)", scale=alt.Scale(zero=False)),
            alt.Color("Measure:N", scale=alt.Scale(domain=names, range=colours)),
            tooltip=[
                alt.Tooltip("From:T", timeUnit="utcyearmonthdate", title="From"),
                "Measure:N",
                alt.Tooltip("Share:Q", format=".1f"),
            ],
        )
    )
    return Figure(f"On time, by {step}", "", rows, lines, 260, True)


def _rankings(warehouse: Warehouse) -> list[Table]:
    scope = warehouse.scope

    def ranked(subject: str, condition: str, nearest: str = "", most: int = 100) -> str:
        return f"""
    with figures as (
        select {subject} as "{subject.title()}", {_FIGURES}
        from marts.on_time_performance
        where {IN_PERIOD} and {subject} is not null{condition}
        group by {subject}
        having sum(measured_departures) > 0
        order by {nearest}"Departures" desc, 1
        limit {most}
    )
    select rank() over (order by "{_A14}" desc, "{_D0}" desc) as "Rank", * from figures order by 1, 2
    """

    carriers = warehouse.rows(ranked("carrier", scope.holds("airport", carrier=None)))
    where = f" at {scope.airport}" if scope.airport else ""
    tables = [Table(f"Carriers{where}", "Ranked by on-time arrivals.", carriers, marked=scope.carrier)]
    nearest, title = "", f"The busiest airports{f' of {scope.carrier}' * bool(scope.carrier)}"
    if scope.airport:
        size = _figures(warehouse, scope.holds("airport"))["Departures"] or 0
        nearest, title = (
            f'airport = {{airport}} desc, abs(ln("Departures" / {max(size, 1)})), ',
            "Airports of a similar size",
        )
    airports = warehouse.rows(ranked("airport", scope.holds(), nearest, 12 if scope.airport else 20))
    return [*tables, Table(title, "Arrivals there, and departures from there.", airports, marked=scope.airport)]


def _in_brief(warehouse: Warehouse, trend: Figure, is_simulated: bool) -> list[str]:
    whole = _figures(warehouse, warehouse.scope.holds("airport"))
    name, verb = (_A14, "arrived") if whole[_A14] is not None else (_D0, "left")
    first, last = warehouse.texts["first"], warehouse.texts["last"]
    brief = [f"From {first:%d %b %Y} to {last:%d %b %Y}, {whole[name] or 0:.1f}% of flights {verb} on time."]
    step = trend.title.split()[-1]
    column = next(each for each in trend.rows.values[0] if each.startswith(name[:-4]))

    def is_mostly_loaded(start: date) -> bool:
        """The one Sunday with which a record starts is no week."""
        return min(start + _STEPS[step], last + timedelta(1)) - max(start, first) > 0.8 * _STEPS[step]

    shares = [
        (row[column], row["From"])
        for row in trend.rows.values
        if row[column] is not None and is_mostly_loaded(row["From"])
    ]
    if len(shares) > 2:
        form = "%B %Y" if step == "month" else "that from %d %b" if step == "week" else "%d %b"
        (least, worst), (most, best) = min(shares), max(shares)
        brief.append(
            f"The best {step} was {best:{form}}, at {most:.1f}%, and the worst {worst:{form}}, at {least:.1f}%."
        )
    if warehouse.has("ops.repeated_schedules") and not is_simulated:
        repeats = warehouse.one("select sum(repeating_flights) / sum(flights) as share from ops.repeated_schedules")[
            "share"
        ]
        if repeats:
            brief.append(
                f"In some files, {repeats:.0%} of the actual times only repeat the schedule, so this may be too high."
            )
    return brief


def _hours(warehouse: Warehouse) -> list[Figure]:
    rule = warehouse.one("from raw.series_settings")
    cancelled = f"counts as {rule['cap_min']}" if rule["cancelled"] == "cap" else "is left out"
    counting = f"An early flight counts as 0, delay is capped at {rule['cap_min']} minutes, and a cancelled flight {cancelled}."
    heat = (
        chart()
        .mark_rect(stroke="white", strokeWidth=1)
        .encode(
            alt.X(
                "Hour:O",
                title="Hour of scheduled departure, local time",
                scale=alt.Scale(domain=list(range(24))),
                axis=alt.Axis(labelAngle=0, labelOverlap=True),
            ),
            alt.Y("Airport:N", title=None, sort=alt.EncodingSortField("Departures", "sum", "descending")),
            alt.Color(
                "Mean delay (min):Q",
                scale=alt.Scale(range=["#fff6e9", "#f7b267", ORANGE, "#6b1d0f"], zero=True),
                legend=alt.Legend(title="Mean delay (min)"),
            ),
            tooltip=["Airport:N", "Hour:O", alt.Tooltip("Mean delay (min):Q", format=".1f")],
        )
    )
    figures = []
    for title, caption, sql in (
        ("The worst hours at the busiest airports", counting, _FLIGHT_HOURS),
        ("Gate departure delay in the FAA's ASPM", "As the FAA measures it.", _ASPM_HOURS),
    ):
        rows = warehouse.rows(sql)
        height = 95 + 18 * len({row["Airport"] for row in rows.values})
        figures.append(
            Figure(title, f"{caption} Hours with under 20 departures in all are blank.", rows, heat, height, True)
        )
    return figures
