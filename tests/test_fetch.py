"""Downloads, against a server on loopback that misbehaves as the real ones can."""

import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from urllib.parse import parse_qs, urlparse

import pytest
from conftest import HEADER, flight
from test_readers import zipped

ARCHIVE = zipped(flights_csv=f"{HEADER}\n{flight()}\n")
TABLE = "station,valid,sknt,p01i\nORD,2024-01-15 00:51,5,0\nORD,2024-01-15 12:51,6,0\nORD,2024-01-15 23:51,7,0\n"
DAY = ("--from", "2024-01-15", "--to", "2024-01-15")


@pytest.fixture
def server(workspace):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            service.requests.append((time.monotonic(), urlparse(self.path), self.headers))
            status, body, headers = service.replies.pop(0)
            body = body.encode() if isinstance(body, str) else body
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    service = HTTPServer(("127.0.0.1", 0), Handler)
    service.replies, service.requests = [], []
    url = f"http://127.0.0.1:{service.server_port}"
    workspace.write(
        "knockon.toml", "[downloads]", f'bts_url = "{url}"', f'mesonet_url = "{url}"', "pause_s = 0.02", "attempts = 4"
    )
    threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
    yield service
    service.shutdown()
    service.server_close()
    assert service.replies == []


def inbox(workspace):
    return [file.read_bytes() for file in (workspace.root / "inbox").iterdir()]


def test_a_month_is_retried_kept_and_fetched_again_only_when_reissued(workspace, server):
    server.replies = [
        (503, "busy", {}),
        (200, ARCHIVE[:40], {"Content-Length": 999}),
        (200, ARCHIVE[:-9], {}),
        (200, ARCHIVE, {"ETag": "a"}),
    ]
    assert "downloaded" in workspace.run("fetch", "bts", *DAY).out
    assert server.requests[0][1].path.endswith("_1987_present_2024_1.zip")
    server.replies = [(304, "", {})]
    assert "already here" in workspace.run("fetch", "bts", *DAY).out
    assert server.requests[-1][2]["If-None-Match"] == "a"
    reissue = zipped(flights_csv=f"{HEADER}\n{flight(delay=9)}\n")
    server.replies = [(200, reissue, {"ETag": "b"})]
    assert "reissued" in workspace.run("fetch", "bts", *DAY).out
    assert inbox(workspace) == [reissue]


def test_an_unpublished_month_is_no_failure_and_an_error_page_is_never_kept(workspace, server):
    server.replies = [(404, "<html>", {})]
    assert "not published yet" in workspace.run("fetch", "bts", *DAY).out
    server.replies = [(200, "<html>Maintenance</html>", {})] * 4
    assert "failed 4 times" in workspace.run("fetch", "bts", *DAY, expect=1).err
    assert inbox(workspace) == []


def test_weather_survives_errors_and_a_stream_that_stops_at_a_line_end(workspace, server):
    header, first, second, third = TABLE.splitlines(keepends=True)
    server.replies = [(503, "", {}), (200, "ERROR: too busy\n", {}), (200, TABLE[:-4], {})]
    server.replies += [(200, header + first + second, {}), (200, header + second + third, {})]
    workspace.run("fetch", "asos", "--station", "KORD", *DAY)
    assert inbox(workspace) == [TABLE.encode()]
    query = parse_qs(server.requests[0][1].query)
    assert (query["station"], query["report_type"], query["ets"]) == (["ORD"], ["3", "4"], ["2024-01-16T00:00Z"])
    assert all(later[0] - earlier[0] >= 0.02 for earlier, later in pairwise(server.requests))
    assert "already here" in workspace.run("fetch", "asos", "--station", "ORD", *DAY).out


def test_an_unknown_station_and_a_refusal_keep_nothing(workspace, server):
    server.replies = [(200, "station,valid,fx_valid\n", {})]
    assert "no reports" in workspace.run("fetch", "taf", "--station", "QQQ", *DAY).out
    server.replies = [(422, "too many station-years", {})]
    assert "too many station-years" in workspace.run("fetch", "asos", "--network", "IL_ASOS", *DAY, expect=1).err
    assert inbox(workspace) == []
