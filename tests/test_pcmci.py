from datetime import datetime, timedelta

import networkx as nx
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

from knockon.ml.network import analysis
from knockon.ml.network.gram import LaggedGram
from knockon.ml.network.job import Recipe, find_network
from knockon.ml.network.pcmci import pcmci
from knockon.ml.network.series import general_series
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.network.significance import q_values
from knockon.ml.simulation.series import simulate_series


@pytest.mark.parametrize(("max_lag", "alpha", "parents"), [(6, 0.3, 3), (2, 0.05, 1), (3, 0.8, 5)])
def test_partial_correlations_and_p_values_equal_tigramites(max_lag, alpha, parents):
    values, _ = simulate_series(7, 500, drivers=1, seed=max_lag)
    limits = dict.fromkeys(("max_conds_dim", "max_conds_py", "max_conds_px"), parents)
    theirs = PCMCI(DataFrame(values), ParCorr()).run_pcmci(tau_min=1, tau_max=max_lag, pc_alpha=alpha, **limits)
    ours = pcmci(values, max_lag, alpha, parents)
    np.testing.assert_allclose(ours.values, theirs["val_matrix"][:, :, 1:].transpose(2, 0, 1), rtol=0, atol=1e-9)
    np.testing.assert_allclose(ours.p_values(), theirs["p_matrix"][:, :, 1:].transpose(2, 0, 1), rtol=0, atol=1e-9)


@given(st.integers(0, 1000), st.integers(1, 5))
def test_the_gram_matrix_is_the_correlation_of_the_lagged_series(seed, depth):
    values = np.random.default_rng(seed).normal(100, 3, (40, 3))
    stacked = np.hstack([values[depth - lag : 40 - lag] for lag in range(depth + 1)])
    np.testing.assert_allclose(LaggedGram(values, depth).matrix[:-1, :-1], np.corrcoef(stacked.T), atol=1e-12)


@given(st.lists(st.floats(0, 1), min_size=1))
def test_q_values_equal_statsmodels(p):
    np.testing.assert_allclose(q_values(np.array(p), len(p) + 3), multipletests([*p, 1, 1, 1], method="fdr_bh")[1][:-3])


@given(st.integers(0, 1000))
def test_graph_measures_equal_networkxs(seed):
    graph = nx.gnm_random_graph(70, 300, seed, directed=True)
    expected = nx.density(graph), nx.reciprocity(graph), nx.average_clustering(graph.to_undirected())
    np.testing.assert_allclose(analysis.shape_of(*np.array(graph.edges).T, 70), expected)


def test_the_direct_cause_rule():
    edges = pl.DataFrame({"cause": [0, 1, 0, 2], "effect": [1, 2, 2, 0], "lag_steps": [1, 1, 3, 4]})
    assert analysis.indirect_reasons(edges, np.full((3, 3), 200), 60).to_list() == [
        None,
        None,
        "shorter_path",
        "flight_time",
    ]


def edges_of(values, times=None, **recipe):
    series = general_series(pl.DataFrame(values, [str(index) for index in range(values.shape[1])]), times)
    result = find_network(series, NetworkSettings(), Recipe(**recipe))
    return result, {
        (int(cause), int(effect)) for cause, effect in result.tables["causal_edges"].select("cause", "effect").rows()
    }


@pytest.mark.parametrize(
    ("method", "drivers", "least_f1"), [("pcmci", 0, 0.9), ("pcmci", 3, 0.75), ("dtcn", 0, 0.85), ("dtcn", 3, 0.75)]
)
def test_planted_links_are_found_in_general_series(method, drivers, least_f1):
    values, links = simulate_series(30, 3000, drivers, seed=11)
    _, found = edges_of(values, method=method)
    assert 2 * len(found & links) / (len(found) + len(links)) >= least_f1


@pytest.mark.parametrize("method", ["pcmci", "dtcn"])
def test_a_links_lag_and_size_are_recovered(method):
    values = np.random.default_rng(0).normal(20, 5, (3000, 4))
    values[3:, 1] += 0.5 * values[:-3, 0]
    times = pl.Series([datetime(2024, 1, 1) + timedelta(hours=step) for step in range(3000)])
    result, found = edges_of(values, times, method=method)
    assert found == {(0, 1)}
    edge = result.tables["causal_edges"].row(0, named=True)
    assert (edge["lag_min"], edge["recurrence"]) == (180, 1)
    assert edge["effect_per_10_min"] == pytest.approx(5, abs=0.5)
    assert 4 < edge["effect_lower_per_10_min"] < 5 < edge["effect_upper_per_10_min"] < 6


def test_a_shared_daily_cycle_fools_only_the_published_recipe():
    hours = np.arange(2400)
    values = np.random.default_rng(1).normal(size=(2400, 8)) + 2 * np.sin((hours[:, None] + np.arange(8)) * np.pi / 12)
    times = pl.Series([datetime(2024, 1, 1) + timedelta(hours=int(hour)) for hour in hours])
    assert edges_of(values, times)[1] == set()
    result, found = edges_of(values, times, as_published=True)
    assert len(found) > 20
    assert "untrusted" in [found.kind for found in result.findings]


def test_copies_and_constants_do_no_harm():
    values, links = simulate_series(6, 2000, 0, seed=2)
    _, found = edges_of(np.column_stack([values, values[:, 0], np.ones(2000)]))
    assert {link for link in links if 0 not in link} <= found


@pytest.mark.parametrize("test", ["cmiknn", "gpdc"])
@pytest.mark.slow
def test_nonlinear_tests_confirm_a_link(test):
    values = np.random.default_rng(0).normal(size=(300, 3))
    values[1:, 1] += np.exp(values[:-1, 0])
    assert edges_of(values, nonlinear=test)[0].tables["causal_edges"]["nonlinear_p_value"][0] < 0.02
