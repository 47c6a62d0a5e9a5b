import contextlib
import io
import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import duckdb
import pytest
from hypothesis import settings

from knockon.flows import cli, orchestration, refresh

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent.parent
KNOCKON = Path(sys.executable).with_name("knockon")
REAL_DATA = Path(os.environ.get("KNOCKON_TEST_DATA", ROOT.parent / "shared" / "data"))
# Compiled kernels are shared by all tests, not kept in the first test's workspace.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / "build" / "numba"))

HEADER = "FL_DATE,OP_UNIQUE_CARRIER,OP_CARRIER_FL_NUM,TAIL_NUM,ORIGIN,DEST,CRS_DEP_TIME,DEP_DELAY,CRS_ARR_TIME,ARR_DELAY,CANCELLED,DIVERTED"  # noqa: E501


def flight(day=15, number=1, origin="JFK", dest="LAX", delay=5, month=1):
    return f"2024-{month:02}-{day:02},AA,{number},N1AA,{origin},{dest},0900,{delay},1200,{delay},0.00,0.00"


def blocks(language, pattern="*.md"):
    """The docs' code blocks in this language."""
    pages = sorted((ROOT / "docs").glob(pattern))
    found = [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]
    assert found
    return found


def about(rows, tolerance):
    """Equal to rows with the same values, whose floats may differ by this share."""
    return [
        tuple(pytest.approx(cell, rel=tolerance) if isinstance(cell, float) else cell for cell in row) for row in rows
    ]


def dbt(database, *command):
    """Plain dbt, as from a checkout. It writes beside the database."""
    places = ["--target-path", Path(database).parent, "--log-path", Path(database).parent]
    environment = os.environ | {"KNOCKON_DBT_DATABASE": str(database)}
    done = subprocess.run(
        [KNOCKON.with_name("dbt"), *command, *places], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def assert_equals_a_full_rebuild(workspace, folder):
    folder.mkdir()
    rebuilt = shutil.copy(workspace.published, folder / "scratch.duckdb")
    dbt(rebuilt, "build", "--resource-types", "model", "seed")
    with duckdb.connect() as connection:
        connection.execute(
            f"attach '{workspace.published}' as ours (read_only); attach '{rebuilt}' as whole (read_only)"
        )
        tables = connection.sql(
            "select schema_name || '.' || table_name from duckdb_tables()"
            " where database_name = 'ours' and schema_name in ('marts', 'ops')"
        ).fetchall()
        for (table,) in tables:
            ours, whole = (connection.sql(f"from {side}.{table} order by all").fetchall() for side in ("ours", "whole"))
            assert ours == about(whole, 1e-5), table


@dataclass
class Outcome:
    code: int
    out: str
    err: str


class Workspace:
    """Runs the command line in this process, where dbt and the validator stay warm."""

    def __init__(self, root):
        self.root = Path(root)
        self.published = self.root / "warehouse.duckdb"

    def run(self, *arguments, expect=0):
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch("sys.argv", ["knockon", "-w", str(self.root), *map(str, arguments)]),
            mock.patch("gc.freeze"),
            mock.patch("signal.signal"),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as stop,
        ):
            cli.main()
        assert stop.value.code == expect, err.getvalue()
        return Outcome(stop.value.code, out.getvalue(), err.getvalue())

    def start(self, *arguments, **options):
        """In a process of its own, for what reads its settings once, as Prefect does, or gets a signal."""
        command = [KNOCKON, "-w", self.root, *map(str, arguments)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)

    def rows(self, sql, *parameters):
        with duckdb.connect(self.published, read_only=True) as connection:
            return connection.execute(sql, parameters).fetchall()

    def one(self, sql, *parameters):
        [row] = self.rows(sql, *parameters)
        return row[0] if len(row) == 1 else row

    def write(self, name, *lines):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return path

    def copy(self, root):
        shutil.copytree(self.root, root)
        return Workspace(root)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real samples are absent; KNOCKON_TEST_DATA names their folder")
    return REAL_DATA


@pytest.fixture(scope="session")
def _small(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("small"))
    workspace.run("load", workspace.write("first.csv", HEADER, flight(number=1), flight(number=2)))
    return workspace


@pytest.fixture
def small(_small, tmp_path):
    """A workspace with two flights."""
    return _small.copy(tmp_path / "small")


@pytest.fixture(scope="session")
def _simulated(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("simulated"))
    options = ("--airports", 16, "--days", 150, "--from", "2023-02-01", "--seed", 7)
    workspace.run("simulate", "network", "--out", workspace.root / "files", *options)
    workspace.run("load", workspace.root / "files")
    return workspace


@pytest.fixture
def simulated(_simulated, tmp_path):
    """A workspace with 150 days of simulated flights and weather at 16 airports."""
    return _simulated.copy(tmp_path / "simulated")


@pytest.fixture
def without_prefect(monkeypatch):
    monkeypatch.setattr(orchestration, "as_flow", lambda workspace, name, work: work())
    monkeypatch.setattr(refresh, "as_task", lambda name, work: work())


@pytest.fixture
def closed_port():
    """Ours, so nothing else can be listening on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's workspaces, built from a wheel outside the checkout."""
    folder = tmp_path_factory.mktemp("demo")
    source = shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "build", "demo", "*.egg-info")
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder / "site", source],
        check=True,
    )
    shutil.rmtree(source)
    program = "import knockon.flows.cli as cli; assert 'site' in cli.__file__; cli.main()"
    environment = {"PYTHONPATH": str(folder / "site"), "HOME": str(folder / "home"), "PATH": ""}
    done = subprocess.run(
        [sys.executable, "-c", program, "demo"], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return {name: Workspace(folder / "demo" / name) for name in ("nyc", "simulated")}
