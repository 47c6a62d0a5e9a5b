"""A year of full-width CSV through `knockon load`, beside a bare DuckDB script; then the quick commands.

python benchmarks/loading.py FOLDER_OF_A_YEAR_OF_PARQUET
"""

import statistics
import sys
import tempfile
from pathlib import Path

import duckdb
import peers
from measuring import KNOCKON, knockon, measure, print_table

BARE = peers.load(
    "FlightDate",
    "Reporting_Airline",
    "Flight_Number_Reporting_Airline",
    "Tail_Number",
    "CRSDepTime",
    "DepDelay",
    "ArrDelay",
)


def full_width_columns() -> dict[str, str]:
    """The monthly download's 109 columns, as SQL over the Data Expo's. Those that it lacks get values of usual size."""

    def clock(column: str) -> str:
        return f"lpad(({column})::varchar, 4, '0')"

    def decimal(column: str) -> str:
        return f"try_cast({column} as decimal(8, 2))"

    def later(column: str, minutes: str) -> str:
        start = f"try_cast({column} as integer)"
        total = f"(({start} // 100 * 60 + {start} % 100 + {minutes})::integer + 1440) % 1440"
        return clock(f"{total} // 60 * 100 + {total} % 60")

    columns = {"Year": "year", "Quarter": "(month + 2) // 3", "Month": "month", "DayofMonth": "dayofmonth"}
    columns |= {"DayOfWeek": "dayofweek", "FlightDate": "make_date(year, month, dayofmonth)"}
    columns |= {"Reporting_Airline": "uniquecarrier", "DOT_ID_Reporting_Airline": "19805"}
    columns |= {"IATA_CODE_Reporting_Airline": "uniquecarrier", "Tail_Number": "tailnum"}
    columns |= {"Flight_Number_Reporting_Airline": "flightnum::varchar"}
    for end in ("Origin", "Dest"):
        airport_id = f"10000 + ascii({end}) % 32 * 1024 + ascii({end}[2]) % 32 * 32 + ascii({end}[3]) % 32"
        columns |= {f"{end}AirportID": airport_id, f"{end}AirportSeqID": f"({airport_id}) * 100"}
        columns |= {f"{end}CityMarketID": airport_id, end: end, f"{end}CityName": "'Minneapolis, MN'"}
        columns |= {
            f"{end}State": "'MN'",
            f"{end}StateFips": "'27'",
            f"{end}StateName": "'Minnesota'",
            f"{end}Wac": "63",
        }
    for event, groups in (("Dep", "DepartureDelayGroups"), ("Arr", "ArrivalDelayGroups")):
        columns |= {
            f"CRS{event}Time": clock(f"crs{event}time"),
            f"{event}Time": clock(f"nullif({event}time::varchar, '')"),
        }
        columns |= {f"{event}Delay": decimal(f"{event}delay"), f"{event}Del15": decimal(f"{event}delay >= 15")}
        columns |= {f"{event}DelayMinutes": decimal(f"if({event}delay < 0, 0, {event}delay)")}
        columns |= {groups: f"{event}delay::integer // 15", f"{event}TimeBlk": "'0900-0959'"}
    columns |= {"WheelsOff": later("deptime", "taxiout"), "WheelsOn": later("arrtime", "-taxiin")}
    measures = "TaxiOut TaxiIn Cancelled Diverted CRSElapsedTime ActualElapsedTime AirTime Distance CarrierDelay"
    measures += " WeatherDelay NASDelay SecurityDelay LateAircraftDelay"
    columns |= {name: decimal(name) for name in measures.split()}
    columns |= {"CancellationCode": "cancellationcode", "Flights": "1.00", "DistanceGroup": "distance::integer // 250"}
    columns |= {"FirstDepTime": "''", "TotalAddGTime": "null", "LongestAddGTime": "null", "DivAirportLandings": "0"}
    columns |= {f"Div{name}": "null" for name in ("ReachedDest", "ActualElapsedTime", "ArrDelay", "Distance")}
    for stop in range(1, 6):
        columns |= {f"Div{stop}{name}": "''" for name in ("Airport", "WheelsOn", "WheelsOff", "TailNum")}
        columns |= {f"Div{stop}{name}": "null" for name in ("AirportID", "AirportSeqID", "TotalGTime", "LongestGTime")}
    return columns


def write_full_width(source: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    columns = full_width_columns()
    select = ", ".join(f'{sql} as "{name}"' for name, sql in columns.items())
    for month in sorted(source.glob("*.parquet")):
        rows = duckdb.read_parquet(str(month)).project(select)
        quoted = ", ".join(
            f'"{name}"' for name, kind in zip(rows.columns, rows.types, strict=True) if kind == "VARCHAR"
        )
        duckdb.execute(f"copy rows to ? (force_quote ({quoted}))", [str(folder / f"{month.stem}.csv")])


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_full_width(source, folder / "csv")
        size = sum(file.stat().st_size for file in (folder / "csv").iterdir()) / 1e9
        rows = []
        for attempt in range(2):
            bare = measure(sys.executable, "-c", BARE.program, folder, *(folder / "csv").iterdir())
            ours = knockon(folder / f"workspace{attempt}", "load", folder / "csv")
            rows.append((f"{size:.1f} GB", bare, ours, f"{ours.seconds / bare.seconds:.2f}"))
        print_table(("CSV", "Bare DuckDB", "knockon load", "Ratio"), rows)

        def median(*command: object) -> float:
            return statistics.median(measure(*command).seconds for _ in range(15))

        floor = median(sys.executable, "-c", "import duckdb")
        commands = (["--help"], ["sql", "select count(*) from marts.flights"], ["status"])
        times = [(command[0], median(KNOCKON, "-w", folder / "workspace0", *command)) for command in commands]
        print_table(("Command", "Seconds", "× import duckdb"), [(c, f"{t:.2f}", f"{t / floor:.1f}") for c, t in times])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
