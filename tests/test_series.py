"""`network --series`: twins, strong factors and calendars."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from knockon.ml.network.job import Recipe, find_network
from knockon.ml.network.series import general_series
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.results import UnusableInput
from knockon.ml.simulation.series import simulate_returns
from knockon.warehouse.ingest.readers.wide import read_wide
from knockon.warehouse.settings import FileHints

METHODS = ["pcmci", "dtcn"]


def a_causes_b(steps=1500, seed=0):
    values = np.random.default_rng(seed).normal(size=(steps, 6))
    for step in range(2, steps):
        values[step] += 0.5 * values[step - 1]
        values[step, 1] += 0.6 * values[step - 2, 0]
    return pl.DataFrame(values, list("abcdef"))


def noise(size, seed=9):
    return np.random.default_rng(seed).normal(0, size, 1500)


def run(wide, times=None, method="pcmci"):
    result = find_network(general_series(wide, times), NetworkSettings(), Recipe(method))
    return set(result.tables["causal_edges"].select("cause", "effect").rows()), [
        found.kind for found in result.findings
    ]


def from_file(table, folder):
    table.write_csv(folder / "series.csv")
    return read_wide(folder / "series.csv", FileHints())


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("size", [0, 0.3, 1])
def test_a_cause_is_found_beside_its_twin(method, size):
    links, kinds = run(a_causes_b().with_columns(twin=1.8 * (pl.col("a") + noise(size)) + 32), method=method)
    assert links == {("a", "b")}
    assert ("copies" in kinds) == (size == 0)


@pytest.mark.parametrize("method", METHODS)
def test_two_rough_measures_of_a_hidden_cause_are_no_causes(method):
    wide = a_causes_b().with_columns(a=pl.col("a") + noise(0.4), twin=pl.col("a") + noise(0.4, 10))
    assert not {link for link in run(wide, method=method)[0] if link[1] == "b"}


def test_twins_can_also_be_linked():
    a, b = noise(1, 1) + noise(2), noise(1, 2) + noise(2)
    b[2:] += 0.4 * a[:-2]
    assert run(a_causes_b().with_columns(a=a, b=b))[0] == {("a", "b")}


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_strong_factors_leave_few_false_links(method):
    values, planted = simulate_returns(25, 4000, 20, seed=31)
    found = {
        (int(cause), int(effect))
        for cause, effect in run(pl.DataFrame(values, list(map(str, range(25)))), method=method)[0]
    }
    assert 2 * len(found & planted) / (len(found) + len(planted)) >= 0.8


def test_a_year_and_a_month_are_the_index_and_their_cycle_is_no_link(tmp_path):
    month = np.arange(600)
    cycles = {name: pl.col(name) + 3 * np.sin((month + shift) * np.pi / 6) for shift, name in enumerate("cdef")}
    table = (
        a_causes_b(600)
        .with_columns(**cycles)
        .select(pl.lit(1970 + month // 12).alias("Year"), pl.lit(month % 12 + 1).alias("MONTH"), pl.all())
    )
    wide, times = from_file(table, tmp_path)
    assert (wide.columns, times[13]) == (list("abcdef"), datetime(1971, 2, 1))
    assert run(wide, times)[0] == {("a", "b")}


@pytest.mark.parametrize("days_a_week", [7, 5])
def test_a_weekly_cycle_fools_neither_the_network_nor_its_placebo(days_a_week):
    days = [day for day in (datetime(2018, 1, 1) + timedelta(n) for n in range(2200)) if day.weekday() < days_a_week][
        :1500
    ]
    cycle = np.random.default_rng(3).normal(0, 2, (7, 6))[[day.weekday() for day in days]]
    links, kinds = run(pl.DataFrame(a_causes_b().to_numpy() + cycle, list("abcdef")), pl.Series(days))
    assert links == {("a", "b")} and "untrusted" not in kinds


def test_local_hours_run_on_through_the_change_of_the_clocks():
    utc = pl.datetime_range(date(2023, 10, 1), date(2023, 12, 31), "1h", time_zone="UTC", eager=True).head(1500)
    local, wide = utc.dt.convert_time_zone("America/Chicago").dt.replace_time_zone(None), a_causes_b()
    assert local.n_unique() == 1499
    np.testing.assert_array_equal(general_series(wide, local).values[:1500], wide.to_numpy())
    with pytest.raises(UnusableInput, match="more than one row"):
        general_series(wide, local.clone().scatter(5, local[4]))


@pytest.mark.parametrize("first", [pl.int_range(1500), pl.col("f")])
def test_a_header_is_no_pattern(tmp_path, first):
    table = a_causes_b().select(first.alias("first"), *"abcde")
    wide, _ = from_file(pl.DataFrame([table["first"].alias("^a.*$"), *table.drop("first")]), tmp_path)
    assert run(wide)[0] == {("a", "b")}
