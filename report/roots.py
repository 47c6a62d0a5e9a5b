"""Where delay starts: the flights, airports and turns from which aircraft pass it on."""

from dataclasses import replace

import altair as alt

from knockon.report.parts import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Figure,
    Panel,
    Row,
    Rows,
    Section,
    Table,
    Warehouse,
    chart,
    listed,
)
from knockon.report.punctuality import IN_PERIOD, has_flights

_KINDS = ["Own delay (min)", "Inherited delay (min)"]
_CAUSES = {
    "carrier": "The carrier",
    "late_aircraft": "Late aircraft",
    "nas": "Air traffic and airports",
    "weather": "Extreme weather",
    "security": "Security",
}


def roots_section(warehouse: Warehouse, is_simulated: bool) -> Section:
    panels = [_panel(warehouse, is_simulated)] if has_flights(warehouse) else []
    return Section("Where delay starts", "Where does delay start?", [panel for panel in panels if panel.parts])


def tightest_turns(warehouse: Warehouse) -> Rows:
    return warehouse.rows(
        f"""
        with worst as (
            select carrier, flight_number, airport, dest, count(*) as times, sum(inherited_delay_min) as minutes,
                mode(inbound_origin order by inbound_origin) as inbound_origin
            from marts.late_turns join marts.flights using (flight_id, flight_date)
            where {IN_PERIOD} and flight_number is not null{warehouse.scope.holds("airport")}
            group by all
            order by minutes desc, carrier, flight_number, airport
            limit 10
        )
        select concat(carrier, flight_number) as "Flight", airport as "At", inbound_origin as "Aircraft from", dest as "To",
            times as "Times held up", minutes as "Inherited (min)"
        from worst
        order by minutes desc, 1
        """
    )


def _panel(warehouse: Warehouse, is_simulated: bool) -> Panel:
    scope, rate = warehouse.scope, warehouse.one("from raw.cost_settings")["cost_per_min"]
    roots = f"marts.delay_roots where {IN_PERIOD}{scope.holds('origin')}"
    subject, column = ("Carrier", "carrier") if scope.airport else ("Airport", "origin")
    places = warehouse.rows(
        f"""
        select {column} as "{subject}", round(sum(downstream_delay_min))::bigint as "Passed on (min)",
            100 * sum(downstream_delay_min) / sum(sum(downstream_delay_min)) over () as "Share (%)",
            count(*) as "First delays", round(sum(cost))::bigint as "Cost"
        from {roots}
        group by 1
        order by 2 desc, 1
        limit 10
        """
    )
    costliest = f"from {roots} order by downstream_delay_min desc, flight_id limit 10"
    flights = warehouse.rows(
        f"""
        select concat(carrier, flight_number) as "Flight", flight_date as "Date", origin || '–' || dest as "Route",
            coalesce(cause, 'not reported') as "Cause", own_delay_min as "Own delay (min)",
            round(downstream_delay_min)::bigint as "Passed on (min)", downstream_flights as "Flights reached",
            round(cost)::bigint as "Cost"
        {costliest}
        """
    )
    hours, causes, cost = (
        _through_the_day(warehouse),
        _reported_causes(warehouse),
        f"The cost is {rate:,g} for each minute passed on.",
    )
    hours = replace(hours, is_wide=not causes.rows.values)
    parts: list[Figure | Table] = [
        hours,
        causes,
        Table(
            f"{subject}s whose delays spread most",
            f"By the minutes that later flights of the aircraft inherited. {cost}",
            places,
        ),
        Table("The costliest first delays", f"Each began a run of late flights. {cost}", flights),
        *(
            _timeline(warehouse, root)
            for root in warehouse.rows(f"from ({costliest}) order by downstream_flights desc, cost desc limit 1").values
        ),
        Table(
            "Turns that pass on most delay",
            "By the minutes that the flight waited for its aircraft.",
            tightest_turns(warehouse),
        ),
    ]
    own, inherited = (sum(row[kind] or 0 for row in hours.rows.values) for kind in _KINDS)
    brief = []
    if inherited:
        first = [f"{row[subject]} ({row['Share (%)']:.0f}%)" for row in places.values[:3]]
        brief.append(
            f"Of {own + inherited:,} minutes of departure delay, {inherited / (own + inherited):.0%} came with a late aircraft."
        )
        brief += [
            f"The delay that was passed on began most on flights {'of' if scope.airport else 'from'} {listed(first)}."
        ] * bool(first)
    if reported := causes.rows.values:
        brief.append(
            f"The largest reported cause is {reported[0]['Cause'].lower()}, with {reported[0]['Share (%)']:.0f}%."
        )
    return Panel("", parts if inherited else [causes], has_simulated_data=is_simulated, brief=brief)


def _through_the_day(warehouse: Warehouse) -> Figure:
    rows = warehouse.rows(
        f"""
        select hour(scheduled_departure_local) as "Hour",
            sum(departure_lateness_min) - coalesce(sum(inherited_delay_min), 0) as "{_KINDS[0]}",
            coalesce(sum(inherited_delay_min), 0) as "{_KINDS[1]}"
        from marts.flights left join marts.late_turns using (flight_id, flight_date)
        where {IN_PERIOD} and departure_lateness_min > 0 and not is_cancelled{warehouse.scope.holds("origin")}
        group by all
        order by all
        """
    )
    bars = (
        chart()
        .transform_fold(_KINDS, ["Kind", "Minutes"])
        .mark_bar()
        .encode(
            alt.X(
                "Hour:O",
                title="Hour of scheduled departure, local time",
                axis=alt.Axis(labelAngle=0, labelOverlap=True),
            ),
            alt.Y("Minutes:Q", axis=alt.Axis(format="~s")),
            alt.Color("Kind:N", scale=alt.Scale(domain=_KINDS, range=[BLUE, ORANGE])),
            alt.Order("Kind:N", sort="descending"),
            tooltip=["Hour:O", "Kind:N", alt.Tooltip("Minutes:Q", format=",")],
        )
    )
    return Figure(
        "Through the day", "Inherited delay is what a late aircraft brought. The rest is the flight's own.", rows, bars
    )


def _reported_causes(warehouse: Warehouse) -> Figure:
    sums = ", ".join(f'sum({cause}_delay_min) as "{name}"' for cause, name in _CAUSES.items())
    rows = warehouse.rows(
        f"""
        with totals as (
            select {sums}
            from marts.on_time_performance
            where {IN_PERIOD}{warehouse.scope.holds("airport")}
        )
        select *, 100 * "Minutes" / sum("Minutes") over () as "Share (%)"
        from (unpivot totals on columns(*) into name "Cause" value "Minutes")
        where "Minutes" > 0
        order by "Minutes" desc
        """
    )
    base = chart().encode(alt.X("Share (%):Q"), alt.Y("Cause:N", title=None, sort=None))
    bars = base.mark_bar(color=BLUE).encode(tooltip=["Cause:N", alt.Tooltip("Minutes:Q", format=",")])
    labels = base.mark_text(align="left", dx=4).encode(alt.Text("Share (%):Q", format=".0f"))
    return Figure("Causes, as the carriers report them", "For arrivals 15 minutes late or more.", rows, bars + labels)


def _timeline(warehouse: Warehouse, root: Row) -> Figure:
    times = ("scheduled_departure_utc", "scheduled_arrival_utc", "gate_out_utc", "gate_in_utc")
    clocks = ",\n            ".join(
        f"""timezone({{zone}}, timezone('UTC', {time})) as "{name}\""""
        for time, name in zip(times, ("Due out", "Due in", "Left", "Arrived"), strict=True)
    )
    rows = warehouse.rows(
        f"""
        with reached as (
            select flight_id, depth, inherited_min from marts.delay_attribution
            where root_flight_id = {{root}} and root_flight_date = {{day}}
            union all
            select {{root}}, 0, null
        )
        select concat(depth + 1, '. ', carrier, flight_number, ' ', origin, '–', dest) as "Flight",
            {clocks},
            round(inherited_min)::integer as "From the first delay (min)"
        from reached join marts.flights using (flight_id)
        where flight_date between {{day}} - 4 and {{day}} + 8
        order by depth
        """,
        root=root["flight_id"],
        day=root["flight_date"],
        zone=warehouse.one("select timezone from marts.airports where airport = {code}", code=root["origin"])[
            "timezone"
        ],
    )
    kinds = ["Scheduled", "Flown: the first delay", "Flown: inherited from it"]
    colour = alt.Color("Kind:N", scale=alt.Scale(domain=kinds, range=[GREY, BLUE, ORANGE]))
    base = chart().encode(alt.Y("Flight:N", title=None, sort=None))

    def at(time: str) -> alt.X:
        axis = alt.Axis(format="%H:%M", tickCount=6, labelOverlap=True, grid=True)
        return alt.X(f"{time}:T", title=f"On {root['origin']}'s clock", scale=alt.Scale(type="utc"), axis=axis)

    minutes = "datum['From the first delay (min)']"
    scheduled = (
        base.transform_calculate(Kind=repr(kinds[0]))
        .mark_bar(height=8, yOffset=-6)
        .encode(at("Due out"), colour, x2="Due in:T")
    )
    flown = (
        base.transform_calculate(
            Kind=f"isValid({minutes}) ? {kinds[2]!r} : {kinds[1]!r}", End="toDate(datum.Arrived || datum.Left)"
        )
        .mark_bar(height=10, yOffset=5)
        .encode(at("Left"), colour, x2="End:T", tooltip=["Flight:N", "From the first delay (min):Q"])
    )
    labels = (
        base.transform_filter(f"isValid({minutes})")
        .transform_calculate(Label=f"'+' + {minutes}")
        .mark_text(align="right", dx=-3, dy=6, fontSize=10, color=INK)
        .encode(at("Left"), text="Label:N")
    )
    caption = (
        f"{root['carrier'] or ''}{root['flight_number'] or ''} had {root['own_delay_min']:,} minutes of its own on "
        f"{root['flight_date']:%d %b %Y}. Of the flights above it reached the most. "
        "Each number is the minutes that a flight owes to it."
    )
    return Figure(
        f"One first delay, along aircraft {root['tail_number']}",
        caption,
        rows,
        scheduled + flown + labels,
        90 + 36 * len(rows.values),
        True,
    )
