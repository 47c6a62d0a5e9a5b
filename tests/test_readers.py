import gzip
import io
import zipfile
from datetime import date, datetime, time

import polars as pl
import pytest
import xlsxwriter
from conftest import HEADER, flight
from hypothesis import given
from hypothesis import strategies as st

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers import cells, streams
from knockon.warehouse.ingest.readers.wide import read_wide
from knockon.warehouse.settings import FileHints, Mapping

CLEAN = "\n".join([HEADER, flight(3, 1, delay=-7), flight(15, 2, delay=1250), ""])


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return buffer.getvalue()


def workbook(*sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return buffer.getvalue()


def parquet(text):
    buffer = io.BytesIO()
    pl.read_csv(text.encode(), try_parse_dates=True).write_parquet(buffer)
    return buffer.getvalue()


RESAVED = {
    "gzip": gzip.compress(CLEAN.encode()),
    "zip with a readme": zipped(flights_csv=CLEAN, readme_html="<html></html>"),
    "parquet": parquet(CLEAN),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte order mark and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".00", ",00").replace("1250", "1.250"),
    "thousands and a minus sign": CLEAN.replace("1250", '"1,250"').replace("-7", "−7"),
    "title, blank rows and total": "Flights, January\n\n" + CLEAN.replace("0\n", "0\n\n,,,\n") + "Total,,3",
    "utf-8 with one sign in many rows": CLEAN.replace("\n", ",€5 −\n"),
    "lower case words": CLEAN.lower().replace("_", " "),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "day first": CLEAN.replace("2024-01-03", "03/01/2024").replace("2024-01-15", "15/01/2024"),
    "month first": CLEAN.replace("2024-01-03", "1/3/2024 12:00:00 AM").replace("2024-01-15", "1/15/24"),
    "month names": CLEAN.replace("2024-01-03", "03-Jan-2024").replace("2024-01-15", '"January 15, 2024"'),
    "clock spellings": CLEAN.replace("0900", "9:00 AM").replace("1200", "12:00:00"),
    "latin-1 in another column": CLEAN.replace("\n", ",caf\xe9\n").encode("latin-1"),
    "line break in another column": CLEAN.replace("0\n", '0,"two\nlines"\n').replace("DIVERTED", "DIVERTED,NOTE"),
    "workbook with notes": workbook(
        [["About"]],
        [
            HEADER.split(","),
            [date(2024, 1, 3), "AA", 1, "N1AA", "JFK", "LAX", time(9), -7, 1200, -7, False, 0],
            [date(2024, 1, 15), "AA", 2, "N1AA", "JFK", "LAX", time(9), 1250, 1200, 1250, False, 0],
        ],
    ),
}


@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_gives_the_same_rows(read, way):
    parsed, rejected = read(RESAVED[way])
    assert rejected == []
    assert parsed.drop("line").equals(read(CLEAN)[0].drop("line"))
    assert parsed.select("flight_date", "scheduled_departure", "departure_delay").rows() == [
        (date(2024, 1, 3), 540, -7),
        (date(2024, 1, 15), 540, 1250),
    ]


REFUSED = {
    "is empty": "",
    "cut short": CLEAN[:-20],
    "cut short or damaged": gzip.compress(CLEAN.encode())[:-12],
    "is cut short or damaged": zipped(flights_csv=CLEAN)[:-30],
    "damaged": parquet(CLEAN)[:-9],
    "no column for: destination": CLEAN.replace("DEST", "TO"),
    r"'price'.*\[mappings": "name,price\nfig,3\n",
    "no header row": "2008,1,3,4,2003,1955,WN,335\n",
    "ambiguous dates": CLEAN.replace("2024-01-03", "01/03/2024").replace("2024-01-15", "01/05/2024"),
    "mixes day-first": CLEAN.replace("2024-01-03", "13/01/2024").replace("2024-01-15", "01/15/2024"),
    "more than one column": CLEAN.replace("TAIL_NUM", "ORIGIN"),
    "line of more than": "x" * 3_000_000,
    "error message": "ERROR: server over capacity\n",
    "month and year": "METAR KSEA 301339Z 00000KT 10SM 04/03 A3040=\n",
    "several days": "From 1/1/2019 To 1/31/2019 ; Airport=ORD\nHour,Scheduled Departures,Scheduled Arrivals\n0,1,1\n",
    "Add --airport": "flight,stand,runway,AOBT,ATOT\nMU1,1,35R,2018-01-05 08:00,2018-01-05 08:20\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(read, cause):
    with pytest.raises(UnreadableFile, match=f"(?s){cause}"):
        read(REFUSED[cause])


def test_an_archive_past_the_limit_is_refused_unopened(read, monkeypatch):
    monkeypatch.setattr(streams, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(UnreadableFile, match="limit"):
        read(zipped(flights_csv=CLEAN * 1000))


def test_bad_rows_are_set_aside_with_their_lines(read):
    lines = [
        HEADER,
        flight(),
        "",
        flight(delay="soon"),
        flight() + ",extra",
        flight().replace("N1", '"N1'),
        flight(31, month=2),
    ]
    parsed, rejected = read("\n".join([*lines, flight(), ""]))
    assert parsed["line"].to_list() == [2, 8]
    assert sorted(row.line for row in rejected) == [4, 5, 6, 7]
    assert ("DEP_DELAY 'soon' is not a number", lines[3]) in [(row.reason, row.content) for row in rejected]


@given(st.lists(st.one_of(st.just(flight()), st.text('09aé ,";-\t', min_size=1).map(lambda junk: "x" + junk))))
def test_no_row_disappears(read, lines):
    parsed, rejected = read("\n".join([HEADER, *[flight()] * 3, *lines, flight(), ""]))
    assert len(parsed) == lines.count(flight()) + 4
    assert len(parsed) + sum(row.content.count("\n") + 1 for row in rejected) == len(lines) + 4


def test_lines_are_counted_across_blocks(read):
    lines = [HEADER, *[flight()] * 150_000]
    lines[140_000] = flight(delay="x")
    parsed, [rejected] = read("\n".join(lines))
    assert (len(parsed), rejected.line, rejected.content) == (149_999, 140_001, lines[140_000])


@given(st.floats(-1e6, 1e6).map(lambda value: round(value, 2)))
def test_numbers_read_back_in_both_spellings(value):
    english = f"{value:,.2f}"
    assert cells.number(english, cells.Spelling(".")) == value
    assert cells.number(english.translate(str.maketrans(",.", ".,")), cells.Spelling(",")) == value


@given(st.datetimes(datetime(1987, 1, 1), datetime(2040, 1, 1)).map(lambda t: t.replace(second=0, microsecond=0)))
def test_times_read_back_in_each_spelling(moment):
    for form in ("%Y-%m-%dT%H:%M:%S", "%d.%m.%Y %H:%M", "%d/%m/%y %I:%M %p", "%Y/%m/%d %H:%M", "%d %b %Y %H:%M"):
        assert cells.moment(moment.strftime(form), cells.Spelling(day_first=True)) == moment


def test_a_month_column_settles_the_date_order(read):
    parsed, _ = read("MONTH," + HEADER + "\n5," + flight().replace("2024-01-15", "01/05/2024") + "\n")
    assert parsed["flight_date"].item() == date(2024, 5, 1)


def test_a_mapping_reads_other_headers_and_coded_times(read):
    columns = {"origin": "von", "dest": "nach", "scheduled_departure": "STD", "departure": "ATD"}
    mapping = Mapping(columns=columns, codes={"-30000": "on_time", "-31000": "unknown", "-32000": "cancelled"})
    rows = [f"EDDH,EDDM,2013-06-10 23:50,{actual}" for actual in ("2013-06-11 00:20", -30000, -31000, -32000)]
    parsed, _ = read("\n".join(["von,nach,STD,ATD", *rows, ""]), {"hamburg": mapping})
    assert parsed.select("departure", "is_cancelled").rows() == [
        (1460, False),
        (1430, False),
        (None, False),
        (None, True),
    ]


def test_chinese_surface_records_in_gbk(read):
    text = "浦东机场\n日期,航班号,机型,机位,跑道,撤轮挡时间,实际起飞时间\n2018/1/5,MU587,B77W,101,9,23:50,0:12\n"
    parsed, _ = read(text.encode("gbk"), airport="PVG")
    assert parsed.select("airport", "is_departure", "runway", "block_time", "runway_time").rows() == [
        ("PVG", True, "09", datetime(2018, 1, 5, 23, 50), datetime(2018, 1, 6, 0, 12))
    ]


@pytest.mark.parametrize(
    "text",
    [
        "station,valid,sknt,p01i\nORD,2024-07-01 03:51,M,T\n",
        "#DEBUG: Time Zone -> America/Chicago\nstation\tvalid\tsknt\tp01i\nORD\t2024-06-30 22:51\tnull\t0.0001\n",
        "station,valid,sknt,p01i,metar\nORD,2024-06-30 22:51,,0.00,KORD 010351Z 10SM\n",
    ],
)
def test_asos_times_come_out_in_utc(read, text):
    parsed, _ = read(text)
    assert parsed.select("observed_at_utc", "wind_kt", "precipitation_mm").rows() == [
        (datetime(2024, 7, 1, 3, 51), None, 0)
    ]


@pytest.mark.parametrize(
    ("text", "has_times"),
    [
        ("a,b\n1.5,2\n0.5,\n3,1\n", False),
        (",a,b\n0,1.5,2\n1,0.5,NA\n2,3,1\n", False),
        ("Series\nwhen;a;b\n13.01.2024 01:00;1,5;2\n13.01.2024 02:00;0,5;\n13.01.2024 03:00;3;1\n", True),
    ],
)
def test_wide_tables(tmp_path, text, has_times):
    (tmp_path / "wide.csv").write_text(text)
    table, times = read_wide(tmp_path / "wide.csv", FileHints())
    assert table.to_dict(as_series=False) == {"a": [1.5, 0.5, 3], "b": [2, None, 1]}
    assert (times is not None) == has_times
