"""Times whole processes, with the peak memory of each one's tree, and prints results as Markdown tables."""

import contextlib
import math
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
import psutil

KNOCKON = Path(sys.executable).with_name("knockon")
_MOST_GB = 0.7 * psutil.virtual_memory().total / 1e9


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.{1 + (self.seconds < 1)}f} s, {self.peak_gb:.1f} GB"


class Failed(SystemExit):
    """Has what the program printed."""


class Stopped(Exception):
    """A program had passed its limit of time or memory."""


def _memory_gb(process: psutil.Process) -> float:
    with contextlib.suppress(psutil.Error):
        return sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]) / 1e9
    return 0


def measure(*command: object, limit_s: float = math.inf) -> Cost:
    start, peak = time.perf_counter(), 0.0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while True:
        try:
            output, errors = process.communicate(timeout=0.1)
            break
        except subprocess.TimeoutExpired:
            peak, seconds = max(peak, _memory_gb(process)), time.perf_counter() - start
            if seconds > limit_s or peak > _MOST_GB:
                for each in [*process.children(recursive=True), process]:
                    with contextlib.suppress(psutil.Error):
                        each.kill()
                process.communicate()
                raise Stopped(f"stopped at {Cost(seconds, peak, '')}") from None
    if process.returncode:
        raise Failed(errors)
    return Cost(time.perf_counter() - start, peak, output)


def measure_here(work: Callable[[], object]) -> Cost:
    """The memory is this whole process's, with what earlier work has left in it."""
    start, peaks, done = time.perf_counter(), [_memory_gb(psutil.Process())], threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            peaks.append(_memory_gb(psutil.Process()))

    threading.Thread(target=watch, daemon=True).start()
    try:
        work()
    finally:
        done.set()
    return Cost(time.perf_counter() - start, max(peaks), "")


def knockon(workspace: Path, *arguments: object) -> Cost:
    return measure(KNOCKON, "-w", workspace, *arguments)


def read(workspace: Path, query: str) -> pl.DataFrame:
    with duckdb.connect(workspace / "warehouse.duckdb", read_only=True, config={"memory_limit": "10GB"}) as connection:
        return connection.sql(query).pl()


def busiest_airports(workspace: Path) -> list[str]:
    return read(workspace, "select airport from marts.airports order by departures desc limit 10")["airport"].to_list()


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
