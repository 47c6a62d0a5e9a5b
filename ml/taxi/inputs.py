"""From rows of marts.taxi_features to samples: one for each pair of stand group and runway, and time of issue."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.forecasting.samples import Samples, Timeline, clock_inputs, windows

PAPER_FEATURES = {
    "airline": ["home_carrier_departures", "foreign_carrier_departures"],
    "aircraft": [f"category_{letter}_departures" for letter in "cdef"],
    "restricted status": ["restricted_departures", "unrestricted_departures"],
    "normal flow": ["taxiing_at_start", "taxiing_at_end", "take_offs", "cumulative_flow", "pushbacks"],
    "corridor flow": ["corridor_departures"],
    "departure proportion": ["departure_proportion"],
}
# All known once their slice is over. A slice's mean taxi-out is not, as some of its flights are still on the ground.
_STATE = [
    "take_off_excess_min",
    "late_scheduled_departures",
    "take_off_taxi_min",
    "late_take_off_taxi_min",
    "taxiing_elapsed_min",
    "taxiing_long",
    "pair_take_off_taxi_min",
    "departures",
    "runway_taxiing_at_end",
    "landings",
    "taxi_in_min",
    "overdue_departures",
    "pushback_delay_min",
    "scheduled_departures",
    "wind_mph",
    "precipitation_mm",
    "visibility_mi",
    "atmap_score",
]
_KNOWN_AHEAD = [
    "bank_departures",
    "surplus_departures",
    "surplus_bank",
    "fortnight_excess_min",
    "week_excess_min",
    "scheduled_departures",
    "early_scheduled_departures",
    "scheduled_arrivals",
]
PAIR = ["stand_group", "runway"]
_LOOKBACK = 5
_HOURS_AHEAD = 2


@dataclass(frozen=True)
class Inputs:
    """What building samples needs to know from the training days."""

    slice_min: int
    pairs: list[list[str]]
    medians: list[list[float]]  # Pairs × local hours.
    past: list[str]
    is_hindsight: bool

    @property
    def slices_ahead(self) -> int:
        return -(-_HOURS_AHEAD * 60 // self.slice_min)

    def samples(self, rows: pl.DataFrame, timeline: Timeline, issued_at: int | None = None) -> Samples:
        """Every issue with a taxi-out to predict or, given one, that issue for all pairs."""
        known = pl.DataFrame(self.pairs, PAIR, orient="row").with_row_index("member")
        clock = clock_inputs(pl.col("slot_start_local"))
        rows = rows.join(known, PAIR).with_columns(**clock)
        members = rows["member"].to_numpy().astype(int)
        rows = rows.with_columns(usual=np.array(self.medians)[members, rows["slot_start_local"].dt.hour()])
        # As differences, since a small network is slow to learn to subtract.
        rows = rows.with_columns(
            surplus_departures=pl.col("scheduled_departures") - pl.col("fortnight_scheduled_departures"),
            surplus_bank=pl.col("bank_departures") - pl.col("fortnight_bank_departures"),
            fortnight_excess_min=pl.col("fortnight_taxi_out_min") - pl.col("usual"),
            week_excess_min=pl.col("week_taxi_out_min") - pl.col("usual"),
            take_off_excess_min=pl.col("pair_take_off_taxi_min") - pl.coalesce("fortnight_taxi_out_min", "usual"),
        )

        def grid(*columns: str) -> np.ndarray:
            return timeline.grid(rows, list(columns), members)

        # One more than are shown, for a forecast that is asked for once its first slice has begun.
        horizons = range(1 if self.is_hindsight else self.slices_ahead + 1)
        target = grid("taxi_out_min", "usual")
        if issued_at is None:
            is_wanted = np.any([np.roll(~np.isnan(target[..., 0]), -horizon, axis=0) for horizon in horizons], axis=0)
            issue, member = np.nonzero(is_wanted[: timeline.steps])
        else:
            issue, member = np.full(len(self.pairs), issued_at), np.arange(len(self.pairs))
        outcome = windows(target, issue, member, horizons)
        usual = np.where(
            np.isnan(outcome[..., 1:]), np.median(self.medians, axis=1)[member, None, None], outcome[..., 1:]
        )
        shift = int(self.is_hindsight)  # The paper's inputs describe the very slice that is predicted.
        past = windows(grid(*self.past), issue, member, range(shift - _LOOKBACK, shift))
        ahead = [
            np.broadcast_to(self._identity()[member, None], (len(issue), len(horizons), self._identity().shape[1]))
        ]
        if not self.is_hindsight:
            planned, count = grid(*_KNOWN_AHEAD, *clock), grid("scheduled_departures")
            ahead += [windows(planned, issue, member, horizons), windows(count, issue - 1, member, horizons), usual]
            ahead += [windows(grid("usual"), issue, member, range(-1, 0)).repeat(len(horizons), axis=1)]
            ahead += [np.broadcast_to(np.arange(len(horizons))[:, None], usual.shape)]
        last = windows(grid("pair_take_off_taxi_min"), issue, member, range(-1, 0))[:, 0]
        return Samples(
            issue,
            member,
            past,
            np.concatenate(ahead, axis=2, dtype=np.float32),
            usual[..., :0],
            usual,
            last,
            outcome[..., :1],
        )

    def _identity(self) -> np.ndarray:
        """A pair's stand group and runway each count on their own, so a rare pair learns from those that share them."""
        return pl.DataFrame(self.pairs, PAIR, orient="row").to_dummies().to_numpy()


def learn_inputs(
    rows: pl.DataFrame, training: pl.DataFrame, slice_min: int, is_hindsight: bool, without: tuple[str, ...] = ()
) -> Inputs:
    pairs = rows.select(PAIR).unique().sort(PAIR)
    taxi, hour = pl.col("taxi_out_min"), pl.col("slot_start_local").dt.hour().alias("hour")
    training = training.select(*PAIR, taxi, hour)
    table = pairs.join(pl.DataFrame({"hour": pl.int_range(24, dtype=pl.Int8, eager=True)}), how="cross")
    # The median of the pair at that hour, where it has a few slices; else of the pair, the runway or the airport.
    levels = [[*PAIR, "hour"], PAIR, ["runway"]]
    for number, keys in enumerate(levels):
        medians = training.group_by(keys).agg(pl.when(pl.len() >= 5).then(taxi.median()).alias(f"level_{number}"))
        table = table.join(medians, keys, "left")
    usual = table.sort(*PAIR, "hour").select(pl.coalesce("^level_.*$").fill_null(training["taxi_out_min"].median()))
    paper = [name for group, names in PAPER_FEATURES.items() if group not in without for name in names]
    # Neighbours matter to the convolution, so the order is fixed. It needs four columns, however little is known.
    columns = paper if is_hindsight else _STATE + paper
    present = [name for name in columns if name not in rows.columns or rows[name].null_count() < len(rows)]
    past = present if len(present) >= 4 else columns
    return Inputs(
        slice_min, [list(pair) for pair in pairs.rows()], usual.to_numpy().reshape(-1, 24).tolist(), past, is_hindsight
    )
