"""The delay network: its map, and the papers' plots of degree and traffic."""

import altair as alt
import numpy as np

from knockon.report.outline import outline_near
from knockon.report.parts import BLUE, GREY, INK, ORANGE, Figure, Panel, Row, Rows, Section, Table, Warehouse, chart

_LINKS = """
    select cause, effect, lag_min, carried_delay_min, recurrence,
        case when effect_per_10_min > 0 then effect_per_10_min end as effect_per_10_min,
        case
            when recurrence >= 0.8 and carried_delay_min > 0 then 'firm'
            when recurrence >= 0.5 and route_flights > 0 then 'likely'
            else 'weak'
        end as trust
    from latest.causal_edges
    where method = {method}
    order by carried_delay_min desc nulls last, strength desc
"""
_AIRPORTS = """
    select airport, name, longitude, latitude, in_degree, out_degree, flights_a_day, mean_delay_min
    from latest.network_airports join latest.runs using (run_id) left join marts.airports using (airport)
    where subject = {method}
    order by flights_a_day desc
"""
_DEGREES = """
    select direction, links, count(*) as airports
    from (unpivot latest.network_airports on in_degree as "Received", out_degree as "Passed on" into name direction value links)
    join latest.runs using (run_id)
    where subject = {method}
    group by all
"""
_CHAINS = """
    select chain, lag_min as total_lag_min, strength
    from latest.network_chains join latest.runs using (run_id)
    where subject = {method} and rank <= 2
    order by links, rank
"""
_DIRECTIONS = alt.Scale(domain=["Passed on", "Received"], range=[ORANGE, BLUE])


def network_section(warehouse: Warehouse) -> Section:
    panels = [_panel(warehouse, run) for run in reversed(warehouse.runs("network"))]
    return Section("Network", "Which airports pass delay to which, and how fast?", panels, "network")


def _panel(warehouse: Warehouse, run: Row) -> Panel:
    method = run["subject"]
    links, airports = (warehouse.rows(sql, method=method) for sql in (_LINKS, _AIRPORTS))
    if not airports.values:
        return Panel(method.upper(), [], warehouse.headlines(run), [run])
    tooltip = ["airport:N", "name:N", "in_degree:Q", "out_degree:Q", alt.Tooltip("flights_a_day:Q", format=",.0f")]
    dots = chart().mark_circle(size=55, opacity=0.6, color=BLUE).encode(tooltip=tooltip)
    whole = alt.Axis(tickMinStep=1, format="d")
    passed_on = alt.Y("out_degree:Q", title="Links that pass delay on", axis=whole)
    traffic = alt.X(
        "flights_a_day:Q", title="Departures a day (log scale)", scale=alt.Scale(type="log"), axis=alt.Axis(tickCount=4)
    )
    distribution = (
        chart()
        .mark_point(filled=True, size=50)
        .encode(
            alt.X("links:Q", title="Links", axis=whole),
            alt.Y(
                "airports:Q",
                title="Airports",
                scale=alt.Scale(type="symlog"),
                axis=alt.Axis(values=[0, 1, 3, 10, 30, 100, 300]),
            ),
            alt.Color("direction:N", scale=_DIRECTIONS),
            tooltip=["direction:N", "links:Q", "airports:Q"],
        )
    )
    plots: list[Figure | Table] = [
        Figure("Links and traffic", "Each dot is an airport.", airports, dots.encode(traffic, passed_on)),
        Figure(
            "Received and passed on",
            "An airport towards the top left spreads more than it takes in.",
            airports,
            dots.encode(alt.X("in_degree:Q", title="Links that bring delay in", axis=whole), passed_on),
        ),
        Figure(
            "Degree distribution",
            "How many airports have each number of links.",
            warehouse.rows(_DEGREES, method=method),
            distribution,
        ),
        Table(
            "Strongest chains",
            "Paths of two to four links, by the product of their strengths.",
            warehouse.rows(_CHAINS, method=method),
            False,
        ),
    ]
    parts = [_map(airports, links), *plots] if links.values else []
    return Panel(method.upper(), parts, warehouse.headlines(run), [run])


def _map(airports: Rows, links: Rows) -> Figure:
    """The page's script sets `chosen`, `linked`, `labelled` and `frame`, and lists the chosen airport's links."""
    placed = [row for row in airports.values if row["longitude"] is not None and row["latitude"] is not None]
    places = np.array([[row["longitude"], row["latitude"]] for row in placed] or [[0, 0]], dtype=float)
    outline, centre = outline_near(places), np.median(places, axis=0)

    def shape(name: str, **style: str | float | None) -> alt.Chart:
        return chart(name).mark_geoshape(clip=True, **style)

    lines = chart("links")
    for end in ("cause", "effect"):
        lookup = alt.LookupData(alt.NamedData("rows"), "airport", ["longitude", "latitude"])
        lines = lines.transform_lookup(end, from_=lookup, as_=[f"{end}_longitude", f"{end}_latitude"])
    lines = lines.transform_filter("isValid(datum.cause_latitude) && isValid(datum.effect_latitude)").encode(
        longitude="cause_longitude:Q",
        latitude="cause_latitude:Q",
        longitude2="effect_longitude:Q",
        latitude2="effect_latitude:Q",
    )
    faint = 0.5 if len(links.values) < 200 else 0.16
    others = lines.mark_rule(
        clip=True, color="#52606d", strokeWidth=0.9, opacity=alt.expr(f"chosen ? {faint / 3} : {faint}")
    )
    # Where a link runs both ways, the thinner line lies on the thicker one.
    own = [
        lines.transform_filter(f"datum.{end} === chosen")
        .transform_calculate(direction=repr(direction))
        .mark_rule(clip=True, opacity=0.9, strokeWidth=width)
        .encode(
            alt.Color("direction:N", scale=_DIRECTIONS, legend=alt.Legend(symbolSize=400, symbolStrokeWidth=3)),
            alt.StrokeDash(
                "trust:N",
                scale=alt.Scale(domain=["firm", "likely", "weak"], range=[[1, 0], [7, 3], [2, 3]]),
                legend=alt.Legend(symbolStrokeColor=INK, symbolSize=400),
            ),
        )
        for end, direction, width in (("cause", "Passed on", 2.6), ("effect", "Received", 1.2))
    ]
    spots = chart().transform_filter("isValid(datum.latitude)").encode(longitude="longitude:Q", latitude="latitude:Q")
    dots = spots.mark_circle(clip=True, stroke="white", strokeWidth=0.8, cursor="pointer", color=INK).encode(
        alt.Size("flights_a_day:Q", scale=alt.Scale(range=[14, alt.expr("width / 3")]), legend=None),
        opacity=alt.condition("!chosen || indexof(linked, datum.airport) >= 0", alt.value(0.9), alt.value(0.3)),
        tooltip=["airport:N", "name:N", alt.Tooltip("flights_a_day:Q", title="Departures a day", format=",.0f")],
    )
    labels = (
        spots.transform_filter("indexof(labelled, datum.airport) >= 0")
        .mark_text(clip=True, dy=-12, fontWeight="bold", fontSize=11, color=INK)
        .encode(text="airport:N")
    )
    layers = alt.layer(
        shape("land", fill="#ffffff", stroke=GREY, strokeWidth=0.5),
        shape("lakes", fill="#e8f0f7"),
        shape("borders", filled=False, stroke="#d5dbe1", strokeWidth=0.6),
        others,
        *own,
        dots,
        labels,
    )
    drawn = (
        layers.add_params(
            alt.param("chosen", ""),
            alt.param("linked", []),
            alt.param("labelled", []),
            alt.param("frame", {"type": "MultiPoint", "coordinates": [(centre - 1).tolist(), (centre + 1).tolist()]}),
        )
        .project("azimuthalEqualArea", rotate=(-centre).tolist(), fit=alt.expr("frame"))
        .properties(view=alt.ViewBackground(fill="#e8f0f7"))
    )
    caption = (
        "Choose an airport on the map or from the list. Dots grow with departures a day. A link is firm if it recurs in "
        "80% of resamples of the days and aircraft are seen to carry delay along it, likely at 50% on a flown route, and "
        "otherwise weak. Weather that moves from one airport to the next can pass for a link."
    )
    return Figure("Where delay travels", caption, airports, drawn, 580, True, {"links": links}, outline, "map")
