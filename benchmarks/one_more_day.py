"""Loading one more day, from the command line and through an open workspace, beside another release of knockon.

python benchmarks/one_more_day.py FOLDER_OF_A_YEAR_OF_PARQUET OTHER_KNOCKON_COMMAND
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
from measuring import KNOCKON, measure, print_table

import knockon

DAYS = range(21, 32)


def main(source: Path, other: Path) -> None:
    *months, december = sorted(source.glob("*.parquet"))
    flights, rows = pl.read_parquet(december), []
    for label, earlier in (("20 days", []), ("A year", months)):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            flights.filter(pl.col("DAYOFMONTH") < DAYS[0]).write_parquet(folder / "start.parquet")
            days = [folder / f"{day}.csv" for day in DAYS]
            for day, file in zip(DAYS, days, strict=True):
                flights.filter(DAYOFMONTH=day).write_csv(file)
            commands = {"other": other, "ours": KNOCKON}
            first = [
                measure(command, "-w", folder / name, "load", *earlier, folder / "start.parquet")
                for name, command in commands.items()
            ]
            os.sync()
            typed = [
                [measure(command, "-w", folder / name, "load", day).seconds for name, command in commands.items()]
                for day in days[:5]
            ]
            warm = []
            with knockon.open(folder / "ours") as ws:
                for day in days[5:]:
                    start = time.perf_counter()
                    ws.load(day)
                    warm.append(time.perf_counter() - start)
        theirs, ours = map(statistics.median, zip(*typed, strict=True))
        times = [f"{seconds:.2f} s ({seconds / theirs:.2f})" for seconds in (ours, statistics.median(warm[1:]))]
        rows.append((label, *(f"{cost.seconds:.1f} s" for cost in first), f"{theirs:.2f} s", *times))
    print_table(("Loaded", "First load, other", "Ours", "One more day, other", "Ours", "Through an open ws"), rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
