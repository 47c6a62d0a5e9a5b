import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from conftest import HEADER, flight

COUNTS = "select rows_read, rows_loaded, rows_duplicate, rows_rejected from ops.files order by file_id"


def test_a_file_loaded_twice_changes_nothing(workspace):
    file = workspace.write("a.csv", HEADER, flight())
    workspace.run("load", file)
    before = workspace.published.stat().st_mtime_ns
    assert "Already loaded" in workspace.run("load", file).out
    assert workspace.published.stat().st_mtime_ns == before


def test_overlapping_files_count_each_flight_once(small):
    regional = "2024-01-15,OH,5049,N2OH,CLT,CRW,1620,9,1730,9,0,0"
    small.write(
        "more/a.csv",
        HEADER,
        flight(number=2, delay=30),
        flight(number=3),
        flight(number=3),
        regional,
        flight(origin="QQQ"),
    )
    # One file knows only the marketing carrier. Another has no carrier or number, and two look-alikes.
    small.write(
        "more/b.csv",
        "FL_DATE,MKT_UNIQUE_CARRIER,MKT_CARRIER_FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,DEP_DELAY",
        "2024-01-15,AA,5049,CLT,CRW,1620,9",
    )
    small.write(
        "more/c.csv",
        "FL_DATE,ORIGIN,DEST,CRS_DEP_TIME,DEP_DELAY",
        "2024-01-15,KJFK,LAX,900,5",
        *["2024-01-15,BOS,ORD,700,0"] * 2,
    )
    small.write(
        "more/d.csv", "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,DEP_DELAY", "2024-01-15,AA,1,JFK,LAX,900,8"
    )
    ids = set(small.rows("select flight_id from marts.flights"))
    assert "QQQ is unknown" in small.run("load", small.root / "more").out
    assert small.rows(COUNTS) == [(2, 2, 0, 0), (5, 2, 2, 1), (1, 0, 1, 0), (3, 2, 1, 0), (1, 0, 1, 0)]
    assert small.rows("select flight_number, departure_delay_min, tail_number from marts.flights order by 1, 2") == [
        (1, 8, "N1AA"), (2, 30, "N1AA"), (3, 5, "N1AA"), (5049, 9, "N2OH"), (None, 0, None), (None, 0, None)
    ]  # fmt: skip
    assert ids <= set(small.rows("select flight_id from marts.flights"))

    small.write("knockon.toml", "[airports.QQQ]", "latitude = 41.0", "longitude = -87.9")
    small.run("load", small.root / "more")
    assert small.one("select count(*) from ops.rejected_rows") == 0
    assert small.one("select timezone from marts.airports where airport = 'QQQ'") == "America/Chicago"


@pytest.mark.slow
def test_a_corrected_file_replaces_its_rows_and_another_month_under_its_name_does_not(workspace):
    flights = "select month(flight_date), flight_number, departure_delay_min from marts.flights order by all"
    workspace.run("load", workspace.write("a.csv", HEADER, flight(number=1), flight(16, number=2)))
    workspace.run("load", workspace.write("a.csv", HEADER, flight(number=1, delay=50)))
    assert workspace.rows(flights) == [(1, 1, 50), (1, 2, 5)]
    workspace.run("load", workspace.root / "a.csv", "--replace")
    assert workspace.rows(flights) == [(1, 1, 50)]
    workspace.run("load", workspace.write("a.csv", HEADER, flight(month=2)))
    assert workspace.rows(flights) == [(1, 1, 50), (2, 1, 5)]


def test_a_bad_file_leaves_the_warehouse_as_it_was(small):
    before = small.published.read_bytes()
    good, bad = small.write("good.csv", HEADER, flight(number=9)), small.write("bad.csv", "a,b", "1,2")
    error = small.run("load", good, bad, expect=1).err
    assert "bad.csv is no flight table" in error
    assert small.published.read_bytes() == before
    assert "bad.csv" in small.run("status").out


def test_airport_ids_resolve_when_their_table_comes_later(small):
    small.run("load", small.write("ids.csv", HEADER, flight(number=7, origin="11057", dest="99999")))
    assert "Master Coordinate" in small.one("select reason from ops.rejected_rows")
    header = "AIRPORT_SEQ_ID,AIRPORT_ID,AIRPORT,LATITUDE,LONGITUDE,AIRPORT_IS_LATEST"
    small.run(
        "load", small.write("master.csv", header, "1105701,11057,CLT,35.2,-80.9,1", "9999901,99999,Z9Z,39.7,-104.9,1")
    )
    assert small.one("select origin, dest, scheduled_arrival_utc from marts.flights where flight_number = 7") == (
        "CLT", "Z9Z", datetime(2024, 1, 15, 19)
    )  # fmt: skip


@pytest.mark.slow
def test_local_clocks_give_back_the_instants_in_any_machine_zone(workspace):
    """Flights drawn in UTC around both clock changes, written as local clocks only, and loaded in Auckland."""
    zones = {
        "JFK": "America/New_York",
        "PHX": "America/Phoenix",
        "GUM": "Pacific/Guam",
        "HNL": "Pacific/Honolulu",
        "LAX": "America/Los_Angeles",
    }
    random, lines, expected = np.random.default_rng(0), [], []
    for number in range(1, 1500):
        origin, dest = random.choice(list(zones), 2, replace=False)
        start = datetime(2005, *[(4, 2), (10, 29)][number % 2], tzinfo=UTC) + timedelta(
            minutes=int(random.integers(3000))
        )
        elapsed, delay, extra = (
            timedelta(minutes=int(random.integers(*span))) for span in ((60, 600), (-20, 400), (-20, 40))
        )
        instants = (start, start + delay, start + elapsed, start + elapsed + delay + extra)
        local = [
            t.astimezone(ZoneInfo(zones[airport]))
            for t, airport in zip(instants, (origin, origin, dest, dest), strict=True)
        ]
        if all(t.replace(fold=0).utcoffset() == t.replace(fold=1).utcoffset() for t in local):
            lines.append(f"{local[0]:%Y-%m-%d},AA,{number},{origin},{dest}," + ",".join(f"{t:%H%M}" for t in local))
            expected.append(tuple(t.replace(tzinfo=None) for t in instants))
    file = workspace.write(
        "a.csv", "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,DEP_TIME,CRS_ARR_TIME,ARR_TIME", *lines
    )
    command = [sys.executable, "-c", "from knockon.cli.main import main; main()", "-w", workspace.root, "load", file]
    subprocess.run(command, check=True, env=os.environ | {"TZ": "Pacific/Auckland"})
    times = "scheduled_departure_utc, gate_out_utc, scheduled_arrival_utc, gate_in_utc"
    assert workspace.rows(f"select {times} from marts.flights order by flight_number") == expected


def test_users_text_stays_text(small):
    file = small.write(
        "it's {{ 1 + 1 }}; drop.csv", HEADER, flight(number=3).replace("N1AA", "=1+1"), flight(delay="{{ x }}'")
    )
    small.run("load", file)
    assert small.one("select path from ops.rejected_rows") == str(file)
    assert (
        small.run("sql", "select tail_number, -1 as n from marts.flights where flight_number = 3", "--csv").out
        == "tail_number,n\n'=1+1,-1\n"
    )


def test_series_settings_rebuild_the_marts(small):
    small.write("knockon.toml", "[series]", "cap_min = 2")
    small.run("load", small.write("none.csv", HEADER))
    assert small.one("select mean_delay_min from marts.delay_series") == 2
    small.write("knockon.toml", "[series]", "slot_min = 7")
    assert "series.slot_min" in small.run("network", expect=1).err
