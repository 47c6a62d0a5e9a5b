"""A simulated year of 7 million flights, and then the weather of 1,000 stations for it."""

import tempfile
from pathlib import Path

from measuring import knockon, print_table

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        size = ("--airports", 340, "--days", 365, "--flights-a-day", 19_200, "--stations", 1000)
        knockon(folder, "simulate", "network", "--out", folder / "files", *size)
        flights, weather = (
            knockon(folder, "load", folder / f"files/simulated-{kind}.csv") for kind in ("flights", "weather")
        )
        print(knockon(folder, "sql", "select count(*), avg(route_cells) from marts.flight_weather").output)
    print_table(
        ("Load flights", "Load weather, with summaries", "Ratio"),
        [(flights, weather, f"{weather.seconds / flights.seconds:.2f}")],
    )
