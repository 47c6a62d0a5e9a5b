"""Each airport's delay as a series, for `network` and for the forecasts' upstream airports."""

import polars as pl

from knockon.flows.inputs.present import finished_days
from knockon.flows.period import Period
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.ml.network.pcmci_discovery import discover
from knockon.ml.network.series import Series, airport_series
from knockon.ml.network.settings import NetworkSettings

_WEATHER = """
    select
        airport as name,
        hour_utc as time,
        avg(ln(1 + precipitation_mm)) as rain,
        avg(greatest(wind_mph - 15, 0)) filter (where wind_mph is not null) as wind,
        avg(10 - least(visibility_mi, 10)) filter (where visibility_mi is not null) as murk,
        avg(has_thunderstorm::integer) as thunder
    from marts.weather_hourly
    where airport in (select airport from marts.airports where departures > 0)
        and hour_utc between $first::date - 2 and $last::date + 3
    group by all
"""


def read_series(session: Session, period: Period, event: str = "departure", as_published: bool = False) -> Series:
    period = finished_days(session, period)
    slots = session.query(
        f"select airport as name, slot_start_utc as time, slot_start_local as local_time, counted_{event}s as flights,"
        f" {'mean_flown_delay_min' if as_published else 'mean_delay_min'} as value"
        f" from marts.{'delay_series' if event == 'departure' else 'arrival_series'}"
        " where slot_start_local::date between $first and $last order by name, time",
        period.bounds,
    )
    use_weather = session.settings.of(NetworkSettings).use_weather and not as_published
    weather = session.query(_WEATHER, period.bounds) if use_weather else None
    places = session.query("select airport, latitude, longitude from marts.airports")
    session.draft.close()  # Frees DuckDB's memory.
    return airport_series(slots, session.settings.series.slot_min, weather, places)


def upstream_airports(session: Session, days: Period, count: int) -> dict[str, dict[str, float]]:
    """Each airport's strongest causes on these days, with weights that add up to 1."""
    series = read_series(session, days)
    if series.shortfall():
        return {}
    say("Finding the upstream airports on the training days")
    edges = discover(series, session.settings.of(NetworkSettings)).edges.sort("strength", descending=True)
    strongest = edges.group_by("effect", maintain_order=True).head(count)
    weights = strongest.select("effect", "cause", pl.col("strength") / pl.col("strength").sum().over("effect"))
    found: dict[str, dict[str, float]] = {}
    for effect, cause, weight in weights.rows():
        found.setdefault(series.names[effect], {})[series.names[cause]] = weight
    return found
