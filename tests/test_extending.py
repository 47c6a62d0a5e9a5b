"""The job and the source of docs/extending.md, added to a copy of knockon with no other edit."""

import re
import subprocess
import sys

import pytest
from conftest import ROOT, installed_copy

pytestmark = pytest.mark.slow

USE = """
import pathlib, knockon
from knockon.cli.main import run
from knockon.flows import performing
from conftest import HEADER, Workspace, flight

assert "site" in knockon.__file__
here, ws = Workspace("ws"), knockon.open("ws")
closures = ["Closures in January", "Airport;RWY;Closed on;Minutes", "JFK;04L;15.01.2024;60", "JFK;04L;15.01.2024;90"]
closures += ["JFK;13R;16.01.2024;5000", "JFK;;17.01.2024;10", "LGA;04;18.01.2024;30"]
later = flight(number=2, delay=45).replace("0900", "1000")
ws.load(here.write("flights.csv", HEADER, flight(), later), here.write("closures.csv", *closures))
counts = "select rows_read, rows_loaded, rows_duplicate, rows_rejected, disagreeing_rows from ops.files where kind = 'closures'"
assert here.one(counts) == (5, 2, 1, 2, 1), here.one(counts)
assert here.rows("select line, reason[:9] from ops.rejected_rows order by 1") == [(5, "is closed"), (6, "has no ru")]
assert "runway closures" in here.run("status").out and "2024-01-18" in here.run("status").out

assert "worst-hour" in here.run("--help").out and "30 departures" in here.run("worst-hour", expect=1).err
assert "JFK is latest at 10:00, by 45 minutes." in here.run("worst-hour", "--least-departures", 1).out
for _ in range(2):
    assert ws.worst_hour(least_departures=1).tables["worst_hours"].drop("run_id").rows() == [("JFK", 10, 45)]
assert here.one("select count(*), (select count(*) from latest.worst_hours) from results.worst_hours") == (2, 1)

performing.as_flow = lambda workspace, name, work: work()
here.write("knockon.toml", "[refresh]", "jobs = ['worst-hour --least-departures 1']")
ws.unload("closures.csv")
assert "worst-hour is up to date" in here.run("refresh").out and "closures" not in here.run("status").out
ws.load(here.write("more.csv", HEADER, flight(number=3)))
assert here.one("select is_stale from latest.runs")
ws.prune(keep=1)
assert here.one("select count(*) from results.worst_hours") == 1
"""


def test_a_job_and_a_source_take_three_files_each(tmp_path):
    _, *sections = (ROOT / "docs/extending.md").read_text().split("\n## ")
    job, source = (
        dict(re.findall(r"^`(\S+)`\n\n```\w+\n(.*?)```", text, re.DOTALL | re.MULTILINE)) for text in sections
    )
    assert len(job) == len(source) == 3
    environment = installed_copy(tmp_path, job | source)
    program = f"import sys; sys.path.append({str(ROOT / 'tests')!r})\n{USE}"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
