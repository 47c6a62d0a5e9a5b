from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import product
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from knockon.ml.forecasting.samples import Timeline
from knockon.ml.optimize.job import Schedule
from knockon.ml.optimize.knock_on import knock_on_min
from knockon.ml.optimize.problem import Problem
from knockon.ml.optimize.runway import fit_runway
from knockon.ml.optimize.swarm import search
from knockon.ml.queueing import served_at

SEEDS = st.integers(0, 10**6)


def problem_of(seed, slots):
    random = np.random.default_rng(seed)
    flights = random.integers(0, 25, (2, slots))
    bounds = np.floor(flights * 0.9).astype(int), np.ceil(flights * 1.1).astype(int)
    movable = np.minimum(random.integers(0, 4, flights.shape), flights)
    return Problem(
        flights, movable, *bounds, flights * random.random(flights.shape), random.random((2, slots, 4)) / 2, 3.0
    )


def is_allowed(problem, plans):
    after = problem.demand(plans)
    return ((after >= problem.least) & (after <= problem.most) & (plans >= 0) & (plans <= problem.movable)).all(
        axis=(1, 2)
    )


@given(SEEDS)
def test_every_repaired_plan_is_whole_within_bounds_and_keeps_every_flight(seed):
    problem = problem_of(seed, 12)
    plans = problem.repaired(np.random.default_rng(seed).normal(1, 4, (50, 2, 12)))
    assert is_allowed(problem, plans).all()
    assert (problem.demand(plans).sum(axis=2) == problem.flights.sum(axis=1)).all()


@given(SEEDS)
def test_the_swarm_finds_the_optimum_of_cases_small_enough_to_enumerate(seed):
    problem = problem_of(seed, 4)
    plans = np.pad(np.array(list(product(range(4), repeat=6))).reshape(-1, 2, 3), ((0, 0), (0, 0), (0, 1)))
    *_, best = search(problem, 100, 60, seed)
    assert problem.costs(best[None])[0] == pytest.approx(problem.costs(plans[is_allowed(problem, plans)]).min())


@given(SEEDS)
def test_nothing_moves_where_demand_has_no_effect(seed):
    problem = problem_of(seed, 12)
    delays = np.stack([np.full(12, 8.0), problem.delay_min[1]])
    *_, best = search(replace(problem, slopes=0 * problem.slopes, delay_min=delays), 30, 10, seed)
    assert not best.any()


def test_a_queue_serves_in_order_of_arrival():
    assert served_at(np.array([10.0, 0, 1]), np.array([1.0, 3, 2])).tolist() == [11, 3, 5]


@pytest.mark.parametrize("service_min", [2.0, 0.0])
def test_the_runway_model_finds_a_planted_capacity_and_admits_to_none(service_min):
    pushbacks = np.sort(np.random.default_rng(0).uniform(0, 30 * 1440, 15_000))
    # Without a queue, taxi-out follows the clock alone.
    taxi = 10 + served_at(pushbacks, service_min) - pushbacks + (0 if service_min else pushbacks // 60 % 24)
    days = [date(2024, 1, 1) + timedelta(minute // 1440) for minute in pushbacks]
    runway = fit_runway(
        pl.DataFrame(
            {
                "local_date": days,
                "hour": pushbacks // 60 % 24,
                "scheduled_min": pushbacks,
                "pushback_min": pushbacks,
                "taxi_min": taxi,
            }
        )
    )
    assert runway.is_useful == bool(service_min)
    assert not service_min or runway.service_min == pytest.approx(service_min, rel=0.05)


def test_only_flights_that_can_move_do():
    start = datetime(2024, 1, 1, 12)
    twin = SimpleNamespace(timeline=Timeline(start, 12, 30), samples=SimpleNamespace(issue=np.array([0])))
    later, earlier = start + timedelta(minutes=20), start - timedelta(minutes=5)
    free = {
        "carrier": "DL",
        "tail_number": "N1",
        "ground_after_min": 70,
        "needed_after_min": 40,
        "later_slacks_min": [30, None],
        "scheduled_departure_utc": later,
        "status": "scheduled",
    }
    cases = [
        {},
        {"ground_after_min": None},
        {"ground_after_min": 69},
        {"status": "departed"},
        {"status": "cancelled"},
        {"scheduled_departure_utc": earlier},
    ]
    cases += [{"carrier": "AA"}, {"tail_number": None}, {}]
    rows = [
        free | case | {"flight_id": n, "flight_number": n, "direction": "departure", "scheduled_utc": later}
        for n, case in enumerate(cases)
    ]
    schedule = Schedule.of(twin, pl.DataFrame(rows), np.array([-5, 2]), "DL", ["DL8"])
    plan = np.zeros((2, 12), dtype=int)
    plan[0, 0] = 8
    assert schedule.moves(plan)["flight_id"].to_list() == [0, 1]


def test_a_move_is_passed_on_by_as_much_as_each_turn_lacks_slack():
    flights = pl.DataFrame({"later_slacks_min": [[40, 0, None], [10, 5, 100], [None, None, None]]})
    assert knock_on_min(flights, np.array([0]), 30, np.random.default_rng(0)).tolist() == [0, 20 + 15, 0]
