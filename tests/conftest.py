import contextlib
import io
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlparse

import duckdb
import polars as pl
import pytest
from filelock import FileLock
from hypothesis import settings

from knockon.cli import main as cli
from knockon.flows import performing
from knockon.flows.process import prepare_process
from knockon.warehouse.build import building
from knockon.warehouse.ingest.readers import read_file
from knockon.warehouse.settings import FileHints
from knockon.warehouse.store import workspace as workspaces
from knockon.warehouse.validation import validate
from knockon.warehouse.workers import stop_workers

prepare_process()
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
    rebuilt = shutil.copy(workspace.published, folder / "warehouse.duckdb")
    # Plain `dbt build`, with every day counting as changed, but in the process that has already parsed the project.
    building._DBT.start("prepare", str(folder))
    building._DBT.ask("build", str(folder), str(rebuilt), "1GB")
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
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            pytest.raises(SystemExit) as stop,
        ):
            cli.run(["-w", str(self.root), *map(str, arguments)])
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
        shutil.copytree(self.root, root, ignore=shutil.ignore_patterns("dbt"), dirs_exist_ok=True)
        return Workspace(root)


def pytest_collection_modifyitems(items):
    """The longest files go first, so that neither of pytest's processes is left to finish one alone."""
    first = ["test_report", "test_serve", "test_known", "test_docs", "test_cluster"]
    items.sort(key=lambda item: first.index(item.path.stem) if item.path.stem in first else len(first))


def pytest_sessionfinish():
    stop_workers()


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Builds a workspace in whichever of pytest's processes asks for it first. Tests that write take a copy."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def built(name, build):
        workspace, mark = Workspace(shared / name), shared / f"{name}.built"
        with FileLock(shared / f"{name}.lock"):
            if not mark.exists():
                shutil.rmtree(workspace.root, ignore_errors=True)
                build(workspace)
                mark.touch()
        return workspace

    return built


@pytest.fixture(scope="session")
def _blank(built_once):
    def build(workspace):
        with performing.open_session(workspaces.Workspace(workspace.root)) as session:
            session.update_marts(needs_data=False)

    return built_once("blank", build)


@pytest.fixture
def workspace(_blank, tmp_path):
    """One with tables but no rows, which spares dbt's first run."""
    return _blank.copy(tmp_path / "workspace")


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    def read(content, mappings=None, **hints):
        path = tmp_path_factory.getbasetemp() / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        batches = [rows for _, rows in read_file(path, FileHints(**hints), mappings or {})]
        parsed = pl.concat((rows.layout.spread(rows.parsed) for rows in batches), how="diagonal_relaxed")
        return parsed, [row for rows in batches for row in rows.rejected]

    return read


@pytest.fixture
def absent(tmp_path):
    """A workspace that does not exist yet."""
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real samples are absent; KNOCKON_TEST_DATA names their folder")
    return REAL_DATA


@pytest.fixture(scope="session")
def _small(built_once, _blank):
    def build(workspace):
        _blank.copy(workspace.root).run("load", workspace.write("first.csv", HEADER, flight(), flight(number=2)))

    return built_once("small", build)


@pytest.fixture
def small(_small, tmp_path):
    """A workspace with two flights."""
    return _small.copy(tmp_path / "small")


@pytest.fixture(scope="session")
def _simulated(built_once, _blank):
    def build(workspace):
        options = ("--airports", 16, "--days", 150, "--from", "2023-02-01", "--seed", 7)
        workspace.run("simulate", "network", "--out", workspace.root / "files", *options)
        _blank.copy(workspace.root).run("load", workspace.root / "files")

    return built_once("simulated", build)


@pytest.fixture
def simulated(_simulated, tmp_path):
    """A workspace with 150 days of simulated flights and weather at 16 airports."""
    return _simulated.copy(tmp_path / "simulated")


@pytest.fixture
def without_prefect(monkeypatch):
    monkeypatch.setattr(performing, "as_flow", lambda workspace, name, work: work())


@pytest.fixture
def break_flight(monkeypatch):
    """Has the flights of a number come out of dbt with an impossible delay."""

    def arrange(number):
        def validate_after_a_fault(connection, models):
            connection.execute("update marts.flights set departure_delay_min = -999 where flight_number = ?", [number])
            return validate(connection, models)

        monkeypatch.setattr(building, "validate", validate_after_a_fault)

    return arrange


@pytest.fixture
def server_for():
    """Points a workspace's downloads at a server on loopback, which gives the `replies` that a test sets."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            service.requests.append((time.monotonic(), urlparse(self.path), self.headers))
            status, body, headers = service.replies.pop(0)
            body = body.encode() if isinstance(body, str) else body
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    service = HTTPServer(("127.0.0.1", 0), Handler)
    service.replies, service.requests = [], []

    def configure(workspace, *more_settings):
        addresses = [
            f'{name}_url = "http://127.0.0.1:{service.server_port}"' for name in ("bts", "mesonet", "weather_now")
        ]
        workspace.write("knockon.toml", "[downloads]", *addresses, "pause_s = 0.02", *more_settings)
        return service

    threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
    yield configure
    service.shutdown()
    service.server_close()
    assert service.replies == []


@pytest.fixture
def closed_port():
    """Ours, so nothing else can be listening on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def installed_copy(folder, added=None):
    """Builds a wheel from the checkout and these other files, and installs it. Returns the environment that uses it."""
    source = folder / "source"
    for part in ("knockon", "flows", "ml", "report", "warehouse"):
        shutil.copytree(ROOT / part, source / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "dbt_project.yml", "profiles.yml"):
        shutil.copy(ROOT / name, source)
    for name, text in (added or {}).items():
        assert not (source / name).exists()
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).write_text(text)
    options = ("--quiet", "--no-deps", "--no-build-isolation", "--target", folder / "site")
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    shutil.rmtree(source)
    tuning = {name: value for name, value in os.environ.items() if re.fullmatch("MALLOC_.*|.*_NUM_THREADS", name)}
    return {"PYTHONPATH": str(folder / "site"), "HOME": str(folder / "home"), "PATH": "", **tuning}


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's workspaces, built from a wheel outside the checkout."""
    folder = tmp_path_factory.mktemp("demo")
    program = "import knockon.cli.main as cli; assert 'site' in cli.__file__; cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "demo"], cwd=folder, env=installed_copy(folder), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert len((done.stdout + done.stderr).splitlines()) < 10 and done.stdout.count("file://") == 2
    return {name: Workspace(folder / "demo" / name) for name in ("nyc", "simulated")}
