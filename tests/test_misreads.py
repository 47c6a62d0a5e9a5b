"""Nothing is dropped or invented in silence."""

from datetime import date, datetime

import polars as pl
import pytest
from conftest import HEADER, flight
from test_readers import workbook

from knockon.warehouse.errors import UnreadableFile

CLOCKS = (
    "FL_DATE,OP_CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,DEP_TIME,DEP_DELAY,TAXI_OUT,CRS_ARR_TIME,ARR_TIME,ARR_DELAY,"
)
CLOCKS += "CRS_ELAPSED_TIME,ACTUAL_ELAPSED_TIME,CANCELLED,DIVERTED"
# The flight left 20 minutes late, taxied for 12 and arrived 30 late. Each case is its row, what comes of it, and its doubts.
SLIPS = [
    ("1400,1420,20,12,1600,1630,30,120,130", (20, 12, 30), 0),
    ("1400,1420,9999,12,1600,1630,-32768,120,130", (20, 12, 30), 2),
    ("1400,1420,999,999,1600,1630,999,120,130", (20, None, 30), 3),
    ("1400,9999,-999,12,1600,,-9999,120,", (None, 12, None), 3),
    ("1400,,-888,12,1600,,-888,120,130", (None, 12, None), 2),
    ("1400,1420,200,12,1600,1630,30,120,130", (20, 12, 30), 1),  # The elapsed times side with the clock,
    ("1400,1820,20,12,1600,1630,30,120,130", (20, 12, 30), 1),  # or with the delay.
    ("1400,1420,200,12,1600,1630,30,120,", (None, 12, None), 2),
    ("1400,1420,20,12,1600,1630,30,12,130", (20, 12, 30), 1),
    ("1400,0639,999,12,1600,0849,1009,120,130", (999, 12, 1009), 0),
    ("1400,2100,-1020,12,1600,2310,-1010,120,130", (420, 12, 430), 0),
]


def test_codes_and_contradictions_become_unknown_and_are_counted(workspace):
    rows = [f"2024-01-15,AA,{number},BOS,DCA,{row},0,0" for number, (row, *_) in enumerate(SLIPS)]
    weather = workspace.write("weather.csv", "station,valid,sknt,p01i", "BOS,2024-01-15 12:54,9999,99999")
    told = workspace.run("load", workspace.write("slips.csv", CLOCKS, *rows), weather).out
    found = "select departure_delay_min, taxi_out_min, arrival_delay_min from marts.flights order by flight_number"
    assert workspace.rows(found) == [expected for _, expected, _ in SLIPS]
    assert workspace.one("select min(scheduled_arrival_utc) from marts.flights") == datetime(2024, 1, 15, 21)
    doubts = dict(
        workspace.rows("select line - 2, count(*) from ops.doubted_values where path like '%slips.csv' group by 1")
    )
    assert [doubts.get(number, 0) for number in range(len(SLIPS))] == [count for *_, count in SLIPS]
    assert (
        "10 values read as unknown" in told
        and "2 values read as unknown, in ops.doubted_values, such as precip" in told
    )


VRA = "ICAO Empresa Aérea;Número Voo;ICAO Aeródromo Origem;ICAO Aeródromo Destino;Partida Prevista;Partida Real;"
VRA += "Chegada Prevista;Chegada Real;Situação Voo"


def test_brazils_table_is_in_brasilia_time_and_a_slip_of_a_day_spoils_both_ends(workspace):
    due = "SBEG;SBBR;02/05/2019 10:00;{};02/05/2019 13:00;{}"
    rows = [
        f"GLO;1;{due.format('02/05/2019 10:07', '02/05/2019 13:02')};REALIZADO",
        f"GLO;Z2002;{due.format('01/05/2019 10:07', '01/05/2019 13:02')};REALIZADO",
        f"GLO;G33003;{due.format('02/05/2019 10:07', '03/05/2019 13:02')};REALIZADO",
        f"GLO;3004;{due.format('', '')};CANCELADO",
        "GLO;5;SBEG;SBBR;;02/05/2019 10:07;;02/05/2019 13:02;REALIZADO",
    ]
    (file := workspace.root / "vra.csv").write_bytes("\n".join([VRA, *rows, ""]).encode("cp1252"))
    assert "has no scheduled departure" in workspace.run("load", file).out
    assert workspace.rows(
        "select flight_number, status, departure_delay_min, arrival_delay_min from marts.flights order by 1"
    ) == [
        (1, "arrived", 7, 2),
        (2002, "arrived", None, None),
        (3003, "arrived", None, None),
        (3004, "cancelled", None, None),
    ]
    assert workspace.one("select distinct scheduled_departure_utc from marts.flights") == datetime(2019, 5, 2, 13)


def test_eurocontrols_archive_is_in_utc_and_day_first(read):
    header = "ECTRL ID,ADEP,ADES,FILED OFF BLOCK TIME,FILED ARRIVAL TIME,ACTUAL OFF BLOCK TIME,ACTUAL ARRIVAL TIME,AC Operator"
    parsed, _ = read(
        f"{header}\n7,EDDF,LEMD,01-03-2019 23:50:00,02-03-2019 02:10:00,02-03-2019 00:05:00,02-03-2019 02:31:40,ZZZ\n"
    )
    assert parsed.select("flight_date", "clock_zone", "carrier", "departure", "arrival").row(0) == (
        date(2019, 3, 1),
        "UTC",
        None,
        1445,
        1591,
    )


STATISTICS = (
    "Carrier Code,Date (DD/MM/YYYY),Flight Number,Destination Airport,Scheduled departure time,Actual departure time"
)


@pytest.mark.parametrize("delay", ["", ",0"])
def test_a_departure_at_0000_in_detailed_statistics_is_a_cancellation(read, delay):
    header = STATISTICS + ",Departure delay (Minutes)" * bool(delay)
    parsed, _ = read(
        f"{header}\nAA,02-03-2024,1,JFK,08:15,00:00{delay}\nAA,02-03-2024,2,JFK,08:15,08:15{delay}\n", airport="LAX"
    )
    assert parsed.select("flight_date", "is_cancelled", "departure").rows() == [
        (date(2024, 3, 2), True, None),
        (date(2024, 3, 2), None, 495),
    ]


@pytest.mark.parametrize(
    ("due", "left"), [("7.00", "7.25"), ("07.00.00", "07.25.00"), ("2024-01-15 07.00", "2024-01-15 07.25.00")]
)
def test_times_with_dots(read, due, left):
    parsed, _ = read(f"date,origin,dest,scheduled_departure,actual_departure\n2024-01-15,TUN,ORY,{due},{left}\n")
    assert parsed.select("scheduled_departure", "departure").row(0) == (420, 445)


def test_only_a_plan_can_lie_in_the_future(read):
    flown = flight().replace("2024", "2094")
    parsed, [rejected] = read("\n".join([HEADER, flown, flown.replace(",5,", ",,"), ""]))
    assert (parsed["line"].item(), rejected.reason) == (3, "flew in the future")


def test_an_encoding_can_be_named(read):
    content = "date,origin,dest,scheduled_departure,tail_number\n2024-01-15,SVO,LED,0900,Борт\n".encode("cp1251")
    assert read(content, encoding="cp1251")[0]["tail_number"].item() == "БОРТ"
    with pytest.raises(UnreadableFile, match="--encoding"):
        read(b"a,b\n\x81\x20\x8d\xff\n")


def test_partitioned_and_linked_folders_load_and_what_is_left_out_is_named(workspace, tmp_path):
    rows = pl.read_csv("\n".join([HEADER, flight(15), flight(16).replace("AA", "B6")]).encode())
    rows.with_columns(pl.lit(3).alias("Sched Arr Delay?"), REG=pl.col("TAIL_NUM")).drop("TAIL_NUM").write_parquet(
        tmp_path / "parts", partition_by=["FL_DATE", "OP_UNIQUE_CARRIER"]
    )
    (folder := workspace.root / "files").mkdir()
    (folder / "linked").symlink_to(tmp_path / "parts")
    (folder / "loop").symlink_to(folder)
    (folder / ".old").mkdir()
    (folder / "book.xlsx").write_bytes(workbook([["About"]], [HEADER.split(","), flight(17).split(",")]))
    told = workspace.run("load", folder).out
    assert workspace.rows("select day(flight_date), carrier from marts.flights order by 1") == [
        (15, "AA"),
        (16, "B6"),
        (17, "AA"),
    ]
    assert "sheet 'Sheet1'" in told and ".old" in told and "and 1 more: the columns 'Sched Arr Delay?', 'REG'" in told
    assert "'REG' looks like tail_number" in told


def test_a_dry_run_shows_the_first_rows_and_makes_no_workspace(absent, tmp_path):
    (file := tmp_path / "feed.csv").write_text(
        "\n".join([HEADER + ",ATD", flight() + ",0905", flight(delay="?") + ",", ""])
    )
    told = absent.run("load", "--dry-run", file).out
    assert "Of its first 2 rows, 1 would be rejected" in told and "'ATD' looks like departure" in told
    assert ["scheduled_departure", "CRS_DEP_TIME", "09:00"] in [line.split() for line in told.splitlines()]
    assert not absent.root.exists()


def test_a_renamed_airport_keeps_one_history(workspace):
    flights = workspace.write(
        "flights.csv", HEADER, flight(15, origin="PBI"), flight(16, origin="DJT"), flight(17, origin="KPBI")
    )
    weather = workspace.write("weather.csv", "station,valid,sknt", "PBI,2024-01-15 12:53,5", "DJT,2024-01-16 12:53,6")
    workspace.run("load", flights, weather)
    assert workspace.rows("select origin, count(*) from marts.flights group by 1") == [("PBI", 3)]
    joined = (
        "select count(distinct station), count(*) from marts.weather_hourly semi join marts.flights on airport = origin"
    )
    assert workspace.one(joined) == (1, 2)


def test_a_mapped_file_with_a_publishers_headers_keeps_that_publishers_clock(workspace):
    columns = ['origin = "De"', 'dest = "Para"', 'scheduled_departure = "Partida Prevista"']
    workspace.write("knockon.toml", "[mappings.vra.columns]", *columns)
    workspace.run("load", workspace.write("vra.csv", "De;Para;Partida Prevista", "SBSP;SBRJ;02/06/2018 09:00"))
    assert workspace.one("select scheduled_departure_utc::varchar from marts.flights") == "2018-06-02 12:00:00"
