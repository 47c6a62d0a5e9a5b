"""Files past a limit are refused under a memory cap, and no damage to a file crashes a reader."""

import gzip
import resource
import zipfile

import pytest
import xlsxwriter
from conftest import HEADER, flight
from hypothesis import given, settings
from hypothesis import strategies as st

from knockon.warehouse.ingest.readers import read_file
from knockon.warehouse.settings import FileHints

START = f"{HEADER}\n{flight()}\n".encode()


def huge(path):
    with path.open("wb") as file:
        file.write(START)
        file.truncate(65 << 30)


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("flights.csv", START + b"\n" * (100 << 20))


def far_cell(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER.split(","))
        sheet.write("XFD1048576", "note")


PAST_THE_LIMITS = {
    "64 GB": huge,
    "200 times its size": zip_bomb,
    "times its size": lambda path: path.write_bytes(gzip.compress(START) + gzip.compress(START * 50_000) * 1000),
    "line of more than 1 MB": lambda path: path.write_bytes(START * 9000 + b"9" * 1_100_000 + b"\n" + START),
    "100,000,000 cells": far_cell,
}


@pytest.mark.parametrize("limit", PAST_THE_LIMITS)
def test_a_file_past_a_limit_is_refused_in_little_memory(absent, tmp_path, limit):
    PAST_THE_LIMITS[limit](file := tmp_path / "file")
    with absent.start(
        "load", file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 << 30,) * 2)
    ) as process:
        error = process.communicate()[1]
    file.unlink()
    assert process.returncode == 1 and limit in error and "Traceback" not in error
    assert not absent.published.exists()


SAMPLES = {
    "flights": [HEADER, flight(13), flight(14, delay=-3), flight(15)],
    "weather": [
        "station,valid,lon,lat,sknt,p01i,vsby,wxcodes",
        *(f"ORD,2024-01-15 0{n}:53,-87.9,42,5,T,10,RA" for n in range(3)),
    ],
    "reports": [f"20240115{n:02}53 METAR KORD 15{n:02}53Z 27010KT 10SM BKN020 05/01 A3001=" for n in range(3)],
    "forecasts": [
        f"20240115{n:02}20 TAF KORD 15{n:02}20Z 15{n + 1:02}/1606 27010KT P6SM BKN020 FM151200 30012KT 3SM -RA OVC010="
        for n in range(3)
    ],
    "surface": [
        "airport,flight,direction,stand,runway,AOBT,ATOT",
        *(f"PVG,MU{n},departure,1,35R,2024-01-15 09:0{n},2024-01-15 09:2{n}" for n in range(3)),
    ],
    "aspm": [
        "Facility,Date,Local Hour,Scheduled Departures,Scheduled Arrivals,Average Gate Departure Delay",
        *(f"JFK,01/15/2024,{n},5,6,7.5" for n in range(3)),
    ],
    "layout": ["airport,stand,stand_group,zone", *(f"PVG,{n},1,EAST" for n in range(3))],
}
DAMAGE = st.sampled_from(
    ["", " ", '"', "=1+1", "{{ x }}", "'", "-", "1e999", "nan", "99999999999999999999", "\0", "é", "/", ":", "24", "0"]
)


def rows_of(path):
    batches = [rows for _, rows in read_file(path, FileHints(), {})]
    return sum(len(rows.parsed) for rows in batches), sum(len(rows.rejected) + rows.footers for rows in batches)


@pytest.mark.parametrize("kind", SAMPLES)
@settings(max_examples=150)
@given(edits=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 6), DAMAGE), max_size=3))
def test_a_damaged_row_is_read_or_counted_and_spoils_no_other(tmp_path_factory, kind, edits):
    *lines, damaged, last = SAMPLES[kind]
    for place, length, text in edits:
        place %= len(damaged) + 1
        damaged = damaged[:place] + text + damaged[place + length :]
    (path := tmp_path_factory.getbasetemp() / "damaged").write_text("\n".join([*lines, damaged, last, ""]))
    parsed, set_aside = rows_of(path)
    assert parsed >= 2 and parsed + set_aside == 3
