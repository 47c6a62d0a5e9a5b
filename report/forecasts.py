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
    local,
)

_NAMES = {
    "default": "Forecast",
    "lightgbm": "LightGBM",
    "hour_median": "Usual at that hour",
    "persistence": "Last value",
}
_MODEL = (
    "case model "
    + " ".join(f"when '{model}' then '{name}'" for model, name in _NAMES.items())
    + " else upper(replace(model, '_', '-')) end"
)
_RANGE = """round(lower_min)::integer || ' to ' || round(upper_min)::integer as "Likely range (min)\""""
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
_TAXI_ERRORS = f"""
    select {_MODEL} as model, mae_min, slices
    from results.taxi_scores
    where run_id = {{run}} and study = 'models' and runway is null
    order by mae_min
"""
_TAXI_COMING = f"""
    select {local("slot_start_utc")} as "From", stand_group as "Stand group", runway as "Runway",
        predicted_min as "Taxi-out (min)", {_RANGE}
    from results.taxi_predictions join marts.airports using (airport)
    where run_id = {{run}}
    order by slot_start_utc, try_cast(stand_group as integer), stand_group, runway
"""
_DELAYS_COMING = f"""
    select {local("slot_start_utc")} as "From", predicted_min as "Departure delay (min)", {_RANGE}
    from results.delay_forecasts join marts.airports using (airport)
    where run_id = {{run}} and measure = 'departure_delay' and model = 'default'
    order by slot_start_utc
"""
_DELAYS = f"""
    select {_LOCAL},
        {_COMPARED}
    from results.delay_forecasts join marts.airports using (airport)
    where run_id = {{run}} and measure = 'departure_delay' and (split = 'forecast' or horizon_min = 60)
    group by slot_start_utc, timezone
    qualify slot_start_utc > max(slot_start_utc) over () - interval 3 day
"""
_DELAY_ERRORS = f"""
    select {_MODEL} as model, split_part(slice, ' ', 2)::integer / 60 as hours_ahead, value as mae_min
    from results.metrics
    where run_id = {{run}} and name = 'mae_min' and slice like 'departure_delay %'
        and model in ('default', 'lightgbm', 'hour_median', 'persistence')
"""
_LOCAL_CLOCK = """
    select strftime(timezone(timezone, timezone('UTC', {instant}::timestamp)), '%Y-%m-%d %H:%M') as clock
    from marts.airports where airport = {airport}
"""
_SERIES = {"Actual": INK, "Forecast": ORANGE, "Usual at that hour": BLUE}
_MODELS = dict(zip(_NAMES.values(), (ORANGE, TEAL, BLUE, GREY), strict=True))


def next_hours_section(warehouse: Warehouse) -> Section:
    panels = []
    for run in warehouse.airport_runs("twin forecast"):
        rows, numbers = (warehouse.rows(sql, run=run["run_id"]) for sql in (_DELAYS, _DELAYS_COMING))
        drawn = _against_actual(rows, "Mean departure delay (min)")
        figure = Figure(
            "Mean departure delay", "Four half hours in five should fall within the band.", rows, drawn, 330
        )
        table = Table("The same in numbers", "In local time.", numbers, False)
        panels.append(
            Panel(f"Delay at {run['subject']}", [figure, table], [f"{run['subject']}. {_as_of(warehouse, run)}"], [run])
        )
    for run in warehouse.airport_runs("taxi forecast"):
        table = Table("Mean taxi-out", "In local time.", warehouse.rows(_TAXI_COMING, run=run["run_id"]))
        panels.append(
            Panel(f"Taxi-out at {run['subject']}", [table], [f"{run['subject']}. {_as_of(warehouse, run)}"], [run])
        )
    return Section("Next hours", "What will an airport's next hours look like?", panels, "twin --airport CODE")


def taxi_section(warehouse: Warehouse) -> Section:
    panels = [_taxi(warehouse, run) for run in warehouse.airport_runs("taxi")]
    return Section("Taxi-out", "The accuracy of taxi-out forecasts", panels, "taxi --airport CODE")


def twin_section(warehouse: Warehouse) -> Section:
    return Section(
        "Twin", "The accuracy of airport forecasts", [_twin(warehouse, run) for run in warehouse.airport_runs("twin")]
    )


def _as_of(warehouse: Warehouse, forecast: Row) -> str:
    as_of = json.loads(forecast["parameters"])["as_of"]
    local = warehouse.rows(_LOCAL_CLOCK, instant=as_of, airport=forecast["subject"]).values
    when = f"{local[0]['clock']} local time" if local else f"{as_of[:16]} UTC"
    return f"{'A replay as' if forecast['variant'] == 'replay' else 'As'} of {when}."


def _taxi(warehouse: Warehouse, run: Row) -> Panel:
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
    colour = alt.condition("datum.model === 'Forecast'", alt.value(ORANGE), alt.value(GREY))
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
            "The others are its parts, and simple baselines.",
            errors,
            scored,
        ),
    ]
    return Panel(run["subject"], parts, warehouse.headlines(run), [run])


def _twin(warehouse: Warehouse, run: Row) -> Panel:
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
        Figure("Error on all test days", "Beside three baselines.", errors, by_horizon),
    ]
    return Panel(run["subject"], parts, warehouse.headlines(run), [run])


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
    points = values.transform_filter("datum.series === 'Forecast'").mark_circle(size=45).encode(tooltip=tooltip)
    return drawn + (dots if "Actual" in series else points)
