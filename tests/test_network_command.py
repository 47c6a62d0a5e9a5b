import json
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from conftest import HEADER, flight

from knockon.ml.network.series import general_series
from knockon.ml.simulation.series import simulate_series


def f1(workspace, method):
    truth = {
        (link["cause"], link["effect"]) for link in json.loads((workspace.root / "files/true_links.json").read_text())
    }
    found = set(workspace.rows("select cause, effect from latest.causal_edges where method = ?", method))
    return 2 * len(found & truth) / (len(found) + len(truth))


def test_both_methods_find_the_planted_rotations(simulated):
    summary = simulated.run("network").out
    assert "SIMULATED" in summary and "Placebo: 0 links" in summary and "weather is a condition" in summary
    simulated.run("network", "--method", "dtcn")
    assert f1(simulated, "pcmci") >= 0.9
    assert f1(simulated, "dtcn") >= 0.85
    agreed, carried = simulated.one(
        "select avg(is_found_by_other_method::int), avg((carried_delay_min > 0)::int) from latest.causal_edges"
    )
    assert agreed >= 0.8 and carried >= 0.8
    errors = dict(simulated.rows("select model, value from latest.metrics where name = 'rmse_min'"))
    assert errors["dtcn"] < min(errors["persistence"], errors["time_of_day_mean"])
    assert (
        simulated.one(
            "select count(distinct (run_id, cause, effect)) from (from latest.edge_candidates union all by name "
            "from latest.causal_edges) where run_id in (select run_id from latest.runs where subject = 'dtcn')"
        )
        == 16 * 15
    )
    assert simulated.one("select sum(out_degree) from latest.network_airports") == simulated.one(
        "select count(*) from latest.causal_edges"
    )


@pytest.mark.slow
def test_without_propagation_there_is_next_to_nothing(workspace):
    workspace.run("simulate", "network", "--out", workspace.root / "files", "--airports", 20, "--no-propagation")
    workspace.run("load", workspace.root / "files")
    for method in ("pcmci", "dtcn"):
        workspace.run("network", "--method", method)
    assert workspace.one("select count(*) from latest.causal_edges") <= 2


@pytest.mark.slow
def test_experiments_never_displace_the_latest_run_and_new_data_makes_it_stale(simulated):
    simulated.run("network")
    ordinary = simulated.one("select run_id from latest.runs")
    simulated.run("network", "--as-published", "--sweep")
    simulated.run("network", "--delay", "arrival")
    simulated.run("network", "--from", "2023-03-01")
    simulated.run("network", "--window", "90d", "--step", "30d")
    assert simulated.one("select distinct run_id from latest.causal_edges") == ordinary
    assert dict(simulated.rows("select variant, count(*) from results.runs group by 1")) == {
        "default": 1, "as-published": 1, "arrival": 1, "period": 1, "window": 3
    }  # fmt: skip
    assert simulated.one("select count(*) from results.pcmci_sweep") == 30
    simulated.run("load", simulated.write("more.csv", HEADER, flight()))
    assert "stale" in simulated.run("status").out


def test_too_little_data_finds_nothing(small):
    assert "Too little data" in small.run("network").out
    assert small.one("select count(*) from results.causal_edges") == 0


@pytest.mark.slow
def test_a_series_file_needs_no_flights(absent, tmp_path):
    workspace = absent
    values, links = simulate_series(5, 1500, 0, seed=3)
    pl.DataFrame(values, list("abcde")).write_csv(tmp_path / "wide.csv")
    workspace.run("network", "--series", tmp_path / "wide.csv")
    assert set(workspace.rows("select cause, effect from results.causal_edges")) == {
        ("abcde"[c], "abcde"[e]) for c, e in links
    }
    assert workspace.one("select count(*) from latest.runs") == 0


def test_a_series_file_is_read_again_in_another_encoding(absent, tmp_path):
    values, _ = simulate_series(5, 1500, 0, seed=3)
    (file := tmp_path / "wide.csv").write_bytes(pl.DataFrame(values, list("абвгд")).write_csv().encode("cp1251"))
    for encoding, names in (("cp1252", "àáâãä"), ("cp1251", "абвгд")):
        absent.run("network", "--series", file, "--encoding", encoding)
        causes = absent.rows("select cause from results.causal_edges qualify run_id = max(run_id) over ()")
        assert causes and {cause for (cause,) in causes} <= set(names)
    absent.run("network", "--series", file, "--encoding", "morse", expect=2)


def test_wrong_calls_exit_2_and_failures_1(absent):
    workspace = absent
    workspace.run("network", "--step", "3d", expect=2)
    workspace.run("network", "--from", "2024-02-01", "--to", "2024-01-01", expect=2)
    assert "knockon load" in workspace.run("network", expect=1).err
    assert "knockon load" in workspace.run("sql", "select 1", expect=1).err


def test_years_between_two_periods_are_closed_up_and_times_stay_true():
    times = pl.concat(
        [pl.datetime_range(datetime(year, 1, 1), datetime(year, 1, 20, 23), "1h", eager=True) for year in (1995, 2015)]
    )
    values = np.random.default_rng(0).normal(size=(len(times), 2))
    series = general_series(pl.DataFrame(values), times)
    steps = np.flatnonzero(series.weights[:, 0])
    assert series.days == 20 + 7 + 20
    assert pl.DataFrame({"step": steps}).select(series.time_of(pl.col("step"))).to_series().to_list() == times.to_list()
    np.testing.assert_array_equal(series.values[steps], values)


def test_two_periods_are_compared_link_by_link(simulated):
    later = ("--from", "2023-04-16", "--to", "2023-06-30")
    assert "The other period has" in simulated.run("network", *later, "--compare", "2023-02-01/2023-04-15").out
    both, clear = simulated.one(
        "select avg((is_found_before and is_found_after)::int), avg((change_lower_per_10_min * change_upper_per_10_min > 0)::int)"
        " from results.network_changes"
    )
    assert both > 0.6 and clear < 0.2  # The same links are planted in both.
    minutes = [row[0] for row in simulated.rows("select spread_delay_min from results.causal_edges")]
    assert minutes == sorted(minutes, reverse=True) and minutes[-1] > 0
    assert sum(minutes) == pytest.approx(
        simulated.one("select sum(carried_delay_min) from results.causal_edges"), rel=0.4
    )
    simulated.run("network", *later, "--compare", "2023-02-01/2023-04-20", expect=2)
