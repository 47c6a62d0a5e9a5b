"""Taxi-out and delay forecasts, against what happened and beside their baselines."""

import json

import altair as alt

from knockon.report.parts import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    TEAL,
    Figure,
    Panel,
    Row,
    Rows,
    Section,
    Table,
    Warehouse,
    chart,
)

_LOCAL = "timezone(timezone, timezone('UTC', slot_start_utc)) as local_time"
_COMPARED = """max(actual_min) as "Actual",
        max(predicted_min) filter (model = 'default') as "Forecast",
        max(predicted_min) filter (model = 'hour_median') as "Usual at that hour",
        max(lower_min) as lower_min, max(upper_min) as upper_min"""
_TAXI_TEST = f"""
    with tested as (
        select * from results.taxi_predictions where run_id = {{run}}
        qualify slot_start_utc > max(slot_start_utc) over () - interval 3 day
    ),
    busiest as (
        select stand_group, runway from tested group by all order by count(*) desc, stand_group, runway limit 1
    )
    select {_LOCAL}, stand_group, runway,
        {_COMPARED}
    from tested join busiest using (stand_group, runway) join marts.airports using (airport)
    group by all
"""
_TAXI_ERRORS = """
    select model, mae_min, slices
    from results.taxi_scores
    where run_id = {run} and study = 'models' and runway is null
    order by mae_min
"""
_TAXI_COMING = f"""
    select {_LOCAL}, stand_group, runway, predicted_min, lower_min, upper_min
    from results.taxi_predictions join marts.airports using (airport)
    where run_id = {{run}}
    order by all
"""
_DELAYS = f"""
    select {_LOCAL},
        {_COMPARED}
    from results.delay_forecasts join marts.airports using (airport)
    where run_id = {{run}} and measure = 'departure_delay' and (split = 'forecast' or horizon_min = 60)
    group by slot_start_utc, timezone
    qualify slot_start_utc > max(slot_start_utc) over () - interval 3 day
"""
_DELAY_ERRORS = """
    select model, split_part(slice, ' ', 2)::integer / 60 as hours_ahead, value as mae_min
    from results.metrics
    where run_id = {run} and name = 'mae_min' and slice like 'departure_delay %'
        and model in ('default', 'lightgbm', 'hour_median', 'persistence')
"""
_LOCAL_CLOCK = """
    select strftime(timezone(timezone, timezone('UTC', {instant}::timestamp)), '%Y-%m-%d %H:%M') as clock
    from marts.airports where airport = {airport}
"""
_SERIES = {"Actual": INK, "Forecast": ORANGE, "Usual at that hour": BLUE}
_MODELS = {"default": ORANGE, "lightgbm": TEAL, "hour_median": BLUE, "persistence": GREY}


def taxi_section(warehouse: Warehouse) -> Section:
    panels = [_taxi(warehouse, run, _forecast_of(warehouse, run)) for run in warehouse.runs("taxi")]
    return Section("Taxi-out", "How long will taxi-out take?", panels, "taxi --airport CODE")


def twin_section(warehouse: Warehouse) -> Section:
    panels = [_twin(warehouse, run, _forecast_of(warehouse, run)) for run in warehouse.runs("twin")]
    return Section("Next hours", "What will an airport's next hours look like?", panels, "twin --airport CODE")


def _forecast_of(warehouse: Warehouse, run: Row) -> list[Row]:
    return [found for found in warehouse.runs(f"{run['job']} forecast") if found["subject"] == run["subject"]]


def _as_of(warehouse: Warehouse, forecast: Row) -> str:
    as_of = json.loads(forecast["parameters"])["as_of"]
    local = warehouse.rows(_LOCAL_CLOCK, instant=as_of, airport=forecast["subject"]).values
    when = f"{local[0]['clock']} local time" if local else f"{as_of[:16]} UTC"
    return f"{'A replay as' if forecast['variant'] == 'replay' else 'As'} of {when}."


def _taxi(warehouse: Warehouse, run: Row, forecasts: list[Row]) -> Panel:
    test, errors = (warehouse.rows(sql, run=run["run_id"]) for sql in (_TAXI_TEST, _TAXI_ERRORS))
    pair = next(
        (
            f" Stand group {row['stand_group']} to runway {row['runway']}."
            for row in test.values
            if row["runway"] != "all"
        ),
        "",
    )
    bars = chart().encode(
        alt.X("mae_min:Q", title="Mean absolute error (min)"),
        alt.Y("model:N", title=None, sort=None),
    )
    colour = alt.condition("datum.model === 'default'", alt.value(ORANGE), alt.value(GREY))
    scored = bars.mark_bar().encode(color=colour) + bars.mark_text(align="left", dx=4).encode(
        alt.Text("mae_min:Q", format=".2f")
    )
    parts: list[Figure | Table] = [
        Figure(
            "The last three test days",
            f"Each slice's forecast was made at its start. The band is its 80% interval.{pair}",
            test,
            _against_actual(test, "Mean taxi-out (min)"),
            280,
            True,
        ),
        Figure(
            "Error on all test days",
            "The default is the forecast shown. Persistence repeats the last slice.",
            errors,
            scored,
        ),
    ]
    for forecast in forecasts:
        coming = warehouse.rows(_TAXI_COMING, run=forecast["run_id"])
        parts.append(Table("The coming slices", f"{_as_of(warehouse, forecast)} With 80% intervals.", coming, False))
    return Panel(run["subject"], parts, warehouse.headlines(run), [run, *forecasts])


def _twin(warehouse: Warehouse, run: Row, forecasts: list[Row]) -> Panel:
    test, errors = (warehouse.rows(sql, run=run["run_id"]) for sql in (_DELAYS, _DELAY_ERRORS))
    unit, metrics = "Mean departure delay (min)", warehouse.metrics(run)
    by_horizon = (
        chart()
        .mark_line(point=True)
        .encode(
            alt.X("hours_ahead:Q", title="Hours ahead"),
            alt.Y("mae_min:Q", title="Mean absolute error (min)"),
            alt.Color(
                "model:N",
                scale=alt.Scale(domain=list(_MODELS), range=list(_MODELS.values())),
                legend=alt.Legend(columns=2),
            ),
            tooltip=["model:N", "hours_ahead:Q", alt.Tooltip("mae_min:Q", format=".2f")],
        )
    )
    coverage = metrics["default", "departure_delay 60 min", "coverage"]
    parts: list[Figure | Table] = [
        Figure(
            "The last three test days",
            f"Forecasts for an hour ahead. The band is their 80% interval, which held {coverage:.0%} of all test slots.",
            test,
            _against_actual(test, unit),
            280,
            True,
        ),
        Figure(
            "Error on all test days", "The default is the forecast shown. The others are baselines.", errors, by_horizon
        ),
    ]
    for forecast in forecasts:
        coming = warehouse.rows(_DELAYS, run=forecast["run_id"])
        parts.append(
            Figure(
                "The coming slots",
                f"{_as_of(warehouse, forecast)} The band is the 80% interval.",
                coming,
                _against_actual(coming, unit),
            )
        )
    return Panel(run["subject"], parts, warehouse.headlines(run), [run, *forecasts])


def _against_actual(rows: Rows, unit: str) -> alt.LayerChart:
    series = {name: colour for name, colour in _SERIES.items() if any(row.get(name) is not None for row in rows.values)}
    colour = alt.Color("series:N", scale=alt.Scale(domain=list(series), range=list(series.values())))
    clock = alt.Axis(
        labelExpr="utcFormat(datum.value, utchours(datum.value) + utcminutes(datum.value) ? '%H:%M' : '%b %d')",
        tickCount=7,
    )
    # Lines break over the hours without flights.
    base = (
        chart()
        .transform_window(previous="lag(local_time)", sort=[alt.SortField("local_time")])
        .transform_calculate(is_gap="toDate(datum.local_time) - toDate(datum.previous) > 2 * 3600000 ? 1 : 0")
        .transform_window(stretch="sum(is_gap)", sort=[alt.SortField("local_time")])
        .encode(alt.X("local_time:T", title="Local time", scale=alt.Scale(type="utc"), axis=clock), detail="stretch:N")
    )
    values = base.transform_fold(list(series), ["series", "minutes"]).encode(alt.Y("minutes:Q", title=unit), colour)
    tooltip = [
        alt.Tooltip("local_time:T", timeUnit="utcmonthdatehoursminutes", title="Local time"),
        "series:N",
        alt.Tooltip("minutes:Q", format=".1f"),
    ]
    band = base.mark_area(color=ORANGE, opacity=0.18).encode(alt.Y("lower_min:Q", title=unit), y2="upper_min:Q")
    drawn = band + values.transform_filter("datum.series !== 'Actual'").mark_line(strokeWidth=1.6)
    dots = (
        values.transform_filter("datum.series === 'Actual'").mark_circle(size=20, opacity=0.9).encode(tooltip=tooltip)
    )
    return drawn + dots if "Actual" in series else drawn
