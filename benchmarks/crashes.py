"""Kills loads and jobs at random moments, and checks the published file and the next command each time.

python benchmarks/crashes.py [KILLS]
"""

import contextlib
import io
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import duckdb
from measuring import KNOCKON, knockon, print_table

from knockon.cli.main import Call, app_for


def contents(workspace: Path) -> list[tuple]:
    """Every table's size, and a hash of every row of those that hold no times or run ids."""
    with duckdb.connect(workspace / "warehouse.duckdb", read_only=True) as connection:
        tables = connection.sql("select schema_name, table_name from duckdb_tables() order by all").fetchall()
        rows = "select '{0}.{1}', count(*), bit_xor(hash({2})) from {0}.{1} as whole_row"
        steady = {("marts", "flights"), ("marts", "delay_series"), ("marts", "rotation_flows"), ("raw", "flights")}
        return [
            connection.sql(rows.format(*table, "whole_row" if table in steady else "0")).fetchall()[0]
            for table in tables
        ]


def next_command(workspace: Path, *arguments: object) -> None:
    """In this process, where the validator stays warm."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        words = ["-w", str(workspace), *map(str, arguments)]
        app_for(words)(words, standalone_mode=False, obj=Call())


def main(folder: Path, kills: int) -> None:
    workspace, start, luck = folder / "workspace", folder / "start.duckdb", random.Random(0)
    for name, first in (("old", "2023-01-01"), ("new", "2023-02-20")):
        knockon(
            folder,
            "simulate",
            "network",
            "--out",
            folder / name,
            "--airports",
            12,
            "--days",
            50,
            "--stations",
            0,
            "--from",
            first,
        )
    knockon(workspace, "load", folder / "old/simulated-flights.csv")
    knockon(workspace, "network")
    shutil.copy(workspace / "warehouse.duckdb", start)
    old, rows = contents(workspace), []
    for command in (["load", folder / "new/simulated-flights.csv"], ["network"]):
        shutil.copy(start, workspace / "warehouse.duckdb")
        seconds, new, outcomes = knockon(workspace, *command).seconds, contents(workspace), Counter[str]()
        while outcomes.total() < kills // 2:
            shutil.copy(start, workspace / "warehouse.duckdb")
            process = subprocess.Popen(
                [KNOCKON, "-w", workspace, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
            # Half of the kills fall in the last fifth, in which it validates and publishes.
            time.sleep(seconds * luck.uniform(0.8 * luck.randrange(2), 1))
            process.kill()
            if process.wait() == 0:
                seconds *= 0.97
                continue
            state = contents(workspace)
            assert state in (old, new), "the published file is neither the old nor the new one"
            outcomes["old" if state == old else "new"] += 1
            next_command(workspace, *(command if state == old else ["prune"]))
            assert contents(workspace) == new and not (workspace / ".knockon/draft").exists(), "it did not recover"
        rows.append((command[0], outcomes.total(), outcomes["old"], outcomes["new"]))
    print_table(("Killed", "Times, each recovered", "Left the old file", "Left the new file"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 100)
