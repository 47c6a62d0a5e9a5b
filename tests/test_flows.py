"""Flows run in processes of their own, as Prefect reads its settings once."""

import subprocess
import sys

import pytest
from conftest import HEADER, KNOCKON, flight
from test_readers import zipped

JANUARY = "bts --from 2024-01-01 --to 2024-01-31"


def knockon(root, *arguments):
    return subprocess.run([KNOCKON, "-w", root, *arguments], capture_output=True, text=True)


@pytest.mark.slow
def test_refresh_tries_a_download_again_reports_a_bad_file_and_then_has_nothing_to_do(small, server_for):
    server = server_for(small, "attempts = 1", "[refresh]", "retry_delay_s = 0", "settle_s = 0", f"fetch = {[JANUARY]}")
    server.replies = [(503, "busy", {}), (200, zipped(flights_csv=f"{HEADER}\n{flight(number=3)}\n"), {"ETag": "a"})]
    server.replies += [(304, "", {})]
    bad = small.write("inbox/bad.csv", "a,b", "1,2")
    first = knockon(small.root, "refresh")
    assert "downloaded" in first.stdout and "503" not in first.stderr and first.stderr.count("Reading") == 1
    assert first.returncode == 1 and "bad.csv" in first.stderr and "Traceback" not in first.stderr
    assert small.one("select (select count(*) from marts.flights), count(*) from latest.runs") == (3, 1)
    bad.unlink()
    before = small.published.stat().st_mtime_ns
    second = knockon(small.root, "refresh")
    assert second.returncode == 0 and "up to date" in second.stdout and "marts" not in second.stderr
    assert small.published.stat().st_mtime_ns == before


def test_a_mistyped_job_is_named_before_anything_runs(small):
    small.write("knockon.toml", "[refresh]", 'jobs = ["network --method magic"]')
    assert "network --method magic" in small.run("refresh", expect=1).err


@pytest.mark.parametrize("command", ["status", "--help", "twin --help"])
def test_quick_commands_import_nothing_heavy(small, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", KNOCKON, "-w", small.root, *command.split()],
        capture_output=True,
        text=True,
    )
    imported = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert (
        done.returncode == 0 and "typer" in imported and not imported & {"polars", "pandas", "numpy", "dbt", "prefect"}
    )
