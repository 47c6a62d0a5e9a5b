from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from polars.testing import assert_frame_equal

from knockon.flows.inputs import twin_records
from knockon.flows.performing import open_session
from knockon.flows.period import ALL_DAYS
from knockon.ml.forecasting import intervals
from knockon.ml.forecasting.forecaster import DEFAULT, Forecaster, Plan, fit_forecaster
from knockon.ml.forecasting.samples import Samples
from knockon.warehouse.store.workspace import Workspace as Folder

QUICK = ("[taxi]", "epochs = 3", "[twin]", "epochs = 3")


def planted(count, seed):
    """The target is twice the last past value, plus half a minute a flight, plus noise whose size doubles halfway."""
    random = np.random.default_rng(seed)
    past, demand = random.normal(size=(count, 4, 4)).astype("f4"), random.normal(0, 4, (count, 2, 1)).astype("f4")
    noise = random.normal(0, 0.5, (count, 2, 1)) * (1 + (np.arange(count) > count // 2))[:, None, None]
    usual = np.full((count, 2, 1), 20, "f4")
    return Samples(
        np.arange(count),
        np.zeros(count, int),
        past,
        0 * usual,
        demand,
        usual,
        usual[:, 0],
        usual + 2 * past[:, -1:, :1] + demand / 2 + noise,
    )


@pytest.mark.slow
def test_a_forecaster_learns_a_planted_response_survives_storage_and_keeps_its_coverage():
    forecaster = fit_forecaster(planted(3000, 0), planted(500, 1), Plan(["gru", "cnn"], epochs=12), lambda _: None)
    later = planted(6000, 2)
    predicted = Forecaster.from_bytes(forecaster.to_bytes()).predict(later)[DEFAULT]
    np.testing.assert_array_equal(predicted, forecaster.predict(later)[DEFAULT])
    assert np.abs(predicted - later.target).mean() < 0.75  # The noise alone gives 0.6.
    assert forecaster.slopes(later).mean() == pytest.approx(0.5, abs=0.05)
    lower, upper = intervals.rolling_bounds(later, predicted, 600, 60, [0])
    assert ((lower <= later.target[600:]) & (later.target[600:] <= upper)).mean() == pytest.approx(0.8, abs=0.025)


def test_a_baseline_is_served_at_the_horizon_where_it_wins_and_still_follows_a_what_if():
    validation = planted(300, 1)
    validation.target[:, 1] = validation.usual[:, 1]
    forecaster = fit_forecaster(planted(1500, 0), validation, Plan(["cnn"], epochs=6, has_trees=False), lambda _: None)
    later = planted(50, 2)
    served = Forecaster.from_bytes(forecaster.to_bytes()).predict(later)[DEFAULT]
    assert (served[:, 1] == 20).all() and served[:, 0].std() > 1
    assert (forecaster.predict(replace(later, demand=later.demand + 4), later)[DEFAULT][:, 1] > 20.2).all()


def test_a_what_if_must_make_sense(small):
    assert "demand must be from 0" in small.run("twin", "--airport", "JFK", "--set", "demand=-5", expect=2).err


@pytest.fixture(scope="module")
def pudong(_blank, tmp_path_factory):
    workspace = _blank.copy(tmp_path_factory.mktemp("pudong"))
    workspace.write("knockon.toml", *QUICK)
    workspace.run("simulate", "surface", "--out", workspace.root / "files", "--days", 20, "--departures-a-day", 700)
    workspace.run("load", workspace.root / "files")
    return workspace


def test_taxi_features_equal_plain_counts(pudong):
    compared, equal = pudong.one(
        """
        select count(*),
            sum((counted = (taxiing_at_start, cumulative_flow, take_offs, corridor_departures, category_e_departures))::int)
        from (
            select *, slot_start_utc + interval 45 minute as finish, (
                select (
                    count(*) filter (block_utc < slot_start_utc and runway_utc >= slot_start_utc),
                    count(*) filter (block_utc < finish and runway_utc >= slot_start_utc),
                    count(*) filter (runway_utc >= slot_start_utc and runway_utc < finish),
                    count(*) filter (block_utc >= slot_start_utc and block_utc < finish and stand_zone <> runway_zone),
                    count(*) filter (
                        block_utc >= slot_start_utc and block_utc < finish and aircraft_type = 'B77W'
                        and (stand_group, runway) = ('16', '35R')
                    )
                )
                from marts.surface_movements where direction = 'departure'
            ) as counted
            from marts.taxi_features where slice_min = 45 and stand_group = '16' and runway = '35R'
        )
        """
    )
    assert compared == equal > 500


def test_a_flights_queue_is_the_aircraft_taxiing_as_it_pushes_back(pudong):
    compared, equal = pudong.one(
        """
        select count(*), sum(((queue, runway_queue) = (
            select (count(*), count(*) filter (others.runway = this.runway)) from marts.surface_movements as others
            where direction = 'departure' and block_utc < pushback_utc and runway_utc >= pushback_utc
        ))::int)
        from marts.pushback_features as this where movement_id % 20 = 0
        """
    )
    assert compared == equal > 500


def test_unimpeded_time_is_the_tenth_percentile(simulated):
    expected = simulated.one(
        "select quantile_disc(taxi_out_min, 0.1) from marts.flights where origin = 'ATL' and flight_date < '2023-04-01'"
    )
    assert (
        simulated.one(
            "select unimpeded_min from marts.unimpeded_taxi_out where airport = 'ATL' and month_start = '2023-03-01'"
        )
        == expected
    )


@pytest.mark.slow
def test_taxi_forecasts_give_off_block_times_and_a_new_one_keeps_the_scores(pudong):
    assert "SIMULATED" in pudong.run("taxi", "--airport", "ZSPD", "--as-of", "2018-01-23 08:00").out
    pudong.run("taxi", "--airport", "PVG", "--no-retrain", "--as-of", "2018-01-23 09:00")
    assert pudong.one("select count(*) from results.runs where job = 'taxi'") == 1
    assert pudong.rows("select distinct model, split from latest.taxi_predictions order by 2") == [
        ("default", "forecast"),
        ("default", "test"),
    ]
    each = dict(
        pudong.rows(
            "select model, value from latest.metrics where (slice, split, name) = ('each flight', 'test', 'mae_min')"
        )
    )
    assert each["default"] < 0.9 * min(each["hour_median"], each["unimpeded"])
    taxiing = "from marts.surface_movements where direction = 'departure' and block_utc < $1 and runway_utc >= $1"
    assert pudong.one(
        "select count(actual_min) from latest.taxi_flight_predictions where split = 'forecast'"
    ) == pudong.one(f"select count(*) {taxiing}", datetime(2018, 1, 23, 1))
    errors = dict(pudong.rows("select model, mae_min from latest.taxi_scores where runway is null"))
    assert errors["default"] < errors["hour_median"]
    flights, right = pudong.one(
        "select count(*), sum((date_diff('minute', off_block_utc, target_take_off_utc) = "
        "round(predicted_min))::int) from marts.off_block_times"
    )
    assert flights == right > 10


@pytest.mark.slow
def test_the_papers_tables_are_labelled_as_hindsight(pudong):
    pudong.write("knockon.toml", "[taxi]", "epochs = 1")
    assert "HINDSIGHT" in pudong.run("taxi", "--airport", "PVG", "--as-published").out
    studies = "select study, count(distinct coalesce(setting, model)) from results.taxi_scores join results.runs using (run_id)"
    assert dict(pudong.rows(f"{studies} where variant = 'as-published' group by 1")) == {
        "models": 8,
        "features removed": 8,
        "slice length": 5,
    }


@pytest.mark.slow
def test_the_twin_forecasts_a_planned_day_and_the_optimiser_leaves_an_idle_runway_alone(simulated):
    """In the simulated network, taxi-out does not depend on demand."""
    simulated.write("knockon.toml", *QUICK)
    planned = [f"2023-07-01,X1,{n},ATL,ORD,{n:02}15,{n + 1:02}15" for n in range(6, 20)]
    simulated.run(
        "load", simulated.write("plan.csv", "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,CRS_ARR_TIME", *planned)
    )
    outcomes = "sum(flights), sum(on_time_flights), sum(cancelled_flights)"
    assert simulated.one(
        f"select {outcomes} from marts.route_performance where flight_date = '2023-07-01' and dest = 'ORD' and carrier = 'X1'"
    ) == (14, 0, 0)

    simulated.run("twin", "--airport", "ATL", "--from", "2023-04-15")
    errors = dict(
        simulated.rows(
            "select model, value from latest.metrics where slice = 'departure_delay 60 min' and name = 'mae_min'"
        )
    )
    assert errors["default"] < min(errors["hour_median"], errors["persistence"])
    assert simulated.one("select count(*), count(lower_min) from latest.delay_forecasts where split = 'forecast'") == (
        36,
        36,
    )
    assert (
        simulated.one(
            "select arg_max(input, value) from latest.twin_explanations where method = 'permutation importance'"
        )
        == "late aircraft"
    )
    assert simulated.one("select count(distinct method) from latest.twin_explanations") == 4

    simulated.run("twin", "--airport", "ATL", "--set", "visibility_mi=0.25", "--set", "atmap_score=24")
    means = "select variant, avg(predicted_min) from results.delay_forecasts join results.runs using (run_id)"
    means += " where split = 'forecast' group by 1"
    assert dict(simulated.rows(means))["what-if"] > dict(simulated.rows(means))["default"] + 0.01

    assert "Change nothing" in simulated.run("optimize", "--airport", "ATL", "--start", "2023-06-28 08:00").out
    assert simulated.one(
        "select count(*), sum(departures_before) = sum(departures_after) from latest.schedule_slots"
    ) == (12, True)
    assert simulated.one("select count(*) from results.runs where job = 'twin'") == 1


def test_the_twins_aircraft_are_the_same_when_read_in_parts(simulated, monkeypatch):
    monkeypatch.setattr(twin_records, "_DAYS_A_PART", 17)
    with open_session(Folder(simulated.root)) as session:
        parts = twin_records.read_records(session, "ATL", ALL_DAYS, []).late_aircraft
        whole = session.query("from marts.late_aircraft where airport = 'ATL'")
    assert whole["slot_start_utc"].dt.date().n_unique() > 2 * 17
    assert_frame_equal(parts, whole, check_row_order=False)
