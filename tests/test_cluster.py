"""A real Dask scheduler with two worker processes on loopback."""

import os
import signal
import time

import pytest
from conftest import about
from distributed import Client, LocalCluster

pytestmark = pytest.mark.slow

JOBS = [
    "network --method dtcn",
    "network --window 50d",
    "copula --from 2023-06-01",
    "taxi --airport ATL --airport ORD --from 2023-06-01",
]
SETTINGS = ("[refresh]", f"jobs = {JOBS}", "[copula]", 'families = ["joe", "frank"]', "[taxi]", "epochs = 2")
TABLES = {
    "causal_edges": "cause, effect, lag_steps, strength, recurrence",
    "copula_fits": "purpose, family, dependence, log_likelihood",
    "taxi_scores": "model, stand_group, mae_min",
}


def results(workspace, table):
    order = "job, subject, runs.parameters"
    return workspace.rows(
        f"select {order}, {TABLES[table]} from results.{table} join results.runs using (run_id) order by all"
    )


def test_results_equal_the_local_ones_though_a_worker_is_killed(_simulated, tmp_path):
    local, remote = (_simulated.copy(tmp_path / name) for name in ("local", "remote"))
    local.write("knockon.toml", *SETTINGS)
    for job in JOBS:
        local.run(*job.split())
    place = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster, Client(cluster) as client:
        remote.write("knockon.toml", *SETTINGS, "[cluster]", f'address = "{cluster.scheduler_address}"')
        client.run(watch_for_reads_of, str(remote.root))
        pids = client.run(os.getpid)
        with remote.start("refresh") as process:
            while not (
                busy := [
                    worker
                    for worker, tasks in client.processing().items()
                    if any("_run" in str(task) for task in tasks)
                ]
            ):
                assert process.poll() is None, process.communicate()
                time.sleep(0.05)
            os.kill(pids[busy[0]], signal.SIGKILL)
            error = process.communicate()[1]
        assert process.returncode == 0, error
        assert pids[busy[0]] not in client.run(os.getpid).values()
        pieces = sum(
            prefix.state_counts["memory"] for name, prefix in cluster.scheduler.task_prefixes.items() if "run" in name
        )
    # Resamples and groups of targets for the network and its placebo, windows, families for two purposes, airports.
    assert pieces >= 4 + 2 + 3 + 4 + 2
    # Training, and the step at which a fit stops, can magnify the rounding of sums that DuckDB takes in any order.
    for table in TABLES:
        assert results(remote, table) == about(results(local, table), 2e-3 if table == "taxi_scores" else 1e-4) != []


def watch_for_reads_of(folder):
    import sys

    def refuse(event, arguments):
        if event == "open" and str(arguments[0]).startswith(folder):
            raise PermissionError("a worker reached into the workspace")

    sys.addaudithook(refuse)


def test_a_cluster_that_is_down_fails_the_job_by_name(simulated, closed_port):
    simulated.write("knockon.toml", "[cluster]", f'address = "tcp://127.0.0.1:{closed_port}"', "wait_s = 1")
    with simulated.start("network") as process:
        error = process.communicate()[1]
    assert process.returncode == 1 and "Dask cluster" in error and "Traceback" not in error
