import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from conftest import HEADER, dbt, flight

from knockon.warehouse.store.workspace import connect
from knockon.warehouse.validation import ValidationFailed, batches, validate
from knockon.warehouse.validation.suites import SUITES, Rule, Suite


def test_a_failed_suite_blocks_publishing_and_names_rule_and_rows(small, break_flight):
    break_flight(2)
    before = small.published.read_bytes()
    error = small.run("load", small.write("more.csv", HEADER, flight(number=3)), expect=1).err
    assert "marts.flights: 1 rows break the rule: departure_delay_min is at least -300" in error
    assert "flight_number=2" in error
    assert small.published.read_bytes() == before


FAULTS = [
    ("flights", "insert into marts.flights from marts.flights limit 1"),
    ("flights", "update marts.flights set is_cancelled = true"),
    ("flights", "update marts.flights set status = 'scheduled'"),
    ("airports", "update marts.airports set timezone = null"),
    ("delay_series", "update marts.delay_series set mean_delay_min = 181"),
    ("rotation_flows", "update marts.rotation_flows set effect = cause"),
    ("turn_times", "update marts.turn_times set needed_ground_min = null"),
    ("late_turns", "update marts.late_turns set inherited_delay_min = aircraft_delay_min + 1"),
    ("delay_attribution", "delete from marts.delay_attribution where depth = 3"),
    ("delay_roots", "update marts.delay_roots set downstream_delay_min = downstream_delay_min + 0.001"),
    ("on_time_performance", "update marts.on_time_performance set a14_arrivals = measured_arrivals + 1"),
    ("on_time_performance", "update marts.on_time_performance set own_delay_min = departure_delay_min"),
    ("weather_hourly", "update marts.weather_hourly set wind_mph = 1048"),
    ("weather_grid", "update marts.weather_grid set thunderstorm_pct = 101"),
    ("flight_weather", "update marts.flight_weather set flight_id = 1"),
    ("files", "update ops.flight_ledger set row_count = row_count - 1"),
    ("route_performance", "update marts.flights set is_cancelled = true"),
    ("route_cells", "update marts.route_cells set fraction = 2"),
    ("route_weather", "update marts.weather_grid set wind_mph = 1048"),
    (
        "taf_periods",
        "insert into marts.taf_periods (airport, valid_from_utc, valid_to_utc) values ('ATL', 'epoch', 'epoch')",
    ),
    (
        "aspm_hourly",
        "insert into marts.aspm_hourly (airport, hour_utc, on_time_gate_departure_pct) values ('ATL', 'epoch', 101)",
    ),
    (
        "airport_traffic",
        "insert into marts.aspm_hourly (airport, scheduled_departures) select airport, -1 from marts.airports",
    ),
    ("surface_movements", "insert into marts.surface_movements (movement_id, taxi_min) values (1, -5)"),
    (
        "airport_slots",
        "create table slots as from marts.airport_slots; create or replace view marts.airport_slots as from slots, range(2)",
    ),
    ("taxi_features", "update marts.flights set taxi_out_min = -5"),
]


def test_every_suite_is_given_a_fault():
    assert {model for model, _ in FAULTS} == {suite.model for suite in SUITES}


@pytest.mark.parametrize(("model", "fault"), FAULTS)
def test_each_suite_can_fail(simulated, model, fault):
    with connect(simulated.published) as connection:
        connection.begin()
        connection.execute(fault)
        with pytest.raises(ValidationFailed, match=f"{model}: .* rows break the rule: .*\n    \\w+="):
            validate(connection, {model: None})


def test_a_crashed_check_is_not_called_bad_data(small, monkeypatch):
    rule = Rule("a name is a number", "name", "ExpectColumnValuesToBeBetween", {"min_value": 0})
    monkeypatch.setattr(batches, "SUITES", [Suite("marts.airports", "airport", [rule])])
    with connect(small.published) as connection, pytest.raises(RuntimeError, match="says nothing about the data"):
        validate(connection, {"airports": None})


def in_another_process(code, path):
    program = f"import duckdb, os, sys; {code}; print(flush=True); sys.stdin.read(); os._exit(0)"
    process = subprocess.Popen(
        [sys.executable, "-c", program, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    process.stdout.readline()
    return process


@pytest.mark.slow
def test_a_leftover_log_is_kept_and_a_live_writer_stops_the_load(small):
    more = small.write("more.csv", HEADER, flight(number=3))
    with in_another_process(
        "c = duckdb.connect(sys.argv[1]); c.execute('create table mine as select 42')", small.published
    ):
        assert "another program" in small.run("load", more, expect=1).err
    assert Path(f"{small.published}.wal").exists()
    small.run("load", more)
    assert not Path(f"{small.published}.wal").exists()
    assert small.one("select (from mine), count(*) from marts.flights") == (42, 3)


def test_an_open_reader_does_not_block_a_load(small):
    with in_another_process("c = duckdb.connect(sys.argv[1], read_only=True)", small.published):
        small.run("load", small.write("more.csv", HEADER, flight(number=3)))
    assert small.one("select count(*) from marts.flights") == 3


@pytest.mark.slow
def test_the_published_file_stands_alone_and_is_documented(simulated, tmp_path):
    moved = shutil.move(simulated.published, tmp_path / "moved.duckdb")
    with duckdb.connect() as connection:
        connection.execute(f"attach '{moved}' as other (read_only)")
        tables = connection.sql(
            "select schema_name, table_name, comment from duckdb_tables() union all"
            " select schema_name, view_name, comment from duckdb_views() where not internal"
        ).fetchall()
        assert {schema for schema, _, _ in tables} == {"raw", "marts", "ops", "results", "latest"}
        for schema, name, comment in tables:
            connection.sql(f"from other.{schema}.{name} limit 1").fetchall()
            assert comment, name
        undocumented = (
            "select table_name, column_name from duckdb_columns() where not internal and coalesce(comment, '') = ''"
        )
        assert connection.sql(undocumented).fetchall() == []
        assert (
            connection.sql("select tags['storage_version'] from duckdb_databases() where database_name = 'other'")
            .fetchall()[0][0]
            .startswith("v1.0")
        )


def test_a_newer_format_is_refused_by_name(small):
    with connect(small.published) as connection:
        connection.execute("update ops.workspace set format_version = 99")
    assert "format 99" in small.run("status", expect=1).err


@pytest.mark.slow
def test_plain_dbt_builds_tests_and_documents_a_scratch_copy(small, tmp_path):
    scratch = shutil.copy(small.published, tmp_path / "scratch.duckdb")
    assert "PASS int_flight_times::delays_survive_midnight" in dbt(scratch, "build")
    dbt(scratch, "docs", "generate")
    assert (tmp_path / "catalog.json").exists()


def test_a_query_stored_in_the_warehouse_cannot_write_a_file(small, tmp_path):
    with connect(small.published) as connection:
        planted = f"; copy (select 1) to '{tmp_path / 'planted'}'"
        connection.execute("update ops.dbt_models set query = query || ? where name = 'stg_flights'", [planted])
    assert "has been altered" in small.run("load", small.write("more.csv", HEADER, flight(number=3)), expect=1).err
    assert not (tmp_path / "planted").exists()


@pytest.mark.parametrize("is_another_disk", [False, True])
def test_publishing_keeps_a_link_and_the_files_group_and_mode(small, tmp_path, monkeypatch, is_another_disk):
    target, rename = small.published.rename(tmp_path / "shared.duckdb"), Path.replace
    small.published.symlink_to(target)
    os.chown(target, -1, group := 1 if os.geteuid() == 0 else os.getgroups()[-1])
    target.chmod(0o640)

    def rename_within_a_folder(source, destination):
        if destination == target and source.parent != target.parent:
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, destination)

    if is_another_disk:
        monkeypatch.setattr(Path, "replace", rename_within_a_folder)
    small.run("load", small.write("more.csv", HEADER, flight(number=3)))
    assert small.published.is_symlink() and (target.stat().st_gid, target.stat().st_mode & 0o777) == (group, 0o640)
    assert small.one("select count(*) from marts.flights") == 3


def test_a_file_system_that_refuses_a_clone_with_an_error_is_copied_on(small, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOTTY, "Inappropriate ioctl for device")

    before = small.one("select count(*) from marts.flights")
    monkeypatch.setattr(Path, "copy", refuse)
    small.run("load", small.write("more.csv", HEADER, flight(number=987)))
    assert small.one("select count(*) from marts.flights") == before + 1
