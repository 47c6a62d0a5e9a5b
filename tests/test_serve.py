import os
import signal
import subprocess
import sys
import time
from pathlib import Path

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


def assert_the_docs_deploy_to_a_work_pool(workspace, address, secret):
    environment = os.environ | {
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_API_AUTH_STRING": secret,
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
        f"{address}/api/flow_runs/filter",
        json={"work_pools": {"name": {"any_": ["knockon"]}}},
        timeout=60,
        auth=tuple(secret.split(":")),
    )
    assert "COMPLETED" in [run["state_type"] for run in pooled.json()]


@pytest.mark.slow
def test_deliveries_and_the_schedule_start_runs_that_show_their_logs_and_summary(small):
    small.write("knockon.toml", "[refresh]", 'cron = "* * * * *"', "settle_s = 0.5")
    small.write("inbox/more.csv", HEADER, flight(number=3))
    process = small.start("serve", "--port", 0)
    try:
        file = Path(next(line for line in process.stdout if "password" in line).split()[-1])
        address, secret = next(process.stdout).split()[-1], file.read_text().strip()
        assert file.stat().st_mode & 0o777 == 0o600
        login, flows = tuple(secret.split(":")), f"{address}/api/flows/"
        for refused in ({}, {"auth": ("knockon", "guess")}, {"headers": {"Origin": "http://elsewhere.example"}}):
            assert httpx.post(flows, content='{"name": "stranger"}', **refused).status_code == 401
        assert httpx.get(f"{address}/api/health", auth=login, headers={"Host": "elsewhere.example"}).status_code == 400

        def listed(kind):
            return httpx.post(f"{address}/api/{kind}/filter", timeout=60, auth=login).json()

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
        assert_the_docs_deploy_to_a_work_pool(small, address, secret)
        helpers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGINT)
        process.wait(60)
        assert all(helper.status() == psutil.STATUS_ZOMBIE for helper in psutil.wait_procs(helpers, 10)[1])
    finally:
        process.kill()
        process.communicate()


@pytest.mark.slow
def test_serve_ends_with_one_message_when_its_server_dies_even_in_an_odd_folder(small, tmp_path):
    odd = small.copy(tmp_path / "what # 100%20")
    with odd.start("serve", "--port", 0) as process:
        try:
            port = int(next(line for line in process.stdout if "http://127.0.0.1" in line).split(":")[-1])
            [server] = [
                child
                for child in psutil.Process(process.pid).children()
                if any(each.status == "LISTEN" and each.laddr.port == port for each in child.net_connections())
            ]
            assert (odd.root / ".knockon/prefect/prefect.db").exists()
            server.kill()
            error = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert (process.returncode, error.strip()) == (
        1,
        "Error: Prefect's server has died, so `serve` has stopped. Start it again.",
    )
    odd.run("load", odd.write("more.csv", HEADER, flight(number=3)))


def test_a_folder_in_which_duckdb_cannot_write_is_refused_and_can_still_be_read(small, tmp_path):
    odd = small.copy(tmp_path / "what?")
    assert "question mark" in odd.run("serve", expect=1).err
    assert "question mark" in odd.run("load", odd.write("more.csv", HEADER, flight(number=3)), expect=1).err
    assert odd.run("sql", "select count(*) from marts.flights", "--csv").out.split()[1] == "2"


def test_a_wrong_schedule_is_named_before_a_server_starts(small):
    small.write("knockon.toml", "[refresh]", 'cron = "every day"')
    assert "no cron expression" in small.run("serve", expect=1).err


@pytest.mark.slow
def test_a_configured_server_that_is_down_is_one_message(small, closed_port, monkeypatch):
    monkeypatch.setenv("PREFECT_API_URL", f"http://127.0.0.1:{closed_port}/api")
    with small.start("refresh") as process:
        error = process.communicate()[1]
    assert process.returncode == 1 and "does not answer" in error and "Traceback" not in error
    assert "does not answer" in small.run("status", expect=1).out
