"""What a refresh does and leaves out. Prefect's part is in test_flows.py."""

import shutil
import subprocess
import sys
import threading

import pytest
from conftest import HEADER, Workspace, flight

import knockon
from knockon.flows.commands.refresh import listed_steps
from knockon.flows.ledger import recording
from knockon.warehouse.build import building
from knockon.warehouse.store import workspace as workspaces
from knockon.warehouse.store.workspace import connect

pytestmark = pytest.mark.usefixtures("without_prefect")


def configure(workspace, *jobs, more=(), settle_s=0):
    workspace.write("knockon.toml", "[refresh]", f"settle_s = {settle_s}", f"jobs = {list(jobs)}", *more)


def identity(file):
    return file.stat().st_ino, file.stat().st_mtime_ns


def test_with_nothing_new_nothing_runs_even_beside_a_bad_file_and_a_failing_job(small, monkeypatch):
    configure(small, "copula", "network", "network --seed 1", "taxi --airport ZZZ", more=['export = "parquet"'])
    small.write("inbox/good.csv", HEADER, flight(number=3))
    small.write("inbox/bad.csv", HEADER, "2024-01-15,AA,1,N1AA,JFK,LAX,noon,5,1200,5,0,0")
    first = small.run("refresh", expect=1)
    assert small.rows("select job, status, count(*) from results.runs group by all order by all") == [
        ("copula", "failed", 1),
        ("network", "success", 2),
    ]
    files = (small.published, small.root / "parquet/marts/flights.parquet")
    before = list(map(identity, files))
    monkeypatch.setattr(recording, "_attempt", None)
    monkeypatch.setattr(building, "Plan", None)
    second = small.run("refresh", expect=1)
    assert list(map(identity, files)) == before
    assert first.err[first.err.index("Error:") :] == second.err[second.err.index("Error:") :]
    assert "bad.csv" in (small.root / "report/index.html").read_text()


@pytest.mark.slow
def test_only_the_runs_whose_days_settings_or_code_changed_are_repeated(simulated, monkeypatch):
    def repeated():
        before = simulated.one("select count(*) from results.runs")
        simulated.run("refresh")
        return simulated.one("select count(*) from results.runs") - before

    jobs = ("network", "network --window 70d")
    configure(simulated, *jobs)
    assert repeated() == 3
    simulated.write("inbox/late.csv", HEADER, flight(origin="ATL").replace("2024-01-15", "2023-06-01"))
    assert repeated() == 2  # Not the first window.
    simulated.write("inbox/hours.csv", "airport,stand,stand_group", "ATL,1,A")
    assert repeated() == 0
    configure(simulated, *jobs, more=["[network]", "fdr = 0.01"])
    assert repeated() == 3
    configure(simulated, *jobs)
    assert repeated() == 1  # `latest` goes back to these settings.
    assert '"fdr": 0.05' in simulated.one("select parameters from latest.runs")
    monkeypatch.setattr(recording, "code_digest", lambda: "newer")
    assert repeated() == 3


@pytest.mark.slow
def test_a_crashed_job_keeps_its_last_good_result_blocks_no_other_and_is_tried_again(simulated, monkeypatch):
    simulated.run("network")
    good = simulated.rows("from latest.causal_edges")
    configure(simulated, "network --seed 5", "boarding --runs 100")
    with monkeypatch.context() as broken:
        broken.setattr("knockon.ml.network.job.find_network", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in simulated.run("refresh", expect=1).err
    assert simulated.rows("from latest.causal_edges") == good != []
    assert simulated.one("select count(*) from latest.boarding_strategies") == 6
    simulated.run("refresh")
    assert simulated.one("select seed from latest.runs where job = 'network'") == 5


@pytest.mark.slow
def test_a_file_that_is_growing_or_open_for_writing_waits(small):
    configure(small, settle_s=1)
    small.write("inbox/whole.csv", HEADER, flight(number=3))
    growing, stop = small.write("inbox/growing.csv", HEADER, flight(number=4)), threading.Event()

    def grow():
        while not stop.wait(0.2):
            growing.write_text(f"{HEADER}\n{flight(number=4)}\n")

    (copier := threading.Thread(target=grow)).start()
    with small.write("inbox/stalled.csv", HEADER, flight(number=5)).open("a"):
        out = small.run("refresh").out
    stop.set()
    copier.join()
    assert "growing.csv is still being written" in out and "stalled.csv is still being written" in out
    assert small.one("select max(flight_number) from marts.flights") == 3
    small.run("refresh")
    assert small.one("select count(*) from marts.flights") == 5


@pytest.mark.slow
def test_a_file_that_breaks_a_check_does_not_hold_up_the_others(small, break_flight):
    break_flight(13)
    configure(small, "network")
    for number in (13, 14):
        small.write(f"inbox/{number}.csv", HEADER, flight(number=number))
    assert "13.csv was not loaded" in small.run("refresh", expect=1).err
    assert small.one(
        "select list(flight_number order by 1 * flight_number), (select count(*) from latest.runs) from marts.flights"
    ) == ([1, 2, 14], 1)


@pytest.mark.slow
def test_an_unloaded_file_stays_out_until_it_changes_or_is_loaded(small):
    configure(small)
    delay = "select departure_delay_min from marts.flights where flight_number = 1"
    wrong = small.write("inbox/wrong.csv", HEADER, flight(number=1, delay=500))
    small.run("refresh")
    assert small.one(delay) == 500
    small.run("unload", "wrong.csv")
    assert "passed over" in small.run("refresh").out and small.one(delay) == 5 and wrong.exists()
    small.run("load", wrong)
    assert small.one(delay) == 500
    assert "is not loaded" in small.run("unload", "other.csv", expect=1).err


@pytest.mark.slow
def test_unloading_a_name_that_several_versions_share_asks_which(small):
    for month in (2, 3):
        small.run("load", feed := small.write("feed.csv", HEADER, flight(month=month)))
    assert "--id 2" in small.run("unload", feed, expect=1).err
    small.run("unload", "--id", 3)
    assert small.one("select max(month(flight_date)) from marts.flights") == 2


@pytest.mark.slow
def test_repeated_corrections_do_not_grow_the_file(simulated):
    configure(simulated, "network", "prune --keep 1")
    lines, sizes = (simulated.root / "files/simulated-flights.csv").read_text().splitlines(), []
    for turn in range(8):
        simulated.write("inbox/corrected.csv", lines[0], *lines[40_000 + turn : 70_000])
        simulated.run("refresh")
        sizes.append(simulated.published.stat().st_size)
    assert max(sizes[4:]) <= 1.1 * max(sizes[:4]), sizes
    assert simulated.one("select count(*) from results.runs") == 1


@pytest.mark.slow
def test_pruning_keeps_what_is_shown_and_gives_space_back(simulated):
    for seed in range(3):
        simulated.run("network", "--seed", seed)
    with connect(simulated.published) as connection:
        connection.execute("create table mine as select 42 as answer; comment on table mine is 'my own'")
        connection.execute(
            "insert into results.metrics by name select (select min(run_id) from results.runs) as run_id, "
            "random() as value from range(2000000)"
        )
    described = "select table_name, column_name, comment from duckdb_columns() where not internal order by all"
    shown, comments, size = (
        simulated.rows("from latest.causal_edges"),
        simulated.rows(described),
        simulated.published.stat().st_size,
    )
    assert "Removed 2 old runs" in simulated.run("prune", "--keep", 1).out
    assert simulated.rows("from results.causal_edges") == shown
    assert simulated.published.stat().st_size < size - 10e6
    assert simulated.rows(described) == comments and simulated.one("from mine") == 42
    assert simulated.one("select tags['storage_version'] from duckdb_databases() where not internal").startswith("v1.0")


def test_each_failure_of_a_refresh_stays_until_its_own_step_succeeds(small):
    def failing():
        return {
            each.facts["step"] for each in knockon.open(small.root).status().findings if each.kind == "refresh_failure"
        }

    configure(small, "taxi --airport ZZZ", more=['export = "first.csv/parquet"'])
    bad = small.write("inbox/bad.csv", "name,price", "fig,3")
    told = small.run("refresh", expect=1).err
    assert "bad.csv" in told and "ZZZ" in told and "export" in told
    small.run("load", small.write("more.csv", HEADER, flight(number=3)))
    assert "bad.csv" in small.run("status", expect=1).out
    assert failing() == {"load the inbox", "taxi --airport ZZZ", "export"}
    small.write("knockon.toml", "[refresh")
    small.run("refresh", expect=1)
    assert failing() == {"load the inbox", "taxi --airport ZZZ", "export", "refresh"}
    configure(small, more=['export = "parquet"'])
    small.run("refresh", expect=1)
    assert failing() == {"load the inbox"}
    bad.unlink()
    small.run("refresh")
    small.run("status")


def test_a_refresh_that_is_killed_is_a_failure(small):
    program = "import os, sys, knockon.flows.commands.refresh as r, knockon.cli.main as cli;"
    program += "r.listed_steps = lambda _: os._exit(9); cli.main()"
    assert subprocess.run([sys.executable, "-c", program, "-w", small.root, "refresh"]).returncode == 9
    assert "killed" in small.run("status", expect=1).out


def test_a_relative_path_in_a_job_starts_at_the_workspace(small):
    configure(small, "network --series hours.csv")
    assert listed_steps(workspaces.Workspace(small.root))[1][0].series == small.root / "hours.csv"


def test_a_moved_workspace_does_not_load_its_inbox_again(small, tmp_path):
    configure(small)
    small.write("inbox/more.csv", HEADER, flight(number=3))
    small.run("refresh")
    moved = Workspace(shutil.move(small.root, tmp_path / "moved"))
    assert "marts" not in moved.run("refresh").err
    assert moved.one("select count(*), arg_max(path, file_id) from ops.files") == (
        2,
        str(moved.root / "inbox/more.csv"),
    )
