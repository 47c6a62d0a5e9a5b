"""Other programs that read the warehouse."""

import json
import os
import shutil
import subprocess
import sys
from itertools import product

import polars as pl
import pytest
from conftest import HEADER, blocks, flight

from knockon.warehouse.store.workspace import connect

OLD_CLIENT = """
import json, sys
sys.path.insert(0, sys.argv[1])
import duckdb
assert duckdb.__version__.startswith("1.1."), duckdb.__version__
def count(connection):
    print(connection.sql("select count(*) from marts.flights").fetchone()[0], flush=True)
with duckdb.connect(sys.argv[2], read_only=True) as connection:
    tables = connection.sql("select table_schema || '.' || table_name from information_schema.tables").fetchall()
    for query in [f"from {table} limit 5" for (table,) in tables] + json.loads(sys.argv[3]):
        connection.sql(query).fetchall()
    count(connection)
    sys.stdin.readline()
    count(connection)
count(duckdb.connect(sys.argv[2], read_only=True))
"""


def older_python():
    """DuckDB 1.1 has no build for 3.14. A version manager's stand-in on the path may not run."""
    for version, folder in product(("3.13", "3.12", "3.11", "3.10", "3.9"), os.get_exec_path()):
        python = shutil.which(f"python{version}", path=folder)
        if python and subprocess.run([python, "-V"], capture_output=True).returncode == 0:
            return version, python
    pytest.skip("DuckDB 1.1 needs a Python from 3.9 to 3.13 on the path")


@pytest.mark.slow
def test_duckdb_1_1_reads_every_table_and_recipe_and_sees_a_load_once_it_reconnects(small, tmp_path):
    version, python = older_python()
    install = f"-m pip install --quiet --only-binary :all: --python-version {version} duckdb==1.1.3 --target"
    subprocess.run([sys.executable, *install.split(), tmp_path / "old"], check=True)
    small.run("load", small.write("more.csv", HEADER, flight(number=3)))
    command = [
        python,
        "-c",
        OLD_CLIENT,
        tmp_path / "old",
        small.published,
        json.dumps(blocks("sql", "recipes.md")),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
        assert client.stdout.readline() == "3\n"
        small.run("load", small.write("later.csv", HEADER, flight(number=4)))
        assert client.communicate("\n")[0].split() == ["3", "4"]


def test_a_users_own_tables_outlive_a_full_rebuild(small):
    with connect(small.published) as connection:
        connection.execute("create schema working; create table working.notes as select 1")
        connection.execute("create table marts.mine as select 2; create view late as from marts.flights")
    small.write("knockon.toml", "[airports.JFK]", 'name = "Idlewild"')
    assert "Building the marts" in small.run("network").err
    assert small.one("select (from working.notes), (from marts.mine), count(*) from late") == (1, 2, 2)


@pytest.mark.slow
def test_an_export_holds_the_tables_rows_and_says_that_they_are_simulated(simulated, tmp_path):
    simulated.run("network")
    folder = tmp_path / "it's {{ here }}"
    assert "SIMULATED" in simulated.run("export", folder).out
    for table in ("marts.flights", "latest.causal_edges", "ops.files"):
        file = folder / f"{table.replace('.', '/')}.parquet"
        assert pl.read_parquet(file).rows() == simulated.rows(f"from {table}") != []
    assert pl.read_parquet_metadata(file)["has_simulated_data"] == "true"
    assert "is no table" in simulated.run("export", folder, "--table", "marts.flights; drop", expect=1).err
    assert "inbox" in simulated.run("export", simulated.root / "inbox/out", expect=1).err
