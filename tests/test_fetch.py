"""Downloads, against a server on loopback that misbehaves as the real ones can."""

from itertools import pairwise
from urllib.parse import parse_qs

import pytest
from conftest import HEADER, flight
from test_readers import zipped

ARCHIVE = zipped(flights_csv=f"{HEADER}\n{flight()}\n")
TABLE = "station,valid,sknt,p01i\nORD,2024-01-15 00:51,5,0\nORD,2024-01-15 12:51,6,0\nORD,2024-01-15 23:51,7,0\n"
DAY = ("--from", "2024-01-15", "--to", "2024-01-15")


@pytest.fixture
def server(absent, server_for):
    return server_for(absent, "attempts = 4")


def inbox(absent):
    return [file.read_bytes() for file in (absent.root / "inbox").iterdir()]


def test_a_month_is_retried_kept_and_fetched_again_only_when_reissued(absent, server):
    server.replies = [
        (503, "busy", {}),
        (200, ARCHIVE[:40], {"Content-Length": 999}),
        (200, ARCHIVE[:-9], {}),
        (200, ARCHIVE, {"ETag": "a"}),
    ]
    assert "downloaded" in absent.run("fetch", "bts", *DAY).out
    assert server.requests[0][1].path.endswith("_1987_present_2024_1.zip")
    server.replies = [(304, "", {})]
    assert "already here" in absent.run("fetch", "bts", *DAY).out
    assert server.requests[-1][2]["If-None-Match"] == "a"
    reissue = zipped(flights_csv=f"{HEADER}\n{flight(delay=9)}\n")
    server.replies = [(200, reissue, {"ETag": "b"})]
    assert "reissued" in absent.run("fetch", "bts", *DAY).out
    assert inbox(absent) == [reissue]


def test_an_unpublished_month_is_no_failure_and_an_error_page_is_never_kept(absent, server):
    server.replies = [(404, "<html>", {})]
    assert "not published yet" in absent.run("fetch", "bts", *DAY).out
    server.replies = [(200, "<html>Maintenance</html>", {})] * 4
    assert "failed 4 times" in absent.run("fetch", "bts", *DAY, expect=1).err
    assert inbox(absent) == []


def test_weather_survives_errors_and_a_stream_that_stops_at_a_line_end(absent, server):
    header, first, second, third = TABLE.splitlines(keepends=True)
    server.replies = [(503, "", {}), (200, "ERROR: too busy\n", {}), (200, TABLE[:-4], {})]
    server.replies += [(200, header + first + second, {}), (200, header + second + third, {})]
    absent.run("fetch", "asos", "--station", "KORD", *DAY)
    assert inbox(absent) == [TABLE.encode()]
    query = parse_qs(server.requests[0][1].query)
    assert (query["station"], query["report_type"], query["ets"]) == (["ORD"], ["3", "4"], ["2024-01-16T00:00Z"])
    assert all(later[0] - earlier[0] >= 0.02 for earlier, later in pairwise(server.requests))
    assert "already here" in absent.run("fetch", "asos", "--station", "ORD", *DAY).out


def test_an_unknown_station_and_a_refusal_keep_nothing(absent, server):
    server.replies = [(200, "station,valid,fx_valid\n", {})]
    assert "no reports" in absent.run("fetch", "taf", "--station", "QQQ", *DAY).out
    server.replies = [(422, "too many station-years", {})]
    assert "too many station-years" in absent.run("fetch", "asos", "--network", "IL_ASOS", *DAY, expect=1).err
    assert inbox(absent) == []
