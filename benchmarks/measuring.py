"""Times whole processes, with the peak memory of each one's tree, and prints results as Markdown tables."""

import contextlib
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import polars as pl
import psutil

KNOCKON = Path(sys.executable).with_name("knockon")


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_gb: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_gb:.1f} GB"


def measure(*command: object) -> Cost:
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    while True:
        try:
            output, errors = process.communicate(timeout=0.1)
            break
        except subprocess.TimeoutExpired:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
    if process.returncode:
        raise SystemExit(errors)
    return Cost(time.perf_counter() - start, peak / 1e9, output)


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
