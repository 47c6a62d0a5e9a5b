"""Times every command, end to end, on simulated flights of three sizes, with its peak memory.

python benchmarks/commands.py FOLDER [--size small|year|decade]... [--only WORDS]... [--skip WORDS]...
    [--other KNOCKON] [--api] [--peers]

--other times another release's command beside each. --api also times the same calls in one Python process.
--peers times each one's peer at the size of a year; a decade's limit is ten times that.
The files and workspaces stay in FOLDER. A decade's take 35 GB, and each further workspace 15 GB.
"""

import argparse
import calendar
import re
import shutil
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import peers
import polars as pl
from measuring import knockon, measure, print_table

from knockon import open as open_workspace

LAST_YEAR = 2022
_PLANNED_COLUMNS = "^(FL_DATE|OP_.*|TAIL_NUM|ORIGIN|DEST|CRS_.*|DISTANCE|SIMULATED)$"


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


@dataclass(frozen=True)
class Call:
    command: str
    argument: str | None = None  # A key of `inputs`, or else itself.
    options: dict[str, object] = field(default_factory=dict)
    peer: peers.Peer | None = None
    is_new: bool = False  # Version 0.1.0 lacks it.

    def arguments(self, inputs: dict[str, list[Path]]) -> list[object]:
        return [] if self.argument is None else list(inputs.get(self.argument, [self.argument]))

    def given(self, inputs: dict[str, list[Path]]) -> dict[str, object]:
        return self.options | ({"out": inputs["simulated"][0]} if "out" in self.options else {})

    def words(self, inputs: dict[str, list[Path]]) -> list[object]:
        flags = [
            {True: f"--{name}", False: f"--no-{name}"}[value] if isinstance(value, bool) else f"--{name}={value}"
            for name, value in (
                (name.strip("_").replace("_", "-"), value) for name, value in self.given(inputs).items()
            )
        ]
        return [*self.command.split(), *self.arguments(inputs), *flags]


ATL, DECEMBER = {"airport": "ATL"}, {"from_": f"{LAST_YEAR}-12-01", "to": f"{LAST_YEAR}-12-31"}
CALLS = {
    "simulate network": Call("simulate network", options={"out": "simulated"}),
    "load --dry-run": Call("load", "month", {"dry_run": True}, is_new=True),
    "load": Call("load", "flights", peer=peers.LOAD),
    "load weather": Call("load", "weather"),
    "load one more month": Call("load", "month"),
    "unload": Call("unload", "month"),
    "sql": Call("sql", "select count(*) from marts.flights", peer=peers.START),
    "status": Call("status", peer=peers.START),
    "dictionary": Call("dictionary", peer=peers.START),
    "trace": Call("trace", options={"date": f"{LAST_YEAR}-12-20"}, peer=peers.START, is_new=True),
    "retime, a month": Call("retime", options={"carrier": "X1", **DECEMBER}, is_new=True),
    "network": Call("network", peer=peers.TIGRAMITE),
    "network --method dtcn": Call("network", options={"method": "dtcn"}),
    "copula": Call("copula", peer=peers.boosting("copula_features", "arrival_lateness_min", "true")),
    "forecast": Call("forecast", is_new=True),
    "copula predict": Call("copula predict", "planned"),
    "copula scenarios": Call("copula scenarios"),
    "taxi": Call(
        "taxi", None, ATL, peers.boosting("taxi_features", "taxi_out_min", "airport = 'ATL' and slice_min = 60")
    ),
    "twin": Call("twin", None, ATL, peers.boosting("twin_features", "departure_delay_min", "airport = 'ATL'")),
    "twin, stored model": Call("twin", None, ATL | {"retrain": False}, peers.TORCH),
    "optimize": Call("optimize", None, ATL | {"start": f"{LAST_YEAR}-12-20 14:00"}, peers.TORCH),
    "boarding": Call("boarding"),
    "report": Call("report", peer=peers.CHARTS),
    "refresh, the first": Call("refresh"),
    "refresh, nothing new": Call("refresh", peer=peers.EMPTY_FLOW),
    "prune": Call("prune", options={"keep": 1}),
    "export": Call("export", "parquet", peer=peers.EXPORT),
}


def inputs_of(folder: Path, size: Size) -> dict[str, list[Path]]:
    years = [
        size.files(folder, year, weather=year == LAST_YEAR) for year in range(LAST_YEAR - size.years + 1, LAST_YEAR + 1)
    ]
    day = size.files(folder, LAST_YEAR + 1, 1)
    plan = pl.read_csv(day / "simulated-flights.csv", infer_schema=False).select(pl.col(_PLANNED_COLUMNS))
    plan.write_csv(day / "planned.csv")
    return {
        "flights": [year / "simulated-flights.csv" for year in years],
        "weather": [years[-1] / "simulated-weather.csv"],
        "month": [size.files(folder, LAST_YEAR + 1, 31) / "simulated-flights.csv"],
        "planned": [day / "planned.csv"],
    }


def time_size(name: str, chosen: list[str], options: argparse.Namespace) -> None:
    folder, rows = options.folder.resolve(), []
    inputs = inputs_of(folder, SIZES[name])
    ours, theirs, python = workspaces = [folder / f"{name}{whose}" for whose in ("", "-other", "-api")]
    for workspace in workspaces if "load" in chosen else ():
        shutil.rmtree(workspace, ignore_errors=True)

    def within(workspace: Path) -> dict[str, list[Path]]:
        return inputs | {name: [workspace / name] for name in ("parquet", "simulated")}

    for label in chosen:
        call, beside = CALLS[label], {"api": "", "other": "", "peer": ""}
        cost = knockon(ours, *call.words(within(ours)))
        if options.api:
            start = time.perf_counter()
            getattr(open_workspace(python), call.command.replace(" ", "_"))(
                *call.arguments(within(python)), **call.given(within(python))
            )
            beside["api"] = f"{time.perf_counter() - start:.2f} s"
        if options.other and not call.is_new:
            beside["other"] = str(measure(options.other, "-w", theirs, *call.words(within(theirs))))
        if name == "year" and call.peer and options.peers:
            seconds = measure(sys.executable, "-c", call.peer.program, ours, *inputs["flights"]).seconds
            beside["peer"] = f"{seconds:.1f} s, {call.peer.name} ({cost.seconds / seconds:.1f}×)"
        copying = re.search(r"Copying the warehouse .* took (\S+ s)", cost.output)
        rows.append((label, cost, copying[1] if copying else "", *beside.values()))
        print(name, *rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print_table((name, "Command", "Of that, copying", "Python", "Other release", "Peer"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", action="append", choices=SIZES)
    parser.add_argument("--only", action="append", choices=CALLS)
    parser.add_argument("--skip", action="append", choices=CALLS, default=[])
    parser.add_argument("--other", type=Path)
    parser.add_argument("--api", action="store_true")
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args()
    for name in options.size or SIZES:
        time_size(name, [label for label in options.only or CALLS if label not in options.skip], options)


if __name__ == "__main__":
    main()
