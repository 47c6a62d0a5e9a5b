"""The day in progress: the flights and airports most at risk, and how such forecasts have done."""

from datetime import timedelta

from knockon.report.parts import Figure, Panel, Row, Rows, Section, Table, Warehouse, listed, local

_FORECAST = "run_id = {run} and split = 'forecast'"
_RECORD = """
    select lead_h as "Hours ahead", sum(flights) filter (model = 'default') as "Flights",
        weighted_avg(case when model = 'default' then mae_min end, flights) as "Missed by (min)",
        weighted_avg(case when model = 'rule' then mae_min end, flights) as "A simple rule missed by (min)",
        100 * weighted_avg(case when model = 'default' then coverage end, flights) as "Within its range (%)"
    from marts.forecast_scores
    where lead_h >= 0 and flights > 0 and is_replay = {is_replay} and flight_date between {day} - 7 and {day}
    group by all
    order by all
"""
_TESTED = """
    select split_part(slice, ' ', 1)::integer as "Hours ahead",
        max(value) filter (model = 'default' and name = 'flights')::bigint as "Flights",
        max(value) filter (model = 'default' and name = 'mae_min') as "Missed by (min)",
        max(value) filter (model = 'rule' and name = 'mae_min') as "A simple rule missed by (min)",
        100 * max(value) filter (model = 'default' and name = 'coverage') as "Within its range (%)"
    from latest.metrics join latest.runs using (run_id)
    where job = 'forecast training' and split = 'test'
    group by all
    having "Missed by (min)" is not null
    order by all
"""


def today_section(warehouse: Warehouse) -> Section:
    """A replay, or a forecast that the loaded flights have since left behind, is not called today's."""
    for run in warehouse.runs("forecast"):
        issue = warehouse.one(
            f"select max(issued_at_utc) as at from results.flight_forecasts where {_FORECAST}", run=run["run_id"]
        )["at"]
        if issue is None:
            continue
        known = warehouse.one("select max(known_at_utc) as at from ops.files where contains(kind, 'flights')")["at"]
        is_replay, when = run["variant"] == "replay", f"{issue:%d %b %Y at %H:%M} UTC"
        is_over = known is not None and known > issue + timedelta(hours=12)
        name = "Replayed day" if is_replay else "Last forecast" if is_over else "Today"
        lead = f"A replay, with what was known on {when}." if is_replay else f"As known on {when}."
        question = "What is at risk today?" if name == "Today" else f"What was at risk on {issue:%d %b %Y}?"
        return Section(
            name, question, [_panel(warehouse, run, lead, issue=issue, day=issue.date(), is_replay=is_replay)]
        )
    return Section("Today", "", [], "forecast")


def _panel(warehouse: Warehouse, run: Row, lead: str, **texts: object) -> Panel:
    scope, texts = warehouse.scope, texts | {"run": run["run_id"]}
    own = f"{_FORECAST}{scope.holds('origin', 'dest')}"
    totals = warehouse.one(
        "select count(*) as flights, sum(arrival_late_probability * (1 - cancel_probability)) as late,"
        f" sum(cancel_probability) as cancelled from results.flight_forecasts where {own}",
        **texts,
    )
    flights = warehouse.rows(
        f"""
        select concat(carrier, flight_number) as "Flight", origin || '–' || dest as "Route",
            {local("scheduled_departure_utc")} as "Due out", {local("departure_utc")} as "Expected out",
            round(departure_delay_min)::integer as "Late by (min)",
            round(departure_lower_min)::integer || ' to ' || round(departure_upper_min)::integer as "Likely range (min)",
            round(100 * cancel_probability)::integer as "Cancelled (%)",
            case
                when inherited_delay_min >= greatest(departure_delay_min / 2, 5)
                    then concat('Its aircraft is late on ', inbound_flight, case when root_flight <> inbound_flight
                        then ', which began with ' || root_flight end)
                when lead_min < 0 then 'Overdue at the gate'
                else 'Its own record, and conditions on its route'
            end as "Why"
        from results.flight_forecasts join marts.airports on airport = origin
        where {own} and not has_left
        order by departure_delay_min desc, flight_id
        limit 15
        """,
        **texts,
    )
    airports = _airports(warehouse, texts)
    record, whose = warehouse.rows(_RECORD, **texts), "The last week's forecasts"
    if not record.values:
        record, whose = warehouse.rows(_TESTED), "Tests on days that the model had not yet learned from"
    parts: list[Figure | Table] = [
        Table(
            "Flights most at risk",
            "Of those yet to leave, in local time. Four in five should leave within their range.",
            flights,
        ),
        Table(
            "Airports most at risk",
            "The flights yet to leave that are due within three hours, by how many will be late.",
            airports,
        ),
        Table(
            "How such forecasts have done",
            f"{whose}, for the arrival time of all carriers' flights. The rule only passes lateness along the aircraft.",
            record,
        ),
    ]
    brief = [lead]
    if totals["flights"]:
        late = "" if totals["late"] is None else f"{totals['late']:,.0f} to be late and "
        brief.append(
            f"Of {totals['flights']:,} flights yet to arrive, expect {late}{totals['cancelled']:,.0f} to be cancelled."
        )
    if not scope.airport and (worst := [row["Airport"] for row in airports.values[:3] if row["Expected late"]]):
        brief.append(f"The next three hours look worst at {listed(worst)}.")
    return Panel("", parts, [lead], [run], brief=brief)


def _airports(warehouse: Warehouse, texts: dict[str, object]) -> Rows:
    return warehouse.rows(
        f"""
        select origin as "Airport", {local("{issue}")} as "Time there", count(*) as "Departures",
            round(sum(departure_late_probability * (1 - cancel_probability)))::integer as "Expected late",
            round(sum(cancel_probability))::integer as "Expected cancelled",
            round(avg(greatest(departure_delay_min, 0)))::integer as "Typical delay (min)",
            count(*) filter (inherited_delay_min >= 15) as "With a late aircraft"
        from results.flight_forecasts join marts.airports on airport = origin
        where {_FORECAST} and not has_left and lead_min <= 180{warehouse.scope.holds("origin")}
        group by origin, timezone
        order by "Expected late" desc, 1
        limit 10
        """,
        **texts,
    )
