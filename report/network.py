"""The delay network's statistics: the papers' plots of degree and traffic."""

import altair as alt

from knockon.report.parts import BLUE, ORANGE, Figure, Panel, Row, Section, Table, Warehouse, chart, whole_numbers

_AIRPORTS = """
    select airport, name, in_degree, out_degree, flights_a_day, mean_delay_min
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
    return Section("Network", "The network's method and statistics", panels)


def _panel(warehouse: Warehouse, run: Row) -> Panel:
    method = run["subject"]
    airports = warehouse.rows(_AIRPORTS, method=method)
    if not any(row["out_degree"] for row in airports.values):
        return Panel(method.upper(), [], warehouse.headlines(run), [run])
    degrees = [alt.Tooltip("in_degree:Q", title="Links in"), alt.Tooltip("out_degree:Q", title="Links out")]
    tooltip = ["airport:N", "name:N", *degrees, alt.Tooltip("flights_a_day:Q", format=",.0f")]
    dots = chart().mark_circle(size=55, opacity=0.6, color=BLUE).encode(tooltip=tooltip)
    passed_on = alt.Y("out_degree:Q", axis=whole_numbers("Links that pass delay on"))
    traffic = alt.X(
        "flights_a_day:Q", title="Departures a day (log scale)", scale=alt.Scale(type="log"), axis=alt.Axis(tickCount=4)
    )
    distribution = (
        chart()
        .mark_point(filled=True, size=50)
        .encode(
            alt.X("links:Q", axis=whole_numbers("Links")),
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
            dots.encode(alt.X("in_degree:Q", axis=whole_numbers("Links that bring delay in")), passed_on),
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
    return Panel(method.upper(), plots, warehouse.headlines(run), [run])
