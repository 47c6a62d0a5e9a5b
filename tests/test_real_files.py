"""Facts about named flights and days in the real samples."""

from datetime import datetime

import polars as pl
import pytest

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def everything(real_data, _blank, tmp_path_factory):
    workspace = _blank.copy(tmp_path_factory.mktemp("real"))
    layouts = [file for file in (real_data / "layouts").iterdir() if "no-header" not in file.name]
    folders = [real_data / name for name in ("aspm", "surface", "weather")]
    workspace.run(
        "load",
        *layouts,
        *folders,
        real_data / "flights" / "2024-09-week.csv.gz",
        real_data / "flights/1995/1995-04.parquet",
    )
    return workspace


def test_every_sample_loads_without_a_rejected_row(everything):
    assert everything.one("select count(*), sum(rows_rejected) from ops.files") == (25, 0)
    assert everything.one("select max(clock_conflict_share) from marts.airports") < 0.02


def test_the_headerless_sample_is_refused(real_data, workspace):
    assert "no header row" in workspace.run("load", real_data / "layouts" / "data-expo-no-header.csv", expect=1).err


@pytest.mark.parametrize(
    ("key", "gate_out", "gate_in"),
    [
        (
            ("2015-01-01", "AS", 98, "ANC"),
            datetime(2015, 1, 1, 8, 54),
            datetime(2015, 1, 1, 12, 8),
        ),  # Left the day before.
        (
            ("2016-01-14", "FM", 9261, "SHA"),
            datetime(2016, 1, 14, 9, 10),
            datetime(2016, 1, 14, 10, 39),
        ),  # Epoch seconds.
        (
            ("2022-01-01", "DL", 1736, "GRR"),
            datetime(2022, 1, 1, 22, 12),
            datetime(2022, 1, 2, 0, 50),
        ),  # No arrival clock.
        (("2022-01-02", "DL", 2863, "GRR"), None, None),  # Cancelled, and written as zeros.
        (("2026-01-01", "AA", 5049, "CLT"), datetime(2026, 1, 1, 21, 16), None),  # Origin given as an ID.
        (
            ("2024-09-01", "9E", 5462, "ABE"),
            datetime(2024, 9, 1, 11, 35),
            datetime(2024, 9, 1, 13, 46),
        ),  # No delay column.
    ],
)
def test_named_flights(everything, key, gate_out, gate_in):
    where = "flight_date = ?::date and carrier = ? and flight_number = ? and origin = ?"
    assert everything.one(f"select gate_out_utc, gate_in_utc from marts.flights where {where}", *key) == (
        gate_out,
        gate_in,
    )


def test_aspm_hours_add_up_to_the_reports_total_when_the_clocks_change(everything):
    day = "from marts.aspm_hourly where airport = 'ORD' and local_date = '2019-03-10'"
    assert everything.one(f"select count(*), sum(scheduled_departures), sum(scheduled_arrivals) {day}") == (
        23,
        1215,
        1214,
    )


def test_the_grid_agrees_with_a_direct_calculation(everything, real_data):
    reports = pl.read_csv(real_data / "weather" / "2024-09-week-asos.csv.gz", null_values="M", try_parse_dates=True)
    cell = (
        (pl.col("lat") // 5 * 5).alias("south"),
        (pl.col("lon") // 5 * 5).alias("west"),
        pl.col("valid").dt.truncate("1h"),
    )
    stations = reports.group_by("station", *cell).agg(
        wind=pl.col("sknt").max() * 1.150779,
        visibility=pl.col("vsby").min(),
        storm=pl.col("wxcodes").str.contains("TS").any(),
    )
    expected = stations.group_by("south", "west", "valid").agg(
        pl.col("wind").quantile(0.9, "linear"),
        pl.col("visibility").quantile(0.1, "linear"),
        100 * pl.col("storm").mean(),
    )
    found = everything.rows(
        "select south_deg, west_deg, hour_utc, wind_mph, visibility_mi, thunderstorm_pct from marts.weather_grid"
    )
    found = {row[:3]: row[3:] for row in found}
    assert len(expected) > 10_000
    for row in expected.iter_rows():
        assert found[row[:3]] == pytest.approx(row[3:], abs=1e-6), row


def test_on_a_congested_day_flights_are_moved_and_more_of_them_would_taxi_longer(real_data, workspace):
    workspace.write("knockon.toml", "[twin]", "epochs = 4")
    workspace.run("load", *(real_data / f"flights/1995/1995-{month}.parquet" for month in (10, 11, 12)))
    # Of the afternoons after 9 December, this one had the longest taxi-out.
    assert "Move " in workspace.run("optimize", "--airport", "ATL", "--start", "1995-12-27 14:00").out
    moves, pending = workspace.one(
        "select count(*), sum((scheduled_departure_utc >= '1995-12-27 19:00')::int)"
        " from latest.schedule_moves join marts.flights using (flight_id)"
    )
    assert moves == pending > 0
    assert workspace.one(
        "select sum(departures_before) = sum(departures_after) and sum(arrivals_before) = sum(arrivals_after),"
        " sum(delay_after_min) < sum(delay_before_min) from latest.schedule_slots"
    ) == (True, True)

    as_of = ("--airport", "ATL", "--as-of", "1995-12-27 14:00")
    workspace.run("twin", *as_of, "--no-retrain")
    workspace.run("twin", *as_of, "--set", "demand=1.5")
    taxi = dict(
        workspace.rows(
            "select variant, avg(predicted_min) from results.delay_forecasts join results.runs using (run_id)"
            " where split = 'forecast' and measure = 'excess_taxi_out' group by variant"
        )
    )
    assert taxi["what-if"] > taxi["replay"] + 0.5
