"""Times every command, end to end, on simulated flights of three sizes, with its peak memory.

python benchmarks/commands.py FOLDER [--size small|year|decade]... [--only WORDS]... [--skip WORDS]...

The files and workspaces stay in FOLDER, and take 25 GB. Peers run at the size of a year; a decade's limit is ten times that.
"""

import argparse
import calendar
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import peers
from measuring import Cost, knockon, measure, print_table

LAST_YEAR = 2022


@dataclass(frozen=True)
class Size:
    years: int
    airports: int
    flights_a_day: int

    def files(self, folder: Path, year: int, days: int | None = None, weather: bool = False) -> Path:
        place = folder / f"{self.airports}-airports-{year}-{days or 'whole'}"
        if not place.exists():
            options = {"airports": self.airports, "flights-a-day": self.flights_a_day, "from": f"{year}-01-01"}
            options |= {"days": days or 365 + calendar.isleap(year), "stations": self.airports * weather}
            knockon(
                folder, "simulate", "network", "--out", place, *(f"--{name}={value}" for name, value in options.items())
            )
        return place


# A year has as many flights as BTS has had lately. Only the last year has weather.
SIZES = {"small": Size(1, 12, 300), "year": Size(1, 340, 19_200), "decade": Size(10, 340, 19_200)}
COMMANDS = {
    "load": ("load {flights}", peers.LOAD),
    "load weather": ("load {weather}", None),
    "load one more month": ("load {month}", None),
    "unload": ("unload {month}", None),
    "--help": ("--help", peers.START),
    "sql": ("sql 'select count(*) from marts.flights'", peers.START),
    "status": ("status", peers.START),
    "dictionary": ("dictionary", peers.START),
    "network": ("network", peers.TIGRAMITE),
    "network --method dtcn": ("network --method dtcn", 1200),
    "copula": ("copula", peers.boosting("copula_features", "arrival_lateness_min", "true")),
    "forecast": ("forecast", None),
    "copula predict": ("copula predict {planned}", None),
    "copula scenarios": ("copula scenarios", None),
    "taxi": (
        "taxi --airport ATL",
        peers.boosting("taxi_features", "taxi_out_min", "airport = 'ATL' and slice_min = 60"),
    ),
    "twin": ("twin --airport ATL", peers.boosting("twin_features", "departure_delay_min", "airport = 'ATL'")),
    "twin, stored model": ("twin --airport ATL --no-retrain", peers.TORCH),
    "optimize": (f"optimize --airport ATL --start '{LAST_YEAR}-12-20 14:00'", peers.TORCH),
    "boarding": ("boarding", 60),
    "report": ("report", peers.CHARTS),
    "refresh, the first": ("refresh", None),
    "refresh, nothing new": ("refresh", peers.EMPTY_FLOW),
    "prune": ("prune --keep 1", None),
    "export": ("export {folder}/parquet", peers.EXPORT),
}


def time_size(folder: Path, name: str, chosen: list[str]) -> dict[str, tuple[Cost, str]]:
    size, workspace = SIZES[name], folder / name
    years = [
        size.files(folder, year, weather=year == LAST_YEAR) for year in range(LAST_YEAR - size.years + 1, LAST_YEAR + 1)
    ]
    paths = {
        "flights": [year / "simulated-flights.csv" for year in years],
        "weather": [years[-1] / "simulated-weather.csv"],
        "month": [size.files(folder, LAST_YEAR + 1, 31) / "simulated-flights.csv"],
        "planned": [size.files(folder, LAST_YEAR + 1, 1) / "simulated-flights.csv"],
        "folder": [workspace],
    }
    if "load" in chosen:
        shutil.rmtree(workspace, ignore_errors=True)
    costs = {}
    for command in chosen:
        line, peer = COMMANDS[command]
        cost = knockon(
            workspace, *shlex.split(line.format(**{key: shlex.join(map(str, own)) for key, own in paths.items()}))
        )
        beside = f"{peer} s, its limit" if isinstance(peer, int) else ""
        if name == "year" and isinstance(peer, peers.Peer):
            theirs = measure(sys.executable, "-c", peer.program, workspace, *paths["flights"]).seconds
            beside = f"{theirs:.1f} s, {peer.name} ({cost.seconds / theirs:.1f}×)"
        costs[command] = (cost, beside)
        print(f"{name}: {command}: {cost}; copying {copying_s(cost)} s; {beside}", file=sys.stderr, flush=True)
    return costs


def copying_s(cost: Cost) -> float:
    """A copy of under a second is not reported."""
    found = re.search(r"to publish it took ([\d.]+) s", cost.output)
    return float(found[1]) if found else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", action="append", choices=SIZES)
    parser.add_argument("--only", action="append", choices=COMMANDS)
    parser.add_argument("--skip", action="append", choices=COMMANDS, default=[])
    options = parser.parse_args()
    chosen = [command for command in options.only or COMMANDS if command not in options.skip]
    sizes = {name: time_size(options.folder.resolve(), name, chosen) for name in options.size or SIZES}
    rows = [
        (command, *(costs[command][0] for costs in sizes.values()), max(costs[command][1] for costs in sizes.values()))
        for command in chosen
    ]
    print_table(("Command", *sizes, "Peer or limit, for a year"), rows)
    if {"year", "decade"} <= set(sizes) and "load one more month" in chosen:
        year, decade = (sizes[name]["load one more month"][0] for name in ("year", "decade"))
        ratio = (decade.seconds - copying_s(decade)) / (year.seconds - copying_s(year))
        print(f"Less its {copying_s(decade)} s of copying, one more month takes {ratio:.2f} times as long in a decade.")


if __name__ == "__main__":
    main()
