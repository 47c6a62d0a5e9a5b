import os
import signal
import subprocess
import sys
import time

import httpx
import psutil
import pytest
from conftest import HEADER, KNOCKON, blocks, flight


def eventually(find, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(1)
    return found


def assert_the_docs_deploy_to_a_work_pool(workspace, address):
    environment = os.environ | {
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_HOME": str(workspace.root / "home"),
        "DO_NOT_TRACK": "1",
    }
    [script], prefect = blocks("python", "operating.md"), KNOCKON.with_name("prefect")
    for command in (
        [prefect, "work-pool", "create", "knockon", "--type", "process"],
        [sys.executable, "-c", script.replace('"ws"', repr(str(workspace.root)))],
        [prefect, "deployment", "run", "refresh/nightly"],
        [prefect, "worker", "start", "--pool", "knockon", "--run-once"],
    ):
        subprocess.run(command, env=environment, cwd=workspace.root.parent, check=True)
    pooled = httpx.post(
        f"{address}/api/flow_runs/filter", json={"work_pools": {"name": {"any_": ["knockon"]}}}, timeout=60
    )
    assert "COMPLETED" in [run["state_type"] for run in pooled.json()]


@pytest.mark.slow
def test_deliveries_and_the_schedule_start_runs_that_show_their_logs_and_summary(small):
    small.write("knockon.toml", "[refresh]", 'cron = "* * * * *"', "settle_s = 0.5")
    small.write("inbox/more.csv", HEADER, flight(number=3))
    process = small.start("serve", "--port", 0)
    try:
        address = next(line for line in process.stdout if "http://127.0.0.1" in line).split()[-1]

        def listed(kind):
            return httpx.post(f"{address}/api/{kind}/filter", timeout=60).json()

        def ended(is_scheduled):
            runs = (run for run in listed("flow_runs") if run["auto_scheduled"] == is_scheduled)
            return [run["state_type"] for run in runs if run["state_type"] in ("COMPLETED", "FAILED", "CRASHED")]

        assert eventually(lambda: ended(False)) == ["COMPLETED"]
        assert small.one("select count(*) from marts.flights") == 3
        small.write("inbox/next.csv", HEADER, flight(number=4))
        eventually(lambda: len(ended(False)) > 1)
        assert small.one("select count(*) from marts.flights") == 4
        assert set(eventually(lambda: ended(True)) + ended(False)) == {"COMPLETED"}
        eventually(lambda: any("Great Expectations" in log["message"] for log in listed("logs")))
        assert any("1 loaded" in artifact["data"] for artifact in listed("artifacts"))
        eventually(
            lambda: (
                {"load", "network", "publish", "report"} <= {task["name"].split("-")[0] for task in listed("task_runs")}
            )
        )
        assert "<html" in httpx.get(address, follow_redirects=True).text
        foreign = httpx.get(f"{address}/api/health", headers={"Origin": "http://elsewhere.example"})
        assert "access-control-allow-origin" not in foreign.headers
        assert "already being served" in small.run("serve", expect=1).err
        assert_the_docs_deploy_to_a_work_pool(small, address)
        helpers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        process.wait(60)
        assert all(helper.status() == psutil.STATUS_ZOMBIE for helper in psutil.wait_procs(helpers, 10)[1])
    finally:
        process.kill()
        process.communicate()


def test_a_wrong_schedule_is_named_before_a_server_starts(small):
    small.write("knockon.toml", "[refresh]", 'cron = "every day"')
    assert "no cron expression" in small.run("serve", expect=1).err


@pytest.mark.slow
def test_a_configured_server_that_is_down_is_one_message(small, closed_port, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{closed_port}/api")
    with small.start("refresh") as process:
        error = process.communicate()[1]
    assert process.returncode == 1 and "does not answer" in error and "Traceback" not in error
