"""The joint delay model: effects, dependence, calibration and scenarios."""

import re

import altair as alt

from knockon.report.parts import BLUE, GREY, ORANGE, Figure, Panel, Row, Section, Table, Warehouse, chart

_EFFECTS = """
    select replace(translate(regexp_replace(term, '_(min|pct|mm|mph|mi)$', ' (\\1)'), '_', ' '), '=', ': ')
            || '; ' || change as term,
        100 * departure_late_change as "Leaving late", 100 * arrival_late_change as "Arriving late"
    from latest.copula_effects
    where purpose = 'explain' and term <> 'route_unknown_share'
    order by greatest(abs(arrival_late_change), abs(departure_late_change)) desc
    limit 10
"""
_FITS = """
    select family || case when bool_or(is_selected) over (partition by family) then ' (chosen)' else '' end as family,
        dependence, is_selected, kendall_tau, kendall_tau_low, kendall_tau_high,
        held_out_log_likelihood_per_flight
            - max(held_out_log_likelihood_per_flight) filter (dependence = 'separate') over () as gain
    from latest.copula_fits
    where purpose = 'explain' and has_converged
    qualify copula_fits.family <> 'independent'
"""
_CALIBRATION = """
    select decile, flights, 100 * predicted_probability as predicted_pct, 100 * observed_share as observed_pct
    from latest.copula_calibration
    where outcome = 'arrival'
"""
_SCENARIOS = """
    select scenario, 100 * departure_late_probability as "Leaving late", 100 * arrival_late_probability as "Arriving late"
    from latest.copula_scenarios
    where selection = {selection} and arrival_late_probability is not null
"""
_ALIKE = """
    select scenario, alike_flights, 100 * cancelled_or_diverted_share as cancelled_or_diverted_pct
    from latest.copula_scenarios
    where selection = {selection}
"""
_RISKIEST = """
    select flight_date, concat(carrier, flight_number) as flight, origin, dest,
        100 * arrival_late_probability as arrival_late_pct, expected_arrival_delay_min
    from latest.flight_delay_predictions
    where split = 'forecast'
    order by arrival_late_probability desc
    limit 10
"""
_ENDS = ["Leaving late", "Arriving late"]


def copula_section(warehouse: Warehouse) -> Section:
    panels = [_fit(warehouse, run) for run in warehouse.runs("copula")]
    scenarios = [_scenarios(warehouse, run) for run in warehouse.runs("copula scenarios")]
    for run in warehouse.runs("copula predict"):
        table = Table(
            "Planned flights most likely to arrive late", "Late is 15 minutes or more.", warehouse.rows(_RISKIEST)
        )
        scenarios.append(Panel("Planned flights", [table], warehouse.headlines(run), [run]))
    return Section(
        "Flights",
        "What goes with a late flight",
        panels + scenarios,
        "copula",
        is_stacked=True,
    )


def _by_end(name: str, title: str) -> alt.Chart:
    return (
        chart()
        .transform_fold(_ENDS, ["end", "value"])
        .mark_bar()
        .encode(
            alt.X("value:Q", title=title),
            alt.Y(
                f"{name}:N",
                title=None,
                sort=None,
                axis=alt.Axis(labelExpr="split(datum.label, '; ')", labelBaseline="bottom"),
            ),
            alt.YOffset("end:N", sort=_ENDS),
            alt.Color("end:N", scale=alt.Scale(domain=_ENDS, range=[BLUE, ORANGE])),
            tooltip=[f"{name}:N", "end:N", alt.Tooltip("value:Q", format=".1f")],
        )
    )


def _fit(warehouse: Warehouse, run: Row) -> Panel:
    fits, effects = warehouse.rows(_FITS), warehouse.rows(_EFFECTS)
    has_weather = any(re.search("wind|thunder|precip|visib", row["term"]) for row in effects.values)
    strengths = alt.Scale(domain=["constant", "varying"], range=[GREY, BLUE])
    families = (
        chart()
        .mark_bar()
        .encode(
            alt.X("gain:Q", title="Gain in log-likelihood a flight"),
            alt.Y("family:N", title=None, sort=alt.EncodingSortField("gain", "max", "descending")),
            alt.YOffset("dependence:N"),
            alt.Color("dependence:N", scale=strengths, legend=alt.Legend(labelExpr="datum.label + ' strength'")),
            tooltip=[
                "family:N",
                "dependence:N",
                *(alt.Tooltip(f"{name}:Q", format=".3f") for name in ("gain", "kendall_tau")),
            ],
        )
    )
    x, y = (
        alt.X("predicted_pct:Q", title="Predicted to arrive late (%)"),
        alt.Y("observed_pct:Q", title="Arrived late (%)"),
    )
    calibration = chart().mark_line(color=GREY, strokeDash=[4, 3]).encode(
        x, alt.Y("predicted_pct:Q", title="Arrived late (%)")
    ) + chart().mark_circle(size=70, color=ORANGE, opacity=1).encode(
        x,
        y,
        tooltip=[
            "flights:Q",
            alt.Tooltip("predicted_pct:Q", format=".1f"),
            alt.Tooltip("observed_pct:Q", format=".1f"),
        ],
    )
    dependence = "On held-out days, over taking the two delays as independent."
    for best in (row for row in fits.values if row["is_selected"]):
        dependence += (
            f" The choice was made on the training days, so another can lead here. Its rank correlation runs from "
            f"{best['kendall_tau_low']:.2f} "
            f"to {best['kendall_tau_high']:.2f} over 90% of flights."
        )
    parts: list[Figure | Table] = [
        Figure(
            "What goes with being late",
            "Each number is raised by one standard deviation, or a level replaces the base one, while the rest stay."
            + " Bad weather shows its whole effect, with what passes through earlier delays." * has_weather,
            effects,
            _by_end("term", "Change in the chance (points)"),
            380,
            True,
        ),
        Figure("Dependence between the two delays", dependence, fits, families),
        Figure(
            "Predicted and observed",
            "Each dot is a tenth of the held-out flights. On the line, the chances are right.",
            warehouse.rows(_CALIBRATION),
            calibration,
        ),
    ]
    return Panel("The model", parts, warehouse.headlines(run), [run])


def _scenarios(warehouse: Warehouse, run: Row) -> Panel:
    rows, alike = (warehouse.rows(sql, selection=run["subject"]) for sql in (_SCENARIOS, _ALIKE))
    parts: list[Figure | Table] = [
        Figure(
            f"Weather scenarios for {run['subject']}",
            "Modelled, for the flights that still fly. A scenario with weather that the model has never seen is left out.",
            rows,
            _by_end("scenario", "Chance (%)"),
        ),
        Table(
            "Flights in such weather",
            "Loaded flights with weather at least as bad. Without any, a scenario is extrapolation.",
            alike,
            False,
        ),
    ]
    return Panel(run["subject"], parts, warehouse.headlines(run), [run])
