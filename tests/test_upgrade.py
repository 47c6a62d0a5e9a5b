"""A workspace that the released code stored opens whole."""

import io
import os
import subprocess
import sys
import tarfile

import pytest
from conftest import HEADER, ROOT, Workspace, assert_equals_a_full_rebuild, flight

pytestmark = pytest.mark.slow

RELEASES = {1: "5dc32ba"}
RELEASED_PROGRAM = """
import knockon.flows.cli as cli
assert "site" in cli.__file__
for line in [
    "simulate network --out inbox --airports 8 --days 30", "load inbox", "network", "copula", "taxi --airport ATL",
    "twin --airport ATL",
]:
    cli.app(line.split(), standalone_mode=False)
"""
KEPT = (
    "select flight_id, carrier, gate_out_utc, gate_in_utc, is_cancelled, is_diverted from marts.flights order by 1",
    "select path, rows_read, rows_loaded, rows_duplicate, rows_rejected from ops.files order by 1",
    "from marts.weather_hourly order by all",
    "from marts.delay_series order by all",
    "from latest.causal_edges order by all",
    "from latest.taxi_scores order by all",
    "from latest.copula_fits order by all",
    "select run_id, name, md5(content) as digest from results.models order by all",
    "select run_id, summary from latest.runs where job in ('network', 'copula', 'taxi', 'twin') order by all",
)


@pytest.mark.parametrize("version", RELEASES)
def test_an_earlier_formats_workspace_is_upgraded_whole(tmp_path, version):
    archive = subprocess.run(["git", "archive", RELEASES[version]], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("the released code is not in this checkout's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(tmp_path / "site/knockon", filter="data")
    (tmp_path / "site/knockon/__init__.py").touch()
    old = Workspace(tmp_path / "old")
    old.write("knockon.toml", "[taxi]", "epochs = 1", "[twin]", "epochs = 1", "[copula]", 'families = ["joe"]')
    old.write("inbox/few.csv", HEADER, *(flight(number=n).replace("2024", "2022") for n in range(5)), flight(delay="x"))
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    subprocess.run([sys.executable, "-c", RELEASED_PROGRAM], cwd=old.root, env=environment, check=True)
    workspace = old.copy(tmp_path / "copy")
    # With the columns that it had then, as later releases add some.
    columns = [", ".join(f'"{row[0]}"' for row in workspace.rows(f"describe {query}")) for query in KEPT]
    kept = [f"select {names} from ({query})" for names, query in zip(columns, KEPT, strict=True)]
    before = list(map(workspace.rows, kept))
    assert "weather hours" in workspace.run("status").out
    for command in (["report"], ["export", tmp_path / "parquet"]):
        workspace.run(*command)
    assert "PCMCI found" in (workspace.root / "report/index.html").read_text()
    assert workspace.one("select format_version from ops.workspace") == version

    workspace.run("prune")  # It writes, but builds no mart.
    assert "weather hours" in workspace.run("status").out
    for job in ("taxi", "twin"):
        assert "stale" not in workspace.run(job, "--airport", "ATL", "--no-retrain").out
    assert list(map(workspace.rows, kept)) == before and all(before)
    assert workspace.one(
        "select format_version, (select count(*) from latest.runs where is_stale) from ops.workspace"
    ) == (2, 0)
    # That release's copula learned from the weather of whole cells, and would all but miss a storm.
    assert "Fitting again" in workspace.run("copula", "scenarios").err
    assert set(before[7]) < set(workspace.rows(KEPT[7]))
    corrected = workspace.write("inbox/few.csv", HEADER, *(flight(number=n).replace("2024", "2022") for n in range(4)))
    assert "0 added, 0 changed, 1 removed" in workspace.run("load", corrected).out
    assert_equals_a_full_rebuild(workspace, tmp_path / "whole")
