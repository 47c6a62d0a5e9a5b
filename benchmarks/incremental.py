"""Adds a month to one simulated year of flights and to ten.

python benchmarks/incremental.py FOLDER

It keeps the files and the two workspaces there, which take 20 GB.
"""

import calendar
import re
import shutil
import sys
from pathlib import Path

from measuring import knockon, print_table

YEARS = range(2013, 2023)


def simulated_flights(folder: Path, year: int, days: int | None = None) -> Path:
    """As many flights a day as BTS has had in recent years."""
    file = folder / (f"{year}-{days}" if days else str(year)) / "simulated-flights.csv"
    if not file.exists():
        size = ("--airports", 340, "--flights-a-day", 19_200, "--days", days or 365 + calendar.isleap(year))
        knockon(folder, "simulate", "network", "--out", file.parent, *size, "--stations", 0, "--from", f"{year}-01-01")
    return file


def main(folder: Path) -> None:
    month, rows, own_seconds = simulated_flights(folder, YEARS.stop, 31), [], []
    for years in (YEARS[-1:], YEARS):
        workspace = folder / f"workspace-{len(years)}"
        shutil.rmtree(workspace, ignore_errors=True)
        first = knockon(workspace, "load", *(simulated_flights(folder, year) for year in years))
        added = knockon(workspace, "load", month)
        copying = re.search(
            r"to publish it took ([\d.]+) s", added.output
        )  # Shorter than a second, it is not reported.
        own_seconds.append(added.seconds - (float(copying[1]) if copying else 0))
        size = f"{(workspace / 'warehouse.duckdb').stat().st_size / 1e9:.1f} GB"
        rows.append((len(years), first, size, added, f"{copying[1]} s" if copying else "under 1 s"))
    print_table(("Years", "First load", "File", "Adding a month", "Of that, the copy"), rows)
    print(f"Without the copy, the month takes {own_seconds[1] / own_seconds[0]:.2f} times as long.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
