"""What links do in minutes, with 95% intervals, and how that differs between two periods."""

import numpy as np
import polars as pl

from knockon.ml.network.conditioning import residuals
from knockon.ml.network.series import Series, lagged
from knockon.ml.network.significance import t_for

FIGURES = ("effect_per_10_min", "effect_lower_per_10_min", "effect_upper_per_10_min", "spread_delay_min")


def effects_in_minutes(series: Series, links: pl.DataFrame, max_lag: int) -> pl.DataFrame:
    """FIGURES for each row of `cause`, `effect` and `lag_steps`, given both ends' past and what they share.

    A few bad days would set a slope in plain minutes. So the slope is that of the normal scores, turned into minutes by
    what one unit of score is worth at each end. The interval treats a day as one observation.
    """
    own_past = [[(index, lag) for lag in range(1, min(2, max_lag) + 1)] for index in range(series.count)]
    shocks = residuals(series, series.scores, own_past, max_lag).values
    worth = (series.anomalies * series.weights * series.scores).sum(axis=0) / (series.scores**2).sum(axis=0).clip(1e-12)
    levels, figures = np.nan_to_num(series.values), np.full((len(links), len(FIGURES)), np.nan)
    for (effect,), into in links.with_row_index().group_by("effect"):
        causes, lags, rows = (into[name].to_numpy() for name in ("cause", "lag_steps", "index"))
        slopes, margins = _slopes(series, shocks, causes, lags, effect)
        in_minutes = worth[effect] / np.where(worth[causes] > 0, worth[causes], np.nan)
        figures[rows, :3] = (10 * in_minutes * (slopes + np.outer([0, -1, 1], margins))).T
        if series.is_airports:
            met = [
                lagged(levels[:, cause], lag) @ series.flights[:, effect]
                for cause, lag in zip(causes, lags, strict=True)
            ]
            figures[rows, 3] = slopes * in_minutes * met
    return pl.DataFrame(figures, list(FIGURES), orient="row").fill_nan(None)


def _slopes(
    series: Series, shocks: np.ndarray, causes: np.ndarray, lags: np.ndarray, effect: int
) -> tuple[np.ndarray, np.ndarray]:
    """Of one effect's scores on each of its causes', with the margins of their intervals."""
    weights, target = series.weights, shocks[:, effect]
    pushes, scales = np.zeros((2, len(causes), len(target)))
    for push, scale, cause, lag in zip(pushes, scales, causes, lags, strict=True):
        push[:], scale[:] = lagged(shocks[:, cause], lag), lagged(weights[:, cause], lag)
    # Scores carry their hours' weights, and a slope is between what they stand for.
    products, spreads = (
        part.reshape(len(causes), series.days, -1).sum(axis=2)
        for part in (pushes * target * scales * weights[:, effect], (pushes * weights[:, effect]) ** 2)
    )
    totals = spreads.sum(axis=1).clip(1e-12)
    slopes = products.sum(axis=1) / totals
    margins = (
        t_for(np.array(0.025), series.days) * np.linalg.norm(products - slopes[:, None] * spreads, axis=1) / totals
    )
    # Causes that move together would each be credited with what they share. One factor for all keeps every sign.
    parts = slopes[:, None] * pushes * weights[:, effect]
    share = min(np.square(parts).sum() / max(np.square(parts.sum(axis=0)).sum(), 1e-12), 1)
    return share * slopes, share * margins


def compare_periods(
    before: tuple[Series, pl.DataFrame], after: tuple[Series, pl.DataFrame], max_lag: int
) -> pl.DataFrame:
    """A row for each link of either period, which comes with its named edges. A link is measured in both, found or not."""
    periods = {"before": before, "after": after}
    links = pl.concat(edges.select("cause", "effect", "lag_steps") for _, edges in (after, before))
    table = links.unique(["cause", "effect"], keep="first", maintain_order=True)
    for name, (series, edges) in periods.items():
        place = {airport: index for index, airport in enumerate(series.names)}
        known = table.select("cause", "effect", "lag_steps").filter(
            pl.all_horizontal(pl.col("cause", "effect").is_in(series.names))
        )
        effects = effects_in_minutes(
            series, known.with_columns(pl.col("cause", "effect").replace_strict(place)), max_lag
        )
        figures = {
            f"effect_{name}_per_10_min": pl.col("effect_per_10_min"),
            f"spread_{name}_min_a_day": pl.col("spread_delay_min") / series.observed_days,
            f"margin_{name}": pl.col("effect_upper_per_10_min") - pl.col("effect_per_10_min"),
        }
        found = edges.select("cause", "effect", pl.lit(True).alias(f"is_found_{name}"))
        for part in (known.drop("lag_steps").hstack(effects.select(**figures)), found):
            table = table.join(part, ["cause", "effect"], "left", maintain_order="left")
    change = pl.col("effect_after_per_10_min") - pl.col("effect_before_per_10_min")
    margin = (pl.col("margin_before") ** 2 + pl.col("margin_after") ** 2).sqrt()
    table = table.with_columns(
        pl.col("is_found_before", "is_found_after").fill_null(False),
        change_lower_per_10_min=change - margin,
        change_upper_per_10_min=change + margin,
        spread_change_min_a_day=pl.col("spread_after_min_a_day") - pl.col("spread_before_min_a_day"),
    )
    order = pl.coalesce(pl.col("spread_change_min_a_day"), change).abs()
    return table.drop("margin_before", "margin_after").sort(
        order, descending=True, nulls_last=True, maintain_order=True
    )
