"""The swarm on ATL's 20 most congested afternoons that its twin did not learn from, beside other searches.

python benchmarks/optimize.py WORKSPACE_WITH_A_YEAR_OF_FLIGHTS
"""

import contextlib
import sys
import tempfile
import time
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from measuring import print_table

from knockon.flows.forecasting import find_airport
from knockon.flows.jobs.optimize import read_runways, read_schedule
from knockon.flows.jobs.twin import Twin
from knockon.flows.performing import open_session
from knockon.ml.optimize.job import optimize
from knockon.ml.optimize.problem import Problem
from knockon.ml.optimize.settings import OptimizeSettings
from knockon.ml.optimize.swarm import greedy, search
from knockon.warehouse.store.workspace import Workspace

SETTINGS = OptimizeSettings()
FIGURES = ("moves", "delay_min", "saving_min", "queue_saving_min", "knock_on_min", "cost_min", "net_gain_min")
DAYS = """
    select flight_date from marts.flights
    where origin = 'ATL' and hour(scheduled_departure_local) between 14 and 19
        and flight_date > (
            select learned_until from latest.models join latest.runs using (run_id) where subject = 'ATL' and job = 'twin'
        )
    group by 1 order by avg(taxi_out_min) desc limit 20
"""


def pyswarms(problem: Problem) -> tuple[float, float]:
    """The paper's 20 particles and 100 iterations, given the same repair and batched objective."""
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):  # It writes a log where it runs.
        from pyswarms.single import GlobalBestPSO

        bounds = (np.full(problem.limits.size, -0.5), problem.limits.ravel() + 0.5)
        swarm, start = (
            GlobalBestPSO(20, problem.limits.size, {"c1": 1.5, "c2": 1.5, "w": 0.7}, bounds),
            time.perf_counter(),
        )
        cost = swarm.optimize(
            lambda x: problem.costs(problem.repaired(x.reshape(-1, *problem.limits.shape))), 100, verbose=False
        )[0]
        return cost, time.perf_counter() - start


def compare(problem: Problem) -> tuple[float, ...]:
    """The swarm's share of the best gain found, its lead over greedy search, and its speed-up over PySwarms."""
    start = time.perf_counter()
    steps = [
        (problem.costs(plan[None])[0], time.perf_counter() - start)
        for plan in search(problem, SETTINGS.particles, SETTINGS.iterations, 0)
    ]
    ours, nothing = steps[-1][0], steps[0][0]
    rival = problem.costs(list(search(problem, 500, 150, 1))[-1][None])[0]
    theirs, seconds = pyswarms(problem) if find_spec("pyswarms") else (np.inf, np.nan)
    best, reached = min(ours, theirs, rival), next((at for cost, at in steps if cost <= theirs + 1e-6), np.inf)
    share = (nothing - ours) / (nothing - best) if best < nothing else 1
    return share, problem.costs(list(greedy(problem))[-1][None])[0] - ours, seconds / reached, ours / best - 1


if __name__ == "__main__":
    with open_session(Workspace(Path(sys.argv[1]))) as session:
        airport, comparisons, gains = find_airport(session, "ATL"), [], {}
        stored = (
            Twin(airport="ATL", retrain=False).models(session, [airport], is_borrowing=True)[airport].content(session)
        )
        for day in session.query(DAYS)["flight_date"]:
            start = airport.utc(datetime(day.year, day.month, day.day, 14))
            schedule, runways = (
                read_schedule(session, stored, airport, start, None, []),
                read_runways(session, airport, start),
            )
            comparisons.append(compare(schedule.problem(SETTINGS)))
            for move_cost in (0, 0.1, 0.25, 1):
                found = optimize(schedule, runways, "ATL", OptimizeSettings(move_cost=move_cost), 0, False).findings[0]
                figures = [found.facts[name] for name in FIGURES]
                gains.setdefault(move_cost, []).append([*figures, found.kind == "moves"])
    share, lead, speed_up, gap = np.array(comparisons).T
    print_table(
        (
            "Worst gap to the best cost",
            "Least share of the best gain",
            "Least lead over greedy",
            "Sooner than PySwarms: least, median",
        ),
        [
            (
                f"{gap.max():.2%}",
                f"{share.min():.1%}",
                f"{lead.min():.1f} min",
                f"{speed_up.min():.0f}×, {np.median(speed_up):.0f}×",
            )
        ],
    )
    print_table(
        ("Move cost", *FIGURES, "Days confirmed"),
        [(cost, *np.mean(days, axis=0)[:-1].round(1), int(np.sum(days, axis=0)[-1])) for cost, days in gains.items()],
    )
