"""Flows run in processes of their own, as Prefect reads its settings once."""

import shutil
import subprocess
import sys
from pathlib import Path

from conftest import HEADER, ROOT, Workspace, flight

KNOCKON = Path(sys.executable).with_name("knockon")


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


def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "demo", "*.egg-info")
    )
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site", source]
    subprocess.run(install, check=True)
    shutil.rmtree(source)
    assert {entry.name for entry in (tmp_path / "site").iterdir() if "info" not in entry.name} == {"knockon", "bin"}
    program = "import knockon.flows.cli as cli; assert 'site' in cli.__file__; cli.main()"
    environment = {"PYTHONPATH": str(tmp_path / "site"), "HOME": str(tmp_path / "home"), "PATH": ""}
    done = subprocess.run(
        [sys.executable, "-c", program, "demo"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "three origins only" in done.stdout
    assert Workspace(tmp_path / "demo/nyc").one("select count(*), sum(is_cancelled::int) from marts.flights") == (
        336_776,
        8255,
    )
    assert Workspace(tmp_path / "demo/simulated").one("select count(distinct method) from latest.causal_edges") == 2
    assert not (tmp_path / "home").exists()


def test_quick_commands_import_nothing_heavy(small):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", KNOCKON, "-w", small.root, "status"], capture_output=True, text=True
    )
    imported = {line.rsplit("|", 1)[-1].strip() for line in done.stderr.splitlines()}
    assert "duckdb" in imported and not imported & {"polars", "pandas", "numpy", "dbt", "prefect"}
