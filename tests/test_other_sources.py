"""Real files of other publishers, against what the publishers themselves decoded, or against plain Python."""

import csv
import gzip
import json
from collections import Counter
from datetime import datetime, timedelta

import pytest

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(real_data):
    return real_data / "other-sources"


def table(file, skipped=0, encoding="utf-8", **options):
    with gzip.open(file, "rt", encoding=encoding) as lines:
        return list(csv.DictReader(list(lines)[skipped:], **options))


def test_the_worlds_metars_agree_with_the_centers_own_columns(read, folder):
    rows = table(folder / "aviationweather-cache.csv.gz", 5)
    parsed, rejected = read((folder / "aviationweather-cache.csv.gz").read_bytes())
    assert len(parsed) + len(rejected) == len(rows) and len(rejected) < 0.01 * len(rows)
    pairs = [(ours, rows[ours["line"] - 7]) for ours in parsed.to_dicts()]
    for field, column in {
        "wind_kt": "wind_speed_kt",
        "temperature_c": "temp_c",
        "visibility_mi": "visibility_statute_mi",
    }.items():
        compared = [
            (ours[field], float(theirs[column]))
            for ours, theirs in pairs
            if theirs[column].lstrip("-")[:1].isdigit() and "+" not in theirs[column]
        ]
        agreeing = sum(ours is not None and abs(ours - theirs) <= 0.55 for ours, theirs in compared)
        assert agreeing > 0.995 * len(compared) > 500, field


def test_the_centers_json_and_ghcnh_load_with_their_own_decoded_values(workspace, folder):
    workspace.run("load", *folder.glob("*.json"), folder / "ghcnh.psv")
    metars = json.loads((folder / "aviationweather-metar.json").read_text())
    expected = [(each["obsTime"], each["wspd"], each["temp"]) for each in metars]
    for row in csv.DictReader((folder / "ghcnh.psv").read_text().splitlines()[:-1], delimiter="|"):
        time = datetime(*(int(row[part]) for part in ("Year", "Month", "Day", "Hour", "Minute")))
        expected.append(
            (
                (time - datetime(1970, 1, 1)).total_seconds(),
                round(float(row["wind_speed"]) * 1.944),
                float(row["temperature"]),
            )
        )
    assert workspace.rows(
        "select epoch(observed_at_utc), wind_kt, temperature_c::double from raw.weather order by 1, 2"
    ) == sorted(expected)
    [taf] = json.loads((folder / "aviationweather-taf.json").read_text())
    starts = workspace.rows("select epoch(valid_from_utc) from marts.taf_periods order by 1")
    assert [start for (start,) in starts] == sorted(group["timeFrom"] for group in taf["fcsts"])


def test_the_mesonets_tafs_keep_variable_winds_and_their_full_length(workspace, read, folder):
    rows = table(file := folder / "mesonet-taf.csv.gz")
    parsed, rejected = read(file.read_bytes())
    assert len(rejected) == sum("NIL" in row["raw"] for row in rows) == len(rows) - len(parsed)
    for ours in parsed.to_dicts():
        theirs = rows[ours["line"] - 2]
        variable = next((int(word[3:5]) for word in theirs["raw"].split() if word.startswith("VRB")), None)
        assert ours["wind_kt"] == (float(theirs["sknt"]) if theirs["sknt"] and variable is None else variable), theirs
        assert ours["gust_kt"] != 0 and "AMD" not in (ours["weather_codes"] or "")
        assert (ours["change"] == "temporary") == (theirs["ftype"] not in ("Observation", "Forecast"))
        assert not theirs["visibility"] or ours["visibility_mi"] == pytest.approx(
            float(theirs["visibility"]), abs=0.02
        ), theirs
    workspace.run("load", file)
    lengths = (
        "select max(valid_to_utc) - min(valid_from_utc) from marts.taf_periods where airport = ? group by issued_at_utc"
    )
    assert [max(workspace.rows(lengths, airport))[0] for airport in ("ORD", "BUF")] == [
        timedelta(hours=30),
        timedelta(hours=24),
    ]


def test_brazils_june_goes_through_load_network_and_report(workspace, folder):
    rows = table(file := folder / "brazil-vra-2018-06.csv.gz", encoding="cp1252", delimiter=";")
    told = workspace.run("load", file).out
    assert f"{len(rows):,} rows read" in told and "only repeat the schedule" in told

    def delay(row):
        due, left = (datetime.strptime(row[name], "%d/%m/%Y %H:%M") for name in ("Partida Prevista", "Partida Real"))
        return due + timedelta(hours=3), (left - due) // timedelta(minutes=1)

    shuttle = [row for row in rows if (row["ICAO Aeródromo Origem"], row["ICAO Aeródromo Destino"]) == ("SBSP", "SBRJ")]
    expected = Counter(delay(row) for row in shuttle if row["Partida Prevista"] and row["Partida Real"])
    query = (
        "select scheduled_departure_utc, departure_delay_min from marts.flights where origin = 'CGH' and dest = 'SDU'"
    )
    found = Counter(workspace.rows(f"{query} and departure_delay_min is not null"))
    assert not found - expected and (expected - found).total() < 0.005 * expected.total()
    workspace.run("network")
    workspace.run("report")
    assert "repeat the schedule" in (workspace.root / "report/index.html").read_text()
