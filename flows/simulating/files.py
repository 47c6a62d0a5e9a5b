"""Writes raw files whose truth is known. Each has a SIMULATED column, which marks all that comes of it."""

from pathlib import Path

import airportsdata
import polars as pl

from knockon.ml.simulation.network import NetworkScenario, simulate_network
from knockon.ml.simulation.surface import SurfaceScenario, layout, simulate_surface

# Busy airports of the lower 48 states, roughly by size. Larger simulations add others.
_BUSY_AIRPORTS = """
    ATL ORD DFW DEN LAX CLT LAS PHX SEA MCO LGA SFO BOS EWR DTW JFK MSP IAH DCA SLC MIA PHL BWI BNA SAN FLL AUS MDW TPA
    DAL STL PDX RDU HOU IAD SMF MSY MCI CLE PIT CVG SAT CMH MKE JAX OMA ABQ BOI MEM OKC RIC SDF BUF TUL ELP GEG TUS BHM
"""


def places() -> pl.DataFrame:
    """Real airports, in the order in which simulations use them."""
    known, busy = airportsdata.load("IATA"), _BUSY_AIRPORTS.split()
    others = sorted(
        (
            code
            for code, airport in known.items()
            if airport["icao"] == f"K{code}" and code not in busy and airport["subd"] != "Indiana"
        ),
        key=lambda code: (
            "International" not in known[code]["name"],
            "Regional" not in known[code]["name"],
            code[::-1],
        ),
    )
    rows = [(code, known[code]["lat"], known[code]["lon"], known[code]["tz"]) for code in busy + others]
    return pl.DataFrame(rows, ["airport", "latitude", "longitude", "timezone"], orient="row")


def write_network(folder: Path, scenario: NetworkScenario) -> dict[str, int]:
    """Returns how many of each thing it wrote."""
    sites = places().head(max(scenario.airports, scenario.stations or 0))
    simulated = simulate_network(sites, scenario)
    flights, weather = _as_bts(simulated.flights, sites), _as_asos(simulated.weather, sites)
    # The truth is no input: its suffix keeps `load FOLDER` from trying to read it.
    truth = folder / "true_links.json"
    _write(folder, "flights", flights)
    _write(folder, "weather", weather, missing="M")
    simulated.links.with_columns(is_simulated=True).write_json(truth)
    return {"flights": len(flights), "reports": len(weather), "links": len(simulated.links)}


def write_surface(folder: Path, scenario: SurfaceScenario) -> int:
    """Returns how many movements it wrote."""
    movements, leaves = simulate_surface(scenario), pl.col("is_departure")
    columns: dict[str, pl.Expr | str] = {
        "机场": pl.lit("PVG"),
        "航班号": "flight",
        "进出港": pl.when(leaves).then(pl.lit("出港")).otherwise(pl.lit("进港")),
        "机型": "aircraft_type",
        "机位": "stand",
        "跑道": "runway",
        "计划时间": "scheduled",
        "撤轮挡时间": pl.when(leaves).then("block"),
        "实际起飞时间": pl.when(leaves).then("runway_time"),
        "实际落地时间": pl.when(~leaves).then("runway_time"),
        "上轮挡时间": pl.when(~leaves).then("block"),
        "是否受限": pl.col("is_restricted").replace_strict({True: "是", False: "否"}, default=None),
    }
    _write(folder, "surface", movements.select(**columns))
    _write(folder, "layout", layout().select(pl.lit("PVG").alias("airport"), pl.all()))
    return len(movements)


def _write(folder: Path, name: str, table: pl.DataFrame, missing: str = "") -> None:
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"simulated-{name}.csv"
    table.with_columns(SIMULATED=1).write_csv(file, null_value=missing, datetime_format="%Y-%m-%d %H:%M")


def _as_bts(flights: pl.DataFrame, sites: pl.DataFrame) -> pl.DataFrame:
    zones = dict(sites.select("airport", "timezone").rows())

    def local(airport: str, minutes: pl.Expr | int) -> pl.Series:
        instant = pl.col("scheduled_departure_utc") + pl.duration(minutes=minutes)
        rows = flights.select(instant.alias("utc"), zone=pl.col(airport).replace_strict(zones)).with_row_index()
        result = rows["utc"].clone()
        for (zone,), group in rows.group_by("zone"):
            result.scatter(group["index"], group["utc"].dt.convert_time_zone(zone).dt.replace_time_zone(None))
        return result

    def clock(times: pl.Series) -> pl.Series:
        return (times.dt.hour().cast(pl.Int32) * 100 + times.dt.minute()).replace(0, 2400)

    delay, scheduled = pl.col("departure_delay_min"), local("origin", 0)
    return flights.select(
        FL_DATE=(scheduled - pl.duration(minutes=1)).dt.date(),  # 2400 belongs to the day that it ends.
        OP_UNIQUE_CARRIER="carrier",
        TAIL_NUM="tail_number",
        OP_CARRIER_FL_NUM="flight_number",
        ORIGIN="origin",
        DEST="dest",
        CRS_DEP_TIME=clock(scheduled),
        DEP_TIME=clock(local("origin", delay)),
        DEP_DELAY=delay,
        TAXI_OUT="taxi_out_min",
        CRS_ARR_TIME=clock(local("dest", pl.col("scheduled_elapsed_min"))),
        ARR_TIME=clock(local("dest", delay + pl.col("actual_elapsed_min"))),
        ARR_DELAY=delay + pl.col("actual_elapsed_min") - pl.col("scheduled_elapsed_min"),
        CANCELLED=pl.col("is_cancelled").cast(pl.Int8),
        DIVERTED=0,
        CRS_ELAPSED_TIME="scheduled_elapsed_min",
        ACTUAL_ELAPSED_TIME="actual_elapsed_min",
        DISTANCE="distance_mi",
    ).sort("FL_DATE", "OP_UNIQUE_CARRIER", "OP_CARRIER_FL_NUM")


def _as_asos(weather: pl.DataFrame, sites: pl.DataFrame) -> pl.DataFrame:
    return weather.join(sites, left_on="station", right_on="airport", maintain_order="left").select(
        "station",
        valid=pl.col("observed_at_utc").dt.strftime("%Y-%m-%d %H:%M"),
        lon=pl.col("longitude").round(4),
        lat=pl.col("latitude").round(4),
        sknt="wind_kt",
        p01i="precipitation_in",
        vsby="visibility_mi",
        wxcodes="weather_codes",
    )
