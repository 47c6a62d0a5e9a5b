"""The published file is the old one or the new one, whole, and the next command recovers by itself."""

import random
import resource
import signal
import time
from pathlib import Path

import psutil
import pytest
from conftest import HEADER, flight

from knockon.warehouse.store import replacing

pytestmark = pytest.mark.slow

STATE = """
    select count(*), (select count(*) from ops.files), (select sum(scheduled_departures) from marts.delay_series)
    from marts.flights
"""


def wait_for(process, words):
    assert any(words in line for line in process.stderr), words


def test_a_killed_load_leaves_the_old_or_the_new_warehouse(small):
    """benchmarks/crashes.py does this a hundred times."""
    luck = random.Random(0)
    for turn, stage in enumerate(["Reading", "Updating", "Validating", "Validating"]):
        old, new = ((count + 2, count + 1, count + 2) for count in (turn, turn + 1))
        file = small.write(f"{turn}.csv", HEADER, flight(number=10 + turn))
        with small.start("load", file) as process:
            wait_for(process, stage)
            time.sleep(luck.uniform(0, 1.5))
            helpers = psutil.Process(process.pid).children(recursive=True)
            process.kill()
        assert small.one(STATE) in (old, new)
        small.run("load", file)
        assert small.one(STATE) == new
        assert not alive(helpers) and not (small.root / ".knockon/draft").exists()


def alive(processes):
    return [process for process in psutil.wait_procs(processes, 10)[1] if process.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_refresh_leaves_no_process_and_no_traceback(small, stop):
    small.write("inbox/more.csv", HEADER, flight(number=3))
    before = small.published.read_bytes()
    with small.start("refresh") as process:
        wait_for(process, "Updating")
        helpers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0 and len(helpers) >= 3 and not alive(helpers)
    assert small.published.read_bytes() == before


@pytest.mark.parametrize("room", [0.5, 1.05])
def test_running_out_of_room_is_one_message_and_changes_nothing(small, simulated, room):
    before, flights = small.published.read_bytes(), simulated.root / "files/simulated-flights.csv"
    most = int(room * len(before))
    with small.start(
        "load", flights, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))
    ) as process:
        error = process.communicate()[1]
    assert process.returncode == 1 and "The disk is full" in error and "Traceback" not in error
    assert small.published.read_bytes() == before
    small.run("load", flights)


def test_two_commands_at_once_both_count(small):
    processes = [small.start("load", small.write(f"{number}.csv", HEADER, flight(number=number))) for number in (3, 4)]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert sum("Waiting for another" in error for error in errors) == 1
    assert small.one(STATE) == (4, 3, 4)


def test_a_file_that_cannot_be_replaced_loses_nothing(small, monkeypatch):
    def as_on_windows(self, target, replace=Path.replace):
        if target == small.published:
            raise PermissionError(13, "Access is denied")
        return replace(self, target)

    more = small.write("more.csv", HEADER, flight(number=3))
    with monkeypatch.context() as held_open:
        held_open.setattr(Path, "replace", as_on_windows)
        held_open.setattr(replacing, "REPLACE_PATIENCE_S", 0.3)
        for command in (["load", more], ["prune"]):
            assert "Disconnect that program" in small.run(*command, expect=1).err
        assert small.one(STATE) == (2, 1, 2)
    more.unlink()
    small.run("prune")
    assert small.one(STATE) == (3, 2, 3)
