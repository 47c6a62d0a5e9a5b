"""Uses of the stored fits: scoring planned flights, and weather scenarios."""

import polars as pl

from knockon.ml.copula.congestion import earlier_delays
from knockon.ml.copula.reporting import FLIGHT_COLUMNS
from knockon.ml.copula.scoring import LATE, Scorer
from knockon.ml.results import JobResult, UnusableInput


def _at_both_ends(rain: float, thunder: float, wind: float, on_route: float = 0) -> dict[str, float]:
    weather = {"precipitation_mm": rain, "thunderstorm_pct": thunder, "wind_mph": wind}
    ends = {f"{end}_{measure}": value for end in ("origin", "dest") for measure, value in weather.items()}
    return ends | {"route_thunderstorm_pct": on_route}


PAPER_SCENARIOS = {
    "1 fair": _at_both_ends(0, 0, 10),
    "2 heavy rain": _at_both_ends(10, 0, 10),
    "3 rain and thunder": _at_both_ends(10, 25, 10),
    "4 rain, thunder and wind": _at_both_ends(10, 25, 30),
    "5 and a storm on the way": _at_both_ends(10, 25, 30, on_route=25),
}


def score_planned(scorer: Scorer, flights: pl.DataFrame, known_airports: set[str]) -> JobResult:
    """A flight whose conditions at departure are not known yet gets its mean chances over usual ones."""
    live, later = flights.filter("is_live"), flights.filter(~pl.col("is_live"))
    parts = [live.select(FLIGHT_COLUMNS).hstack(scorer.score(live))] if len(live) else []
    stand_ins = pl.DataFrame(scorer.stand_ins, strict=False)
    for batch in later.iter_slices(5000):
        usual = batch.drop(set(stand_ins.columns) - {"departure_period"}).join(stand_ins, "departure_period", "left")
        usual = usual.cast({name: flights.schema[name] for name in stand_ins.columns})
        parts.append(usual.select(FLIGHT_COLUMNS).hstack(scorer.score(usual)).group_by(FLIGHT_COLUMNS).mean())
    scores = pl.concat(parts).with_columns(split=pl.lit("forecast"))
    result = JobResult({"flight_delay_predictions": scores})
    late = scores[LATE[1]].to_numpy()
    result.summary.append(
        f"Scored {len(late):,} flights: {late.sum():,.0f} are expected to arrive late ({late.mean():.0%})."
    )
    if len(later):
        result.summary.append(
            f"{len(later):,} leave after the loaded data ends, so their chances assume the usual conditions for the time of day."
        )
    is_new_carrier = ~pl.col("carrier").is_in(scorer.encoder.seen.get("carrier", [])).fill_null(False)
    new_carriers = flights.filter(is_new_carrier).height if "carrier" in scorer.columns else 0
    new_airports = flights.filter(~pl.all_horizontal(pl.col("origin", "dest").is_in(known_airports))).height
    result.measure(
        "predict",
        "forecast",
        flights=len(scores),
        unseen_carrier_flights=new_carriers,
        unseen_airport_flights=new_airports,
    )
    if new_carriers:
        levels = scorer.encoder.levels["carrier"]
        like = "the small carriers" if "other" in levels else f"the largest, {levels[0]}"
        result.summary.append(
            f"{new_carriers:,} have a carrier that the model has not seen, and are scored like {like}."
        )
    if new_airports:
        result.summary.append(f"{new_airports:,} have an airport that it has not seen, and are scored by its region.")
    riskiest = scores.sort(LATE[1], "flight_id", descending=True).head(5).select(*FLIGHT_COLUMNS[1:], LATE[1])
    result.summary.append("Likeliest to arrive late:")
    result.summary += [
        f"  {day} {carrier or ''}{number or ''} {a}-{b}: {min(chance, 0.99):.0%}{' or more' * (chance > 0.99)}"
        for day, carrier, number, a, b, chance in riskiest.rows()
    ]
    return result


def try_scenarios(
    scorer: Scorer,
    flights: pl.DataFrame,
    scenarios: dict[str, dict[str, float]],
    record: pl.DataFrame,
    history: pl.DataFrame,
) -> JobResult:
    """`record` has the weather of all loaded flights and `is_lost`: whether each was cancelled or diverted.

    `history` is a sample of all flights, from which the weather's effect on earlier delays is taken.
    """
    if not any(name in scorer.columns for values in scenarios.values() for name in values):
        raise UnusableInput(
            "The stored model has no weather terms. Load weather for the flights, and run `knockon copula` again."
        )
    rows, unknown = [], {}
    for name, values in {"as observed": {}, **scenarios}.items():
        if name not in PAPER_SCENARIOS and (
            unused := sorted(set(values) - set(scorer.encoder.means).union(scorer.columns))
        ):
            raise UnusableInput(
                f"The scenario {name!r} sets {unused[0]}, but the model reads only: {', '.join(scorer.columns)}."
            )
        changes = {column: pl.lit(value, pl.Float32) for column, value in values.items()}
        if (
            "route_thunderstorm_pct" in changes and name in PAPER_SCENARIOS
        ):  # The paper puts it in the route's third cell.
            changes["route_thunderstorm_pct"] *= pl.col("route_cells") >= 3
        changes |= earlier_delays(history, values)
        alike = record.filter(_at_least_as_bad(values, record.columns)) if values else record
        scores = scorer.score(flights.with_columns(**changes)).select(*LATE, "^expected_.*$").mean().row(0, named=True)
        if missing := _not_modelled(values, scorer.columns):
            scores, unknown[name] = dict.fromkeys(scores), missing
        rows.append(
            {
                "scenario": name,
                "flights": len(flights),
                **scores,
                "alike_flights": len(alike),
                "cancelled_or_diverted_share": alike["is_lost"].mean(),
            }
        )
    result = JobResult({"copula_scenarios": pl.DataFrame(rows, infer_schema_length=None)})
    result.summary.append(
        f"{'Scenario':26}{'Leaves late':>12}{'Arrives late':>14}  Cancelled or diverted in weather at least as bad"
    )
    for row in rows:
        if missing := unknown.get(row["scenario"]):
            result.summary.append(f"{row['scenario']:26}  unknown: the model learned without {missing}")
            continue
        lost = "no such flight is loaded: this is extrapolation"
        if row["alike_flights"]:
            lost = f"{row['cancelled_or_diverted_share']:.1%} of {row['alike_flights']:,}"
        result.summary.append(f"{row['scenario']:26}{row[LATE[0]]:12.1%}{row[LATE[1]]:14.1%}  {lost}")
    result.summary.append(
        "The chances are for flights that fly, with the same traffic. The airports' earlier delays follow the weather."
    )
    return result


def _not_modelled(values: dict[str, float], columns: list[str]) -> str | None:
    """Weather that a scenario brings and the model has no term for, at either end. Its chances would be those without it."""

    def at_either_end(name: str) -> str:
        return name.removeprefix("origin_").removeprefix("dest_")

    modelled = set(map(at_either_end, columns))
    return next(
        (at_either_end(name) for name, value in values.items() if value and at_either_end(name) not in modelled), None
    )


def _at_least_as_bad(values: dict[str, float], columns: list[str]) -> pl.Expr:
    """Whether either end of a flight had weather at least as bad as the scenario gives that end."""
    ends = [
        [
            pl.col(name) <= value if name.endswith("visibility_mi") else pl.col(name) >= value
            for name, value in values.items()
            if name.startswith(end) and name in columns and (value or name.endswith("visibility_mi"))
        ]
        for end in ("origin_", "dest_")
    ]
    tests = [pl.all_horizontal(tests) for tests in ends if tests]
    return pl.any_horizontal(tests) if tests else pl.lit(True)
