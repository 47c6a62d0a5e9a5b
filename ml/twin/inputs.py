"""From an airport's slots to samples: one for each time of issue, with twelve slots ahead and three measures."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from knockon.ml.forecasting.samples import Samples, Timeline, clock_inputs, windows

MEASURES = ("departure_delay", "arrival_delay", "excess_taxi_out")
HORIZONS = 12
_STEPS = HORIZONS + 1  # For a forecast that is asked for once its first slot has begun.
WEATHER = ("wind_mph", "visibility_mi", "atmap_score")
_LOOKBACK = 8
_TARGETS = ["departure_delay_min", "arrival_delay_min", "taxi_out_min"]
_SCHEDULE = ["scheduled_departures", "scheduled_arrivals"]
# ASPM bins by scheduled time, and an hour's delay is not known until its late flights have left.
_ASPM_SETTLING_SLOTS = 2

# Inputs by group.
_PAST = {
    "recent departure delay": ["gate_out_delay_min", "overdue_departures", "gate_outs"],
    "recent arrival delay": ["gate_in_delay_min", "overdue_arrivals", "gate_ins"],
    "recent taxi-out": ["take_off_taxi_min"],
    "the last day": ["day_departure_delay_min", "day_arrival_delay_min"],
    "weather": [*WEATHER, "precipitation_mm"],
    "upstream delay": ["upstream_delay_min", "upstream_overdue"],
}
_CLOCK = clock_inputs(pl.col("slot_start_local")) | {"is_half_past": pl.col("slot_start_local").dt.minute() >= 30}
_AHEAD = {
    "time of day": [*_CLOCK, "usual_departures", "usual_arrivals", "usual_now"],
    "the last fortnight": [f"fortnight_{name}" for name in _TARGETS],
    "horizon": ["horizon"],
    "weather": [f"expected_{name}" for name in (*WEATHER, "worst_atmap_score")],
    "late aircraft": [
        "inherited_delay_min",
        "expected_arrival_delay_min",
        "inherited_before",
        "expected_arrival_before",
    ],
}
PAST_COLUMNS, AHEAD_COLUMNS = ([name for names in groups.values() for name in names] for groups in (_PAST, _AHEAD))
GROUPS = [name for name in dict.fromkeys([*_PAST, *_AHEAD, "demand"]) if name not in ("horizon", "time of day")]


@dataclass(frozen=True)
class Records:
    """An airport's rows of marts.twin_features, late_aircraft and taf_slots, and the upstream airports' delay by slot."""

    slots: pl.DataFrame
    late_aircraft: pl.DataFrame
    forecasts: pl.DataFrame
    upstream: pl.DataFrame


@dataclass(frozen=True)
class Inputs:
    """What building samples needs to know from the training days."""

    slot_min: int
    unimpeded_min: float
    upstream: dict[str, float]  # Each upstream airport's strength.
    medians: list[list[float]]  # Local hours × measures.
    usual_demand: list[list[float]]  # Local half hours × departures and arrivals.
    most_demand: list[float]

    def samples(self, records: Records, timeline: Timeline, issue: np.ndarray | None = None) -> Samples:
        rows = self._prepared(records)
        issue = np.arange(1, timeline.steps) if issue is None else issue
        ahead = range(_STEPS)

        def window(columns: list[str], offsets: range) -> np.ndarray:
            return windows(timeline.grid(rows, columns), issue, np.zeros_like(issue), offsets)

        usual_columns = [f"usual_{measure}" for measure in MEASURES]
        last = window(
            ["gate_out_delay_min", "gate_in_delay_min", "excess_take_off_min", *WEATHER, "usual_departure_delay"],
            range(-1, 0),
        )
        forecast = _by_issue(records.forecasts, [*WEATHER, "worst_atmap_score"], timeline, issue, _STEPS)
        # A forecast sees the TAF issued before it, or else the last observation.
        weather = np.where(np.isnan(forecast), last[..., [3, 4, 5, 5]], forecast)
        late = _by_issue(
            records.late_aircraft,
            ["inherited_delay_min", "expected_arrival_delay_min"],
            timeline,
            issue,
            _STEPS,
            exact=True,
        )
        parts = [
            window([*_CLOCK, "usual_departures", "usual_arrivals"], ahead),
            last[..., 6:].repeat(_STEPS, axis=1),
            window(_AHEAD["the last fortnight"], ahead),
            np.broadcast_to(np.sqrt(np.arange(_STEPS))[:, None], (len(issue), _STEPS, 1)),
            weather,
            np.sqrt(late),
            np.sqrt(np.concatenate([late[:, :1], late[:, :-1]], axis=1)),
        ]
        surplus = np.nan_to_num(window(["surplus_departures", "surplus_arrivals"], range(-1, _STEPS)))
        usual = window(usual_columns, ahead)
        return Samples(
            issue,
            np.zeros_like(issue),
            np.sqrt(np.maximum(window(PAST_COLUMNS, range(-_LOOKBACK, 0)), 0)),
            np.concatenate(parts, axis=2, dtype=np.float32),
            np.concatenate([surplus[:, 1:], surplus[:, :-1]], axis=2),
            np.where(np.isnan(usual), np.median(self.medians, axis=0), usual).astype(np.float32),
            last[:, 0, :3],
            window([f"{measure}_min" for measure in MEASURES], ahead),
        )

    def _prepared(self, records: Records) -> pl.DataFrame:
        rows = records.slots.sort("slot_start_utc")
        if self.slot_min == 60:
            settled = {"gate_out_delay_min": 0, "gate_in_delay_min": 1, "take_off_taxi_min": 2}
            earlier = rows.select(
                pl.col("slot_start_utc") + pl.duration(hours=_ASPM_SETTLING_SLOTS),
                **{name: _TARGETS[i] for name, i in settled.items()},
            )
            rows = rows.drop(settled).join(earlier, "slot_start_utc", "left", maintain_order="left")
        strength = pl.col("airport").replace_strict(self.upstream, default=0, return_dtype=pl.Float64)
        upstream = records.upstream.group_by("slot_start_utc").agg(
            upstream_delay_min=(strength * pl.col("gate_out_delay_min").fill_null(0).clip(0, 120)).sum(),
            upstream_overdue=(strength * pl.col("overdue_departures")).sum(),
        )
        rows = rows.join(upstream, "slot_start_utc", "left", maintain_order="left")
        medians, demand = (
            np.array(self.medians)[rows["slot_start_local"].dt.hour()],
            np.array(self.usual_demand)[rows.select(_half_hour()).to_series()],
        )
        return rows.with_columns(
            **_CLOCK,
            **{f"usual_{measure}": medians[:, index] for index, measure in enumerate(MEASURES)},
            usual_departures=demand[:, 0],
            usual_arrivals=demand[:, 1],
            excess_taxi_out_min=_excess("taxi_out_min", self.unimpeded_min),
            excess_take_off_min=_excess("take_off_taxi_min", self.unimpeded_min),
        ).with_columns(
            surplus_departures=pl.col("scheduled_departures") - pl.col("usual_departures"),
            surplus_arrivals=pl.col("scheduled_arrivals") - pl.col("usual_arrivals"),
        )


def learn_inputs(training: pl.DataFrame, unimpeded_min: float | None, upstream: dict[str, float]) -> Inputs:
    """Without single flights to give an unimpeded time, the 10th percentile of the slots' means stands in."""
    unimpeded_min = unimpeded_min or training["taxi_out_min"].quantile(0.1) or 0.0
    measures = [pl.col(_TARGETS[0]), pl.col(_TARGETS[1]), _excess("taxi_out_min", unimpeded_min)]

    def by(key: pl.Expr, size: int, figures: list[pl.Expr]) -> list[list[float]]:
        table = (
            pl.DataFrame({"key": range(size)})
            .join(training.group_by(key=key.cast(pl.Int64)).agg(figures), "key", "left")
            .sort("key")
        )
        return table.drop("key").select(pl.all().fill_null(pl.all().median()).fill_null(0)).to_numpy().tolist()

    medians = by(pl.col("slot_start_local").dt.hour(), 24, [measure.median() for measure in measures])
    demand = by(_half_hour(), 48, [pl.col(_SCHEDULE).mean()])
    return Inputs(
        training["slot_min"][0],
        float(unimpeded_min),
        upstream,
        medians,
        demand,
        list(training.select(_SCHEDULE).max().row(0)),
    )


def borrowing(samples: Samples, donors: Samples, group: str) -> Samples:
    """The samples with one group of inputs taken from others."""
    if group == "demand":
        return replace(samples, demand=donors.demand)
    past, ahead = np.isin(PAST_COLUMNS, _PAST.get(group, [])), np.isin(AHEAD_COLUMNS, _AHEAD.get(group, []))
    return replace(
        samples, past=np.where(past, donors.past, samples.past), ahead=np.where(ahead, donors.ahead, samples.ahead)
    )


def with_demand_times(samples: Samples, departures: float, arrivals: float) -> Samples:
    """The coming slots' schedule multiplied. The slot that is over stays as it was."""
    usual = samples.ahead[..., [AHEAD_COLUMNS.index("usual_departures"), AHEAD_COLUMNS.index("usual_arrivals")]]
    added = np.nan_to_num(samples.demand[..., :2] + usual) * (np.array([departures, arrivals]) - 1)
    before = np.concatenate([0 * added[:, :1], added[:, :-1]], axis=1)
    return replace(samples, demand=(samples.demand + np.concatenate([added, before], axis=2)).astype(np.float32))


def _half_hour() -> pl.Expr:
    return pl.col("slot_start_local").dt.hour() * 2 + pl.col("slot_start_local").dt.minute() // 30


def _excess(column: str, unimpeded_min: float) -> pl.Expr:
    return (pl.col(column) - unimpeded_min).clip(0)


def _by_issue(
    rows: pl.DataFrame, columns: list[str], timeline: Timeline, issue: np.ndarray, horizons: int, exact: bool = False
) -> np.ndarray:
    """Issues × horizons × columns, from the row for each slot that was issued last before, or `exact`ly at, the issue."""
    wanted = pl.DataFrame(
        {
            "issued_at_utc": timeline.times(issue.repeat(horizons)),
            "slot_start_utc": timeline.times((issue[:, None] + np.arange(horizons)).ravel()),
        }
    )
    if exact:
        found = wanted.join(rows, ["issued_at_utc", "slot_start_utc"], "left", maintain_order="left")
    else:
        found = wanted.join_asof(
            rows.sort("issued_at_utc"), on="issued_at_utc", by="slot_start_utc", check_sortedness=False
        )
    return found.select(columns).cast(pl.Float32).to_numpy().reshape(len(issue), horizons, len(columns))
