"""What to change: a carrier's retimed schedule, and an airport's moves."""

import altair as alt

from knockon.report.parts import (
    GREY,
    ORANGE,
    Figure,
    Panel,
    Row,
    Section,
    Table,
    Warehouse,
    chart,
    local,
    whole_numbers,
)
from knockon.report.punctuality import has_flights
from knockon.report.roots import tightest_turns

_PLANS = ["Retimed", "The budget spread evenly"]
_REPLAYED = """
    from results.retiming_gains
    where run_id = {run}
    qualify replayed_on = max(replayed_on) over ()
"""
_GAINS = f"""
    select budget_min as "Extra ground time a flight (min)", added_ground_min as "Of that, used (min)",
        100 * inherited_cut as "Inherited delay cut (%)",
        100 * even_padding_cut as "Cut by even padding (%)", round(saved_min)::bigint as "Saved (min)",
        on_time_points as "On-time gain (points)", shifted_flights as "Flights shifted"{_REPLAYED}    order by budget_min
"""
_SLOTS = f"""
    select {local("slot_start_utc", "%H:%M")} as local_time,
        departures_before, departures_after, arrivals_before, arrivals_after, delay_before_min, delay_after_min
    from results.schedule_slots join marts.airports using (airport)
    where run_id = {{run}}
    order by slot_start_utc
"""
_NOT_MODELLED = "Crews, connections and gates are not modelled."


def change_section(warehouse: Warehouse) -> Section:
    scope = warehouse.scope
    shifted = (
        f"select count(*) as flights from results.retimed_flights where run_id = {{run}}{scope.holds('origin', 'dest')}"
    )
    counted = [
        (warehouse.one(shifted, run=run["run_id"])["flights"], run) for run in warehouse.runs("retime", scope.carrier)
    ]
    counted.sort(key=lambda pair: -pair[0])
    panels = [_retiming(warehouse, run) for flights, run in counted if flights or not scope.airport]
    panels += [_moves(warehouse, run) for run in warehouse.airport_runs("optimize")]
    return Section(
        "What to change", "What should change in the schedule?", panels, "retime --carrier CODE --from DATE --to DATE"
    )


def first_advice(warehouse: Warehouse) -> list[str]:
    """For a page without a plan."""
    return [
        f"Start with the turn of {turn['Flight']} at {turn['At']}, which inherited {turn['Inherited (min)']:,} minutes. "
        "To find where buffers would pay across a schedule, run knockon retime."
        for turn in (tightest_turns(warehouse).values[:1] if has_flights(warehouse) else ())
    ]


def _retiming(warehouse: Warehouse, run: Row) -> Panel:
    scope, own = warehouse.scope, {"run": run["run_id"]}
    gains = warehouse.rows(_GAINS, **own)
    shifts = warehouse.rows(
        f"""
        select concat(carrier, flight_number) as "Flight", origin || '–' || dest as "Route",
            strftime(scheduled_departure_local, '%H:%M') as "Leaves", strftime(new_departure_local, '%H:%M') as "New time",
            shift_min as "Shift (min)", count(*) as "Days"
        from results.retimed_flights
        where run_id = {{run}}{scope.holds("origin", "dest")}
        group by 1, 2, 3, 4, shift_min
        order by "Days" * abs("Shift (min)") desc, 1, 2, 3
        """,
        **own,
    )
    turns = warehouse.rows(
        f"""
        select airport as "At", inbound_flight || ' from ' || inbound_origin as "In", flight || ' to ' || dest as "Out",
            round(scheduled_ground_min)::integer as "Has (min)", round(needed_ground_min)::integer as "Needs (min)",
            round(saved_min)::integer as "Saved (min)"
        from results.turn_gains
        where run_id = {{run}}{scope.holds("airport")}
        order by saved_min desc, 1, 2, 3
        limit 10
        """,
        **own,
    )
    base = (
        chart()
        .transform_calculate(
            **{_PLANS[0]: "datum['Inherited delay cut (%)']", _PLANS[1]: "datum['Cut by even padding (%)']"}
        )
        .transform_fold(_PLANS, ["Plan", "Cut"])
        .encode(
            alt.X("Extra ground time a flight (min):O", axis=alt.Axis(labelAngle=0)),
            alt.Y("Cut:Q", title="Inherited delay cut (%)"),
            alt.XOffset("Plan:N", sort=_PLANS),
        )
    )
    bars = base.mark_bar().encode(alt.Color("Plan:N", scale=alt.Scale(domain=_PLANS, range=[ORANGE, GREY])))
    labels = base.mark_text(dy=-7).encode(alt.Text("Cut:Q", format=".0f"))
    chosen = warehouse.one(f"from (select *{_REPLAYED}) where is_chosen", **own)
    how = "the period's own delays" if chosen.get("replayed_on") == "own days" else "delays drawn from earlier days"
    parts: list[Figure | Table] = [
        Figure(
            "The gain for each budget",
            f"Replayed on {how}, not observed. Even padding is a yardstick that ignores pins and limits. {_NOT_MODELLED}",
            gains,
            bars + labels,
            260,
            True,
        ),
        Table("The budgets in full", "For the carrier's whole network.", gains),
        Table("The shifts", "Departures in local time. Each flight keeps its block time.", shifts),
        Table(
            "Turns where five more minutes buy most", "Over the period, on all of the aircraft's later flights.", turns
        ),
    ]
    brief = warehouse.headlines(run)
    if chosen.get("shifted_flights") and chosen["inherited_cut"] is not None:
        added = round(chosen["added_ground_min"], 1)
        extra = f"{added:g} min more ground time a flight" if added > 0 else "no more ground time"
        brief = [
            f"Shift {chosen['shifted_flights']:,} of {run['subject']}'s flights by up to 15 minutes, with {extra}. In a replay, "
            f"that cuts inherited delay by {chosen['inherited_cut']:.0%}, and moves on-time arrivals by "
            f"{chosen['on_time_points']:+z.1f} points."
        ]
    return Panel(f"Retiming {run['subject']}", parts, brief, [run], brief=brief)


def _moves(warehouse: Warehouse, run: Row) -> Panel:
    slots = warehouse.rows(_SLOTS, run=run["run_id"])
    moves = warehouse.rows(
        f"""
        select concat(carrier, flight_number) as "Flight", origin || '–' || dest as "Route", direction as "Movement",
            {local("scheduled_utc")} as "Due", {local("scheduled_utc + to_minutes(shift_min)")} as "New time"
        from results.schedule_moves join marts.airports on airport = {{subject}}
        where run_id = {{run}}{warehouse.scope.holds()}
        order by scheduled_utc, 1
        """,
        run=run["run_id"],
        subject=run["subject"],
    )
    parts: list[Figure | Table] = [
        Table("The moves", f"In local time. {_NOT_MODELLED}", moves),
        Figure("Departures", "Scheduled in each half hour.", slots, _before_and_after("departures_{}", "Flights")),
        Figure("Arrivals", "Scheduled in each half hour.", slots, _before_and_after("arrivals_{}", "Flights")),
        Figure(
            "Modelled delay",
            "All flights' excess taxi-out and arrival delay.",
            slots,
            _before_and_after("delay_{}_min", "Total delay (min)"),
            is_wide=True,
        ),
    ]
    findings, figures = warehouse.headlines(run), warehouse.metrics(run)
    brief = findings[:1] if moves.values else []
    if brief and (share := figures.get(("queue", "proposed", "net_gain_share")) or 0) > 0:
        brief = [
            f"Move {figures['twin', 'proposed', 'moves']:,.0f} flights at {run['subject']} half an hour later. In a model of its "
            f"runway queue, that gains {figures['queue', 'proposed', 'net_gain_min']:,.0f} minutes after what the moves cost, "
            f"or {share:.1%} of those six hours' delay."
        ]
    return Panel(f"Moves at {run['subject']}", parts if moves.values else [], findings, [run], brief=brief)


def _before_and_after(column: str, unit: str) -> alt.Chart:
    order = ["Before", "After"]
    return (
        chart()
        .transform_calculate(**{name: f"datum.{column.format(name.lower())}" for name in order})
        .transform_fold(order, ["plan", "value"])
        .mark_bar()
        .encode(
            alt.X("local_time:O", title="Local time", sort=None, axis=alt.Axis(labelAngle=0, labelOverlap=True)),
            alt.Y("value:Q", axis=whole_numbers(unit)),
            alt.XOffset("plan:N", sort=order),
            alt.Color("plan:N", scale=alt.Scale(domain=order, range=[GREY, ORANGE])),
            tooltip=["local_time:O", "plan:N", alt.Tooltip("value:Q", title=unit, format=",.0f")],
        )
    )
