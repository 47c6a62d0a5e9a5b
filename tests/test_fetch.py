"""Downloads, against a server on loopback that misbehaves as the real ones can."""

import json
import ssl
import subprocess
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from urllib.parse import parse_qs

import pytest
from conftest import HEADER, about, flight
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
    server.replies = [(404, "<html>", {})] * 3
    assert (
        "not published yet"
        in absent.run("fetch", "bts", "--from", date.today() - timedelta(1), "--to", date.today() - timedelta(1)).out
    )
    assert "over four months old" in absent.run("fetch", "bts", *DAY, expect=1).err
    assert "web form" in absent.run("fetch", "bts", "--from", "1995-03-01", "--to", "1995-03-01", expect=1).err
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


def test_only_the_missing_stations_are_fetched_and_under_each_of_their_names(absent, server):
    server.replies = [(200, TABLE, {}), (200, TABLE.replace("ORD", "PBI"), {})]
    absent.run("fetch", "asos", "--station", "ORD", *DAY)
    assert "none from PHNL." in absent.run("fetch", "asos", "--station", "ORD,HNL,PBI", *DAY).out
    assert parse_qs(server.requests[-1][1].query)["station"] == ["DJT", "PBI", "PHNL"]
    assert absent.run("fetch", "asos", "--station", "HNL,ORD", *DAY).out.count("already here") == 2
    assert "no ASOS network" in absent.run("fetch", "asos", "--network", "LI_ASOS", *DAY, expect=2).err


def test_weather_is_fetched_to_the_end_of_the_day_in_utc(absent, server):
    today = datetime.now(UTC).date()
    server.replies = [(200, "station,valid,fx_valid\n", {})]
    absent.run("fetch", "taf", "--station", "ORD", "--from", today)
    query = parse_qs(server.requests[0][1].query)
    assert (query["station"], query["ets"]) == (["KORD"], [f"{today + timedelta(1)}T00:00Z"])


def test_an_unknown_certificate_is_refused_at_once_and_a_trusted_one_is_not(absent, server, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        "/CN=test",
        "-keyout",
        key,
        "-out",
        certificate,
    ]
    subprocess.run([*request, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    (context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)
    handshakes, accept = [], server.get_request

    def accept_securely():
        connection, address = accept()
        handshakes.append(address)
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept_securely
    settings = absent.root / "knockon.toml"
    settings.write_text(settings.read_text().replace("http:", "https:"))
    assert "trust store" in absent.run("fetch", "bts", *DAY, expect=1).err and len(handshakes) == 1
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    server.replies = [(200, ARCHIVE, {})]
    assert "downloaded" in absent.run("fetch", "bts", *DAY).out


def metar(station="KORD", minute=51):
    report = f"METAR {station} 1512{minute}Z 27010KT 2SM -SN OVC008 M02/M04 A2992"
    return {
        "icaoId": station,
        "obsTime": 1705320000 + 60 * minute,
        "reportTime": "2024-01-15T13:00:00Z",
        "rawOb": report,
    }


def test_the_latest_weather_is_retried_split_when_cut_off_and_added_to_what_is_there(absent, server):
    taf = {
        "icaoId": "KORD",
        "issueTime": "2024-01-15T11:30:00.000Z",
        "rawTAF": "TAF KORD 151130Z 1512/1618 27012KT P6SM",
    }
    bodies = ["[{", json.dumps([metar()] * 400), json.dumps([metar()]), "", json.dumps([taf])]
    server.replies = [(429, "", {}), *((200 if body else 204, body, {}) for body in bodies)]
    told = absent.run("fetch", "weather-now", "--station", "ord,HNL").out
    assert "new METARs: 1; new TAFs: 1; none from PHNL" in told
    asked = [(url.path, parse_qs(url.query)["ids"]) for _, url, _ in server.requests[2:]]
    assert asked == [("/metar", ["KORD,PHNL"]), ("/metar", ["KORD"]), ("/metar", ["PHNL"]), ("/taf", ["KORD,PHNL"])]
    server.replies = [(200, json.dumps([metar(minute=58), metar()]), {}), (204, "", {})]
    assert "new METARs: 1; new TAFs: 0" in absent.run("fetch", "weather-now", "--station", "ORD").out
    [content] = inbox(absent)
    assert [line[:12] for line in content.splitlines()] == [b"202401151251", b"202401151130", b"202401151258"]
    assert "takes no dates" in absent.run("fetch", "weather-now", *DAY, expect=2).err


def test_the_centers_recorded_replies_load_with_the_values_that_it_decoded(workspace, server_for, real_data):
    folder = real_data / "other-sources"
    metars, tafs = ((folder / f"aviationweather-{kind}.json").read_text() for kind in ("metar", "taf"))
    server_for(workspace).replies = [(200, metars, {}), (200, tafs, {})]
    workspace.run("fetch", "weather-now", "--station", "JFK")
    workspace.run("load", workspace.root / "inbox")
    assert workspace.one("select count(*) from ops.rejected_rows") == 0
    loaded = workspace.rows(
        "select epoch(observed_at_utc), wind_kt::double, temperature_c::double from raw.weather order by all"
    )
    assert loaded == about(
        sorted((each["obsTime"], each["wspd"], float(each["temp"])) for each in json.loads(metars)), 1e-3
    )
    winds = [
        (group["timeFrom"], group["wspd"]) for each in json.loads(tafs) for group in each["fcsts"] if group["wspd"]
    ]
    assert sorted(winds) == workspace.rows(
        "select epoch(valid_from_utc), wind_kt from raw.forecasts where wind_kt > 0 order by all"
    )
