"""Flows run in processes of their own, as Prefect reads its settings once."""

import subprocess
import sys

from conftest import HEADER, KNOCKON, flight


def knockon(root, *arguments):
    return subprocess.run([KNOCKON, "-w", root, *arguments], capture_output=True, text=True)


def test_refresh_loads_good_files_reports_bad_ones_and_then_has_nothing_to_do(small):
    small.write("inbox/good.csv", HEADER, flight(number=3))
    bad = small.write("inbox/bad.csv", "a,b", "1,2")
    first = knockon(small.root, "refresh")
    assert first.returncode == 1 and "bad.csv" in first.stderr and "Traceback" not in first.stderr
    assert small.one("select (select count(*) from marts.flights), count(*) from latest.runs") == (3, 1)
    bad.unlink()
    before = small.published.stat().st_mtime_ns
    second = knockon(small.root, "refresh")
    assert second.returncode == 0 and "up to date" in second.stdout and "dbt" not in second.stderr
    assert small.published.stat().st_mtime_ns == before


def test_a_mistyped_job_is_named_before_anything_runs(small):
    small.write("knockon.toml", "[refresh]", 'jobs = ["network --method magic"]')
    assert "network --method magic" in small.run("refresh", expect=1).err


def test_quick_commands_import_nothing_heavy(small):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", KNOCKON, "-w", small.root, "status"], capture_output=True, text=True
    )
    imported = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in imported and not imported & {"polars", "pandas", "numpy", "dbt", "prefect"}
