"""The map of which airports pass delay to which, with their ranking and a verdict on trust."""

import altair as alt
import numpy as np

from knockon.report.outline import outline_near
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

_DIRECTIONS = {"Passes delay to": ORANGE, "Receives delay from": BLUE, "Both ways": "#7b3fa0"}
_LINKS = """
    select cause, effect, lag_min, round({minutes})::bigint as minutes, carried_delay_min,
        case
            when recurrence >= 0.8 and carried_delay_min > 0 then 'firm'
            when recurrence >= 0.5 and route_flights > 0 then 'likely'
            else 'weak'
        end as trust
    from results.causal_edges
    where run_id = {{run}}
    order by minutes desc nulls last, strength desc
"""
_AIRPORTS = """
    select airport, name, longitude, latitude, flights_a_day,
        (select round(coalesce(sum({minutes}), 0)) from results.causal_edges where run_id = {{run}} and cause = airport)::bigint
            as passed_on_min
    from results.network_airports left join marts.airports using (airport)
    where run_id = {{run}}
    order by flights_a_day desc, airport
"""
_SPREADERS = """
    select cause as "Airport", round(sum({minutes}))::bigint as "Delay that follows elsewhere (min)",
        count(*) as "Airports reached", arg_max(effect, ({minutes}, strength)) as "Most at",
        sum(carried_delay_min) as "Carried by aircraft (min)"
    from results.causal_edges
    where run_id = {{run}}
    group by all
    order by 2 desc nulls last, 3 desc, 1
    limit 10
"""


def map_section(warehouse: Warehouse) -> Section:
    """The network is of all carriers, so a carrier's page has none."""
    runs = [] if warehouse.scope.carrier else reversed(warehouse.runs("network"))
    return Section("Map", "Which airports pass delay to which?", [_panel(warehouse, run) for run in runs], "network")


def _panel(warehouse: Warehouse, run: Row) -> Panel:
    # A run from before links had minutes of their own is ranked by what aircraft carried.
    has_minutes = warehouse.has("results.causal_edges", "spread_delay_min")
    minutes = "coalesce(spread_delay_min, carried_delay_min)" if has_minutes else "carried_delay_min"
    links, airports, spreaders = (
        warehouse.rows(sql.format(minutes=minutes), run=run["run_id"]) for sql in (_LINKS, _AIRPORTS, _SPREADERS)
    )
    label = f"By {run['subject'].upper()}"
    if not links.values:
        return Panel(label, [], ["No airport was found to pass delay to another."], [run])
    ranking = Table(
        "Airports whose bad hours spread furthest",
        "The first figure is statistical, and includes what two airports suffer in turn. The last is on record.",
        spreaders,
        marked=warehouse.scope.airport,
    )
    findings = [
        f"Aircraft are one way for delay to travel; crews, passengers and airspace are others. By all of them, it spreads "
        f"most from {listed([row['Airport'] for row in spreaders.values[:3]])}.",
        _verdict(warehouse, run, links),
    ]
    return Panel(label, [_map(airports, links), ranking], findings, [run])


def _verdict(warehouse: Warehouse, run: Row, links: Rows) -> str:
    by_chance, count = warehouse.metrics(run).get((run["subject"], None, "placebo_edges")), len(links.values)
    weak = [link for link in links.values if link["trust"] == "weak"]
    weak_min, total_min = (sum(max(link["minutes"] or 0, 0) for link in part) for part in (weak, links.values))
    weak_share = weak_min / total_min if total_min else len(weak) / count
    if by_chance is None:
        return "Treat this map as a hint: the period is too short to check it against chance."
    is_sound = by_chance <= max(0.1 * count, 2) and weak_share < 0.5
    return (
        f"{'This map can be trusted' if is_sound else 'Do not act on this map'}: it has {count:,} links, "
        f"where shuffled days give {by_chance:,.0f}. Of the links, {len(weak):,} are weak, with {weak_share:.0%} of the minutes."
    )


def _map(airports: Rows, links: Rows) -> Figure:
    """The page's script fits the projection, keeps the dots apart, sets `chosen`, `linked` and `labelled`, and lists links."""
    placed = [row for row in airports.values if row["longitude"] is not None and row["latitude"] is not None]
    places = np.array([[row["longitude"], row["latitude"]] for row in placed] or [[0, 0]], dtype=float)

    def shape(name: str, **style: str | float | None) -> alt.Chart:
        return chart(name).mark_geoshape(clip=True, aria=False, **style)

    def pixels(**fields: str) -> dict[str, object]:
        return {channel: {"field": name, "type": "quantitative", "scale": None} for channel, name in fields.items()}

    lines = chart("links").encode(**pixels(x="x", y="y"), x2="x2", y2="y2")
    faint = 0.5 if len(links.values) < 200 else 0.14
    others = lines.mark_rule(
        color="#52606d", strokeWidth=0.9, aria=False, opacity=alt.expr(f"chosen ? {faint / 3} : {faint}")
    )
    out, back, both = map(repr, _DIRECTIONS)
    own = (
        lines.transform_filter("datum.cause === chosen || (datum.effect === chosen && !datum.is_mutual)")
        .transform_calculate(direction=f"datum.is_mutual ? {both} : datum.cause === chosen ? {out} : {back}")
        .mark_rule(opacity=0.9, aria=False)
        .encode(
            alt.Color(
                "direction:N", scale=alt.Scale(domain=list(_DIRECTIONS), range=list(_DIRECTIONS.values())), legend=None
            ),
            alt.StrokeWidth(
                "minutes:Q",
                scale=alt.Scale(type="sqrt", range=[1, 4], domain=[0, links.values[0]["minutes"] or 1]),
                legend=None,
            ),
            strokeDash=alt.condition("datum.trust === 'weak'", alt.value([2, 3]), alt.value([1, 0])),
        )
    )
    spots = chart().transform_filter("isValid(datum.x)").encode(**pixels(x="x", y="y"))
    dots = spots.mark_circle(stroke="white", strokeWidth=0.6, cursor="pointer", color="#3e4c59").encode(
        alt.Size("size:Q", scale=None),
        opacity=alt.condition("!chosen || indexof(linked, datum.airport) >= 0", alt.value(0.9), alt.value(0.35)),
        tooltip=["airport:N", "name:N", alt.Tooltip("passed_on_min:Q", title="Passed on (min)", format=",")],
    )
    labels = (
        spots.transform_filter("indexof(labelled, datum.airport) >= 0")
        .mark_text(dy=-12, fontWeight="bold", fontSize=11, color=INK, aria=False)
        .encode(text="airport:N")
    )
    layers = alt.layer(
        shape("land", fill="#ffffff", stroke=GREY, strokeWidth=0.5),
        shape("lakes", fill="#e8f0f7"),
        shape("borders", filled=False, stroke="#d5dbe1", strokeWidth=0.6),
        others,
        own,
        dots,
        labels,
    )
    drawn = (
        layers.add_params(alt.param("chosen", ""), alt.param("linked", []), alt.param("labelled", []))
        .project("azimuthalEqualArea", rotate=(-np.median(places, axis=0)).tolist())
        .properties(view=alt.ViewBackground(fill="#e8f0f7"))
    )
    caption = (
        "Choose an airport on the map or from the list. Dots grow with the minutes passed on. Close ones are moved apart, and "
        "far ones stand at the edge. A weak link, drawn dotted, is seldom found again or has no flight along it."
    )
    return Figure(
        "Where delay travels",
        caption,
        airports,
        drawn,
        580,
        True,
        {"links": links},
        outline_near(places),
        "map",
        _DIRECTIONS,
    )
