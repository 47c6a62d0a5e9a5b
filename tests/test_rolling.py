"""The forecast's parts, against plain loops and closed forms."""

from statistics import NormalDist

import numpy as np
import pytest

from knockon.ml.forecast.distributions import EDGES_MIN, SCORES, Delays, at_scores, score_of
from knockon.ml.forecast.legs import NO_LEG, Chains
from knockon.ml.forecast.rolling import by_rule
from knockon.ml.forecast.tallies import Tally
from knockon.ml.scoring import calibration_gap


@pytest.mark.parametrize("seed", range(5))
def test_a_tally_counts_from_its_start_until_just_before_its_end(seed):
    random = np.random.default_rng(seed)
    (key, asked), (minute, start, end) = random.integers(4, size=(2, 200)), random.integers(60, size=(3, 200))
    values = random.integers(-9, 9, 200)
    [found] = Tally(key, minute, [values]).between(asked, [start], end)
    for row in range(200):
        inside = (key == asked[row]) & (start[row] <= minute) & (minute < end[row])
        assert found[row].tolist() == [inside.sum(), values[inside].sum()]


def test_the_rule_passes_lateness_on_less_each_turns_slack():
    """The third leg has left 100 minutes late. The first follows it, and the second the first. The last is overdue."""
    nan = np.nan
    chains = Chains(
        parent=np.array([2, 0, NO_LEG, NO_LEG]),
        now=np.float32([-10, -200, 105, 25]),
        left=np.float32([nan, nan, 100, nan]),
        landed=np.float32([nan, nan, nan, -60]),
        ground=np.float32([50, 20, nan, 70]),
        needed_ground=np.float32([30] * 4),
        block=np.float32([60, 60, 65, 60]),
    )
    assert [delays.tolist() for delays in by_rule(chains)] == [[80, 80, 100, 25]] * 2


def test_quantiles_and_scores_are_each_others_inverse():
    quantiles = np.float32([10 + 3 * SCORES, np.exp(SCORES)])
    scores = np.float32([[-1.2, 4], [0.25, 2]])
    values = at_scores(quantiles, scores)
    np.testing.assert_allclose(values, [[6.4, 22], [(1 + np.exp(0.5)) / 2, np.exp(2)]], rtol=1e-5)
    np.testing.assert_allclose(score_of(quantiles, values[:, 0]), scores[:, 0], atol=1e-5)


def test_bins_give_back_a_normal_distribution_within_what_the_clock_allows():
    normal = NormalDist(0, 12)
    chances = np.diff([normal.cdf(edge) for edge in EDGES_MIN.tolist()]) + 1e-30
    least, exact = np.array([-99.0, 20, -99]), np.array([np.nan, np.nan, 3])
    delays = Delays.of(np.log([chances] * 3), np.full(3, 5.0), least, exact)
    np.testing.assert_allclose(delays.chance_of_at_least(15), [1 - normal.cdf(9.5), 1, 0], atol=0.005)
    np.testing.assert_allclose(delays.quantiles(np.array([0.1, 0.9])), [[-10.4, 20.4], [20, 20.4], [3, 3]], atol=0.4)


def test_the_calibration_gap_is_that_of_the_worst_tenth():
    chance = np.repeat(np.arange(10) / 10, 10)
    happened = np.tile(np.arange(10), 10) < 10 * chance - 1e-9
    assert calibration_gap(chance, happened) == pytest.approx(0, abs=1e-9)
    assert calibration_gap(chance, happened | (chance == 0.3)) == pytest.approx(0.7)
