"""`import knockon`."""

import inspect
import json
import subprocess
import sys
from contextlib import suppress
from datetime import date

import duckdb
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import HEADER, ROOT, blocks, flight
from filelock import FileLock

import knockon
from knockon.flows.declaring import commands
from knockon.ml.simulation.series import simulate_series

FLIGHTS = (
    "select flight_number, tail_number, scheduled_departure_utc, departure_delay_min from marts.flights order by 1"
)


def flights(*numbers, delay=5):
    return pl.read_csv("\n".join([HEADER, *(flight(number=number, delay=delay) for number in numbers)]).encode())


def count(workspace):
    return workspace.one("select count(*) from marts.flights")


def test_every_command_is_a_typed_and_documented_method():
    for name, command in commands().items():
        method = getattr(knockon.Workspace, name.replace(" ", "_"))
        _, *parameters = inspect.signature(method).parameters.values()
        assert [each.name for each in parameters] == [each.name for each in command.parameters()]
        assert all(each.annotation is not each.empty and f"{each.name}: " in method.__doc__ for each in parameters)
        assert f"    {method.__name__} = _method(" in (ROOT / "knockon/api.py").read_text()


def test_frames_of_each_library_load_as_their_file_does(workspace):
    ws, rows = knockon.open(workspace.root), flights(1, 2, 3, 4).with_columns(pl.col("FL_DATE").str.to_date())
    awkward = rows[1].to_pandas().astype({"ORIGIN": "category", "OP_CARRIER_FL_NUM": float, "DEP_DELAY": object})
    file = workspace.write("a.csv", HEADER, flight(number=5))
    categories = rows[0].cast({"ORIGIN": pl.Categorical, "DEST": pl.Enum(["LAX"])})
    done = ws.load(
        categories, awkward.set_index("FL_DATE"), rows[2].to_arrow(), rows[3].to_pandas().set_axis([7]), file
    )
    assert done.tables["files"]["rows_loaded"].to_list() == [1] * 5 and "5 added" in str(done)
    loaded = ws.sql(FLIGHTS)
    assert loaded["flight_number"].to_list() == [1, 2, 3, 4, 5] and loaded.drop("flight_number").n_unique() == 1
    assert not list((workspace.root / ".knockon/frames").iterdir())


def test_a_named_frame_has_versions_and_can_be_unloaded(small):
    ws, name = knockon.open(small.root), "../my 'feed'"
    mixed = flights(3, 4).to_pandas().assign(DEP_DELAY=[7, "soon"])
    assert "soon" in ws.load(mixed, name=name).tables["rejected_rows"]["reason"].item()
    [changes] = [each for each in ws.load(flights(3, delay=9), name=name).findings if each.kind.startswith("changes")]
    assert (changes.facts["added"], changes.facts["changed"]) == (0, 1)
    assert [each.kind for each in ws.load(flights(3, delay=9), name=name).findings] == ["unchanged"]
    ws.unload(name)
    assert count(small) == 2
    with pytest.raises(knockon.KnockonError, match="The frame 'prices' is no flight table"):
        ws.load(pl.DataFrame({"fruit": ["fig"], "price": [3]}), name="prices")


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        ("network", {"method": "magic"}, "'pcmci' or 'dtcn'"),
        ("network", {"from_": date(2024, 2, 1), "to": "2024-01-01"}, "is after"),
        ("taxi", {"airport": "ORD", "as_of": "noon"}, "write a time"),
        ("taxi", {"airport": []}, "at least one"),
        ("boarding", {"runs": 3}, "at least 100"),
        ("load", {"paths": 3}, "not int"),
        ("load", {"paths": "a.csv", "name": "x"}, "for one frame"),
        ("sql", {"query": "select 1"}, "no warehouse yet"),
    ],
)
def test_a_wrong_call_names_its_cause_and_creates_nothing(absent, method, options, cause):
    with pytest.raises(knockon.KnockonError, match=cause):
        getattr(knockon.open(absent.root), method)(**options)
    assert not absent.root.exists()


def test_a_network_comes_back_as_its_stored_rows_and_as_a_graph(simulated, tmp_path):
    ws = knockon.open(simulated.root)
    run = ws.network(to=date(2023, 4, 1))
    edges = run.tables["causal_edges"]
    assert edges.equals(ws.sql("from results.causal_edges where run_id = ?", [run.run_id]))
    [links] = [each for each in run.findings if each.kind == "links"]
    assert links.facts["links"] == len(edges) == run.metrics.filter(name="edges")["value"].item() > 10
    assert simulated.one("select facts::json->>'links', sentence from latest.findings where kind = 'links'") == (
        str(len(edges)),
        links.sentence,
    )
    assert links.sentence in str(run) and "<th>Minutes spread</th>" in run._repr_html_()
    run.to_graphml(tmp_path / "network.graphml")
    graph = nx.read_graphml(tmp_path / "network.graphml")
    assert set(graph.edges(data="strength")) == set(edges.select("cause", "effect", "strength").rows())
    assert len(graph) == 16 and graph.graph["is_simulated"]
    assert ws.status().tables["coverage"].filter(data="flights")["rows"].item() == count(simulated)


def test_series_can_be_a_frame_with_times_as_its_index(workspace):
    values, links = simulate_series(5, 1500, 0, seed=3)
    frame = pd.DataFrame(values, pd.date_range("2024-01-01", periods=1500, freq="h"), ["<b>", *"bcde"])
    run = knockon.open(workspace.root).network(series=frame)
    graph = run.to_networkx()
    assert set(graph.edges) == {(frame.columns[cause], frame.columns[effect]) for cause, effect in links}
    assert np.all([lag % 60 == 0 for *_, lag in graph.edges(data="lag_min")]) and "<b>" not in run._repr_html_()


def test_a_batch_publishes_once_and_holds_the_lock_only_meanwhile(small):
    ws, lock = knockon.open(small.root), FileLock(small.root / ".knockon/lock", blocking=False)
    with ws.batch():
        ws.load(flights(3))
        with pytest.raises(knockon.KnockonError, match="2,000 flights"):
            ws.copula()
        ws.network()
        assert (len(ws.sql(FLIGHTS)), count(small)) == (3, 2)
        with pytest.raises(TimeoutError):
            lock.acquire()
        with pytest.raises(knockon.KnockonError, match="is open"):
            knockon.open(small.root).prune()
    with lock:
        assert small.one("select list(status order by job) from results.runs") == ["failed", "success"]
    assert count(small) == 3


def test_each_load_of_a_batch_counts_only_its_own_changes(small):
    with knockon.open(small.root).batch() as ws:
        assert "2 added, 0 changed, 0 removed" in str(ws.load(flights(3, 4), name="feed"))
        assert "1 added, 1 changed, 0 removed" in str(ws.load(flights(4, 5, delay=9), name="other"))
        assert "0 added, 0 changed, 1 removed" in str(ws.load(flights(4, delay=9), name="other", replace=True))


def test_a_batch_that_fails_publishes_nothing(small):
    ws, before = knockon.open(small.root), small.published.read_bytes()
    with pytest.raises(FileNotFoundError), ws.batch():
        ws.network()
        (small.root / "missing").read_text()
    with pytest.raises(knockon.KnockonError, match="nothing of the batch"), ws.batch(), suppress(knockon.KnockonError):
        ws.load(flights(3), pl.DataFrame({"fruit": ["fig"], "price": [3]}))
    assert small.published.read_bytes() == before


def test_the_callers_own_connection_neither_blocks_a_load_nor_hides_it(small):
    ws = knockon.open(small.root)
    with duckdb.connect(small.published, read_only=True):
        for number in (3, 4):
            assert "1 added" in str(ws.load(flights(number)))
        assert len(ws.sql(FLIGHTS)) == 4


def test_the_command_line_prints_json(small):
    assert small.run("--version").out == f"knockon {knockon.__version__}\n"
    done = json.loads(small.run("network", "--json").out)
    assert done["run_id"] == small.one("select run_id from latest.runs")
    assert done["findings"][0]["kind"] == "too_little_data" and done["metrics"][0]["name"] == "edges"
    rows = small.run(
        "--json", "sql", "select 'nan'::double as x, date '2024-01-02' as day, 1.5 as y from range(300)"
    ).out
    assert json.loads(rows) == [{"x": None, "day": "2024-01-02", "y": 1.5}] * 300
    assert "2,000 flights" in json.loads(small.run("copula", "--json", expect=1).out)["error"]


def test_a_table_shows_users_text_whole_and_as_text(small):
    text = "[red]:smile:[/red] " + "x " * 200 + "浦东"
    heading, _, row = small.run("sql", f"select '{text}' as text, 7 as number").out.splitlines()
    assert row.startswith(text) and row.endswith(" 7") and len(heading) == len(row) + 2


HOST = """
import gc, logging, os, signal, sys
import numpy, threadpoolctl, torch

def state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return {
        "environment": sorted(os.environ.items()), "folder": os.getcwd(), "collection": gc.get_threshold(),
        "logging": (logging.root.handlers[:], logging.root.level, logging.raiseExceptions),
        "signals": [signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)],
        "threads": torch.get_num_threads(), **pools,
        "luck": (numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
    }

import matplotlib.pyplot, networkx, pandas
print("started")
before = state()
"""
GUEST = """
ws.boarding(runs=100)
open("ws/knockon.toml", "w").write("[refresh]\\njobs = ['copula scenarios', 'network']")
try:
    ws.refresh()
except knockon.KnockonError as error:
    assert "no fitted model" in str(error) and error.result.run_id, error
    print("refreshed")
after = state()
changed = [name for name in before if after[name] != before[name]]
assert not changed, (changed, set(after["environment"]) ^ set(before["environment"]))
assert "prefect" not in sys.modules
"""


@pytest.mark.slow
def test_the_python_page_runs_as_a_script_and_leaves_its_process_alone(tmp_path):
    (tmp_path / "script.py").write_text("\n".join([HOST, *blocks("python", "python.md"), GUEST]))
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("started") == done.stdout.count("refreshed") == 1
    assert (tmp_path / "network.png").stat().st_size > 10_000 and nx.read_graphml(tmp_path / "network.graphml").edges


@pytest.mark.slow
def test_the_example_notebook_draws_a_network(workspace, tmp_path):
    import nbclient
    import nbformat

    workspace.copy(tmp_path / "ws")
    notebook = nbformat.read(ROOT / "docs/example.ipynb", 4)
    nbclient.execute(notebook, cwd=tmp_path)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("PCMCI found" in data.get("text/html", "") for data in shown) and "image/png" in shown[-1]


def test_the_public_signatures_can_be_inspected():
    for each in (knockon.open, knockon.Workspace.sql, knockon.Result, knockon.Result.to_networkx):
        assert inspect.signature(each).parameters
