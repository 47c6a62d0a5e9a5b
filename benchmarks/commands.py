"""Times every command, end to end, on simulated flights of three sizes, with its peak memory.

python benchmarks/commands.py FOLDER [--size small|year|decade]... [--only WORDS]... [--skip WORDS]...
    [--way command|python]... [--other KNOCKON] [--peers]

The Python calls share one process. --other times another release's command after each.
--peers times each one's peer at the size of a year; a decade's limit is twelve times that year.
The files and workspaces stay in FOLDER. A decade's take 35 GB, and each further workspace 15 GB.
"""

import argparse
import math
import re
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import peers
from measuring import KNOCKON, Cost, Failed, Stopped, measure, measure_here, print_table
from sizes import LAST_YEAR, SIZES, inputs_of

from knockon import open as open_workspace

Inputs = dict[str, list[Path]]
_QUICK_RUNS = 7


@dataclass(frozen=True)
class Call:
    command: str
    peer: peers.Peer
    argument: str | None = None  # A key of the inputs, or else itself.
    options: dict[str, object] = field(default_factory=dict)
    is_new: bool = False  # Version 0.1.0 lacks it.
    is_quick: bool = False  # One run would be mostly noise, so the median of several counts.
    learns: bool = False
    # What later rows need of a release that did not finish this one, given the call, the program and the workspace.
    make_up: Callable[[Call, Path, Path], object] | None = None

    def arguments(self, inputs: Inputs) -> list[object]:
        return [] if self.argument is None else list(inputs.get(self.argument, [self.argument]))

    def given(self, workspace: Path) -> dict[str, object]:
        return {name: workspace / str(value) if name == "out" else value for name, value in self.options.items()}

    def words(self, workspace: Path, inputs: Inputs) -> list[object]:
        flags = [
            {True: f"--{name}", False: f"--no-{name}"}[value] if isinstance(value, bool) else f"--{name}={value}"
            for name, value in (
                (name.strip("_").replace("_", "-"), value) for name, value in self.given(workspace).items()
            )
        ]
        return ["-w", workspace, *self.command.split(), *self.arguments(inputs), *flags]


def _learn_from_less(call: Call, program: Path, workspace: Path) -> None:
    time_call(replace(call, options=call.options | {"from_": f"{LAST_YEAR}-11-01"}), program, workspace, {})


def _keep_out_of_refresh(call: Call, program: Path, workspace: Path) -> None:
    (workspace / "knockon.toml").write_text("[refresh]\njobs = []\n")


ATL, DECEMBER = {"airport": "ATL"}, {"from_": f"{LAST_YEAR}-12-01", "to": f"{LAST_YEAR}-12-31"}
NEXT_MONTH = {"from_": f"{LAST_YEAR + 1}-01-01", "to": f"{LAST_YEAR + 1}-01-31"}
ONE_DAY = {"date": f"{LAST_YEAR}-12-20"}
CALLS = {
    "simulate network": Call("simulate network", peers.READING, options={"out": "network"}),
    "simulate surface": Call("simulate surface", peers.READING, options={"out": "surface"}),
    "load --dry-run": Call("load", peers.READING, "month", {"dry_run": True}, is_new=True),
    "load": Call("load", peers.LOAD, "flights"),
    "load weather": Call("load", peers.WEATHER, "weather"),
    "load one more month": Call("load", peers.LOAD, "month"),
    "unload": Call("unload", peers.PUBLISHING, "month"),
    "sql": Call("sql", peers.START, "select count(*) from marts.flights", is_quick=True),
    "status": Call("status", peers.START, is_quick=True),
    "dictionary": Call("dictionary", peers.START, is_quick=True),
    "simulate feed": Call("simulate feed", peers.READING, options={"out": "feed", **ONE_DAY}, is_new=True),
    "trace": Call("trace", peers.READING, options=ONE_DAY, is_new=True),
    "retime, a month": Call("retime", peers.PUBLISHING, options={"carrier": "X1", **DECEMBER}, is_new=True),
    "network": Call("network", peers.TIGRAMITE, learns=True, make_up=_keep_out_of_refresh),
    "network --method dtcn": Call("network", peers.TORCH, options={"method": "dtcn"}, learns=True),
    "copula": Call(
        "copula",
        peers.boosting("copula_features", "arrival_lateness_min", "true"),
        learns=True,
        make_up=_learn_from_less,
    ),
    "forecast": Call("forecast", peers.TORCH, is_new=True),
    "copula predict": Call("copula predict", peers.TORCH, "planned"),
    "copula scenarios": Call("copula scenarios", peers.TORCH),
    "taxi": Call(
        "taxi",
        peers.boosting("taxi_features", "taxi_out_min", "airport = 'ATL' and slice_min = 60"),
        options=ATL,
        learns=True,
    ),
    "twin": Call(
        "twin",
        peers.boosting("twin_features", "departure_delay_min", "airport = 'ATL'"),
        options=ATL,
        learns=True,
        make_up=_learn_from_less,
    ),
    "twin, stored model": Call("twin", peers.TORCH, options=ATL | {"retrain": False}),
    "optimize": Call("optimize", peers.TORCH, options=ATL | {"start": f"{LAST_YEAR}-12-20 14:00"}),
    "boarding": Call("boarding", peers.TORCH),
    "report": Call("report", peers.CHARTS),
    "refresh, the first": Call("refresh", peers.EMPTY_FLOW),
    "refresh, nothing new": Call("refresh", peers.EMPTY_FLOW),
    "prune": Call("prune", peers.PUBLISHING, options={"keep": 1}),
    "export": Call("export", peers.EXPORT, "parquet"),
    "fetch, a month": Call("fetch", peers.READING, "bts", NEXT_MONTH),
}


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        pass


@contextmanager
def _downloading_from(folder: Path, workspace: Path) -> Iterator[None]:
    """Meanwhile the workspace takes this folder, served on loopback, for BTS."""
    settings = workspace / "knockon.toml"
    before = settings.read_text()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings.write_text(f'[downloads]\nbts_url = "http://127.0.0.1:{server.server_port}"\n')
        try:
            yield
        finally:
            settings.write_text(before)
            server.shutdown()


def time_call(call: Call, program: Path | None, workspace: Path, inputs: Inputs, limit_s: float = math.inf) -> Cost:
    """Through this program, or else through the Python API."""
    inputs = inputs | {"parquet": [workspace / "parquet"]}

    def run() -> Cost:
        if program:
            return measure(program, *call.words(workspace, inputs), limit_s=limit_s)
        method = getattr(open_workspace(workspace), call.command.replace(" ", "_"))
        return measure_here(partial(method, *call.arguments(inputs), **call.given(workspace)))

    if call.command == "fetch":
        with _downloading_from(inputs["month"][0].parent, workspace):
            return run()
    costs = sorted((run() for _ in range(_QUICK_RUNS if call.is_quick else 1)), key=lambda cost: cost.seconds)
    return costs[len(costs) // 2]


def time_other(call: Call, program: Path, workspace: Path, inputs: Inputs, limit_s: float) -> str:
    if call.is_new:
        return "new"
    try:
        return str(time_call(call, program, workspace, inputs, limit_s))
    except (Stopped, Failed) as end:
        if call.make_up:
            call.make_up(call, program, workspace)
        return str(end) if isinstance(end, Stopped) else f"fails: {str(end).strip().splitlines()[-1]}"


def _with_copying(cost: Cost) -> str:
    copying = re.search(r"Copying the warehouse .* took (\S+ s)", cost.output)
    return f"{cost}, {copying[1]} copying" if copying else str(cost)


def time_size(name: str, chosen: list[str], options: argparse.Namespace) -> None:
    folder, ways, rows = options.folder.resolve(), options.way or ["command", "python"], []
    inputs = inputs_of(folder, SIZES[name])
    workspaces = {way: folder / f"{name}-{way}" for way in [*ways, *["other"] * bool(options.other)]}
    for workspace in workspaces.values() if "load" in chosen else ():
        shutil.rmtree(workspace, ignore_errors=True)
    has_peers = options.peers and name == "year"
    for label in chosen:
        call = CALLS[label]
        ours = [time_call(call, KNOCKON if way == "command" else None, workspaces[way], inputs) for way in ways]
        cells = [_with_copying(cost) for cost in ours]
        if options.other:
            # Learning from a decade can take it hours, so it is stopped once it is the slower.
            limit_s = ours[0].seconds if call.learns and name == "decade" else math.inf
            cells.append(time_other(call, options.other, workspaces["other"], inputs, limit_s))
        if has_peers:
            peer = measure(sys.executable, "-c", call.peer.program, workspaces[ways[0]], *call.arguments(inputs))
            cells.append(f"{peer.seconds:.1f} s, {call.peer.name} ({ours[0].seconds / peer.seconds:.1f}×)")
        rows.append((label, *cells))
        print(name, *rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print_table((name, *workspaces, *["peer"] * has_peers), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", action="append", choices=SIZES)
    parser.add_argument("--only", action="append", choices=CALLS)
    parser.add_argument("--skip", action="append", choices=CALLS, default=[])
    parser.add_argument("--way", action="append", choices=("command", "python"))
    parser.add_argument("--other", type=Path)
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args()
    # Or whoever came first would wait for the disk.
    measure(sys.executable, "-c", "import dbt.cli.main, great_expectations, lightgbm, numba, prefect, torch")
    for name in options.size or SIZES:
        time_size(name, [label for label in options.only or CALLS if label not in options.skip], options)


if __name__ == "__main__":
    main()
