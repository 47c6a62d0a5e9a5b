import numpy as np
import pytest

from knockon.ml.boarding import cabin


def board(seats, stowing_s=10.0):
    seen = np.zeros((cabin.STEPS, len(cabin.OBSERVATIONS)), dtype=np.float32)
    return cabin.board(np.array(seats), np.zeros(len(seats)), np.full(len(seats), stowing_s), seen)


def test_boarding_times_worked_out_by_hand():
    alone = 2 + 10 + 2.4  # Four cells to the first row, stowing, and sitting down.
    assert board([0]) == pytest.approx(alone)
    # The second passenger waits for the first's cell, and at the window must get past the aisle seat.
    assert board([0, 2]) == pytest.approx(alone + 10 + 2.4)
    assert board([2, 0]) == pytest.approx(alone + 10 + 4 * 2.4)


def test_strategies_rank_as_in_the_literature_and_runs_repeat():
    means = {name: cabin.simulate(name, 300, seed=0)[0].mean() for name in cabin.STRATEGIES}
    assert means["individual order"] < means["outside in"] < means["random"] < means["back to front"]
    assert cabin.simulate("random", 300, seed=0)[0].mean() == means["random"]


@pytest.mark.slow
def test_the_forecast_improves_as_more_is_seen(workspace):
    assert "SIMULATED" in workspace.run("boarding", "--runs", 1500).out
    errors = workspace.rows(
        "select avg(mae_s), avg(strategy_mean_mae_s) from latest.boarding_errors"
        " where noise_share = 0 and seen_s in (100, 400) group by seen_s order by seen_s"
    )
    assert errors[1][0] < errors[0][0] < errors[0][1]
