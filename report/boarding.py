"""Simulated boarding."""

import altair as alt

from knockon.report.parts import BLUE, GREY, INK, ORANGE, Figure, Panel, Row, Section, Table, Warehouse, chart

_STRATEGIES = """
    select strategy, mean_s / 60 as mean_min, low_s / 60 as low_min, high_s / 60 as high_min
    from latest.boarding_strategies
    order by mean_s
"""
_ERRORS = """
    select seen_s, avg(mae_s) as "LSTM", avg(strategy_mean_mae_s) as "Mean of the strategy"
    from latest.boarding_errors
    where noise_share = 0
    group by seen_s
"""


def boarding_section(warehouse: Warehouse) -> Section:
    return Section(
        "Boarding",
        "Simulated boarding",
        [_panel(warehouse, run) for run in warehouse.runs("boarding")],
        "boarding",
    )


def _panel(warehouse: Warehouse, run: Row) -> Panel:
    strategies, unit, models = warehouse.rows(_STRATEGIES), "Boarding time (min)", ["LSTM", "Mean of the strategy"]
    base = chart().encode(alt.Y("strategy:N", title=None, sort=None))
    times = base.mark_bar(color=BLUE, opacity=0.75).encode(alt.X("mean_min:Q", title=unit)) + base.mark_rule(
        color=INK
    ).encode(alt.X("low_min:Q", title=unit), x2="high_min:Q")
    errors = (
        chart()
        .transform_fold(models, ["model", "mae_s"])
        .mark_line()
        .encode(
            alt.X("seen_s:Q", title="Boarding seen so far (s)"),
            alt.Y("mae_s:Q", title="Mean absolute error (s)"),
            alt.Color("model:N", scale=alt.Scale(domain=models, range=[ORANGE, GREY])),
        )
    )
    parts: list[Figure | Table] = [
        Figure("Boarding an A320", "Means, with lines from the 10th to the 90th percentile.", strategies, times),
        Figure("Forecasting its end", "On held-out boardings.", warehouse.rows(_ERRORS), errors),
    ]
    return Panel("", parts, warehouse.headlines(run), [run])
