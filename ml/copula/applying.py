"""Uses of the stored fits: scoring planned flights, and weather scenarios."""

import numpy as np
import polars as pl

from knockon.ml.copula.model import LEARNED
from knockon.ml.copula.reporting import FLIGHT_COLUMNS
from knockon.ml.copula.scoring import LATE, Scorer
from knockon.ml.copula.weather import WeatherModel, matched_difference
from knockon.ml.results import FLIGHT_NAME, JobResult, UnusableInput


def _at_both_ends(rain: float, thunder: float, wind: float, on_route: float = 0) -> dict[str, float]:
    """Where the paper has thunder at a quarter of a cell's stations, the airport's own station is one of them."""
    weather = {"precipitation_mm": rain, "thunderstorm_pct": thunder, "wind_mph": wind}
    ends = {f"{end}_{measure}": value for end in ("origin", "dest") for measure, value in weather.items()}
    return ends | {"route_thunderstorm_pct": on_route}


PAPER_SCENARIOS = {
    "1 fair": _at_both_ends(0, 0, 10),
    "2 heavy rain": _at_both_ends(10, 0, 10),
    "3 rain and thunder": _at_both_ends(10, 100, 10),
    "4 rain, thunder and wind": _at_both_ends(10, 100, 30),
    "5 and a storm on the way": _at_both_ends(10, 100, 30, on_route=25),
}
SCENARIOS = {
    "thunderstorm at origin": {"origin_thunderstorm_pct": 100.0},
    "thunderstorm at destination": {"dest_thunderstorm_pct": 100.0},
}


def score_planned(
    scorer: Scorer, flights: pl.DataFrame, at_least: np.ndarray, known_carriers: list[str], known_airports: list[str]
) -> JobResult:
    """The copula joins the forecast's chances of each delay or more, which are margins × thresholds × flights."""
    below = np.maximum.accumulate(np.pad(1 - at_least, ((0, 0), (0, 1), (0, 0)), constant_values=1), axis=1)
    encoded = scorer.encoded(flights.with_columns(**dict.fromkeys(LEARNED.values(), 0.0)))  # `below` takes their place.
    scores = flights.select(FLIGHT_COLUMNS).hstack(scorer.chances(encoded, below))
    scores = scores.with_columns(split=pl.lit("forecast"))
    result = JobResult({"flight_delay_predictions": scores})
    late = scores[LATE[1]].to_numpy()
    result.find("scored", flights=len(late), late=late.sum(), share=late.mean())
    new_carriers = flights.filter(~pl.col("carrier").is_in(known_carriers).fill_null(False)).height
    new_airports = flights.filter(~pl.all_horizontal(pl.col("origin", "dest").is_in(known_airports))).height
    result.measure(
        "predict",
        "forecast",
        flights=len(scores),
        unseen_carrier_flights=new_carriers,
        unseen_airport_flights=new_airports,
    )
    if new_carriers:
        result.find("new_carrier", flights=new_carriers)
    if new_airports:
        result.find("new_airport", flights=new_airports)
    riskiest = scores.sort(LATE[1], "flight_id", descending=True).head(5)
    result.find(
        "riskiest", riskiest.select("flight_date", "origin", "dest", pl.col(LATE[1]).clip(0, 0.99), flight=FLIGHT_NAME)
    )
    return result


def try_scenarios(
    scorer: Scorer,
    flights: pl.DataFrame,
    scenarios: dict[str, dict[str, float]],
    record: pl.DataFrame,
    history: pl.DataFrame,
) -> JobResult:
    """`record` is as `matched_difference` takes it. `history` is a sample of all flights, for what follows the weather."""
    if not any(name in scorer.columns for values in scenarios.values() for name in values):
        raise UnusableInput(
            "The stored model has no weather terms. Load weather for the flights, and run `knockon copula` again."
        )
    model, rows, unknown = WeatherModel(scorer, history), [], {}
    for name, values in {"as observed": {}, **scenarios}.items():
        if name not in PAPER_SCENARIOS | SCENARIOS and (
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
        alike = record.filter(_at_least_as_bad(values, record.columns)) if values else record
        scores: dict[str, float | None] = {**model.chances(flights, changes)}
        ends = [end for end in ("origin", "dest") if any(column.startswith(end) for column in values)]
        is_rare = ends and len(alike) < len(record) / 4  # Fair weather is what the others are compared with.
        matched = matched_difference(record, _at_least_as_bad(values, record.columns), ends) if is_rare else {}
        if missing := _not_modelled(values, scorer.columns):
            scores, unknown[name] = dict.fromkeys(scores), missing
        rows.append(
            {
                "scenario": name,
                "flights": len(flights),
                **scores,
                "alike_flights": len(alike),
                "cancelled_or_diverted_share": alike["is_lost"].mean(),
                **dict.fromkeys(("matched_arrival_late_change", "matched_cancelled_change")) | matched,
            }
        )
    table = pl.DataFrame(rows, infer_schema_length=None).cast({pl.Null: pl.Float64})
    table = table.with_columns(arrival_late_change=pl.col(LATE[1]) - pl.col(LATE[1]).first())
    result = JobResult({"copula_scenarios": table})
    result.find(
        "scenarios",
        table.select(
            "scenario",
            *LATE[:2],
            "alike_flights",
            "cancelled_or_diverted_share",
            (pl.col("^.*_change$") * 100).name.replace("_change", "_points"),
        ),
    )
    for name, missing in unknown.items():
        result.find("not_modelled", scenario=name, term=missing)
    if unseen := table.filter(pl.col(LATE[1]).is_not_null(), alike_flights=0)["scenario"].to_list():
        result.find("extrapolated", scenarios=unseen)
    ranked = table.select("scenario", LATE[1]).drop_nulls().sort(LATE[1])
    (calm, least), (worst, most) = ranked.row(0), ranked.row(-1)
    result.find("range", calmest=calm, least=least, worst=worst, most=most)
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
