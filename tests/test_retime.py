"""Retiming, against every possible plan of a small schedule and a replay written out flight by flight."""

import itertools
import random

import pytest
from rotations import HEADER, leg, line_of_flight

import knockon

PERIOD = {"carrier": "AA", "from_": "2024-01-21", "to": "2024-01-25"}
TURNS = """
    select scheduled_ground_min, needed_ground_min, coalesce(this.shift_min, 0) - coalesce(inbound.shift_min, 0) as added
    from marts.turnarounds as turns
    left join latest.retimed_flights as this using (flight_id)
    left join latest.retimed_flights as inbound on inbound_flight_id = inbound.flight_id
    where turns.carrier = 'X1'
"""


def inherited(grounds, own, shifts):
    late = total = 0
    for index, ground in enumerate(grounds):
        late = max(late + own[index] - (ground + shifts[index + 1] - shifts[index] - 30), 0)
        total += late
    return total


def loaded(workspace, grounds, earlier, later):
    """One aircraft, which has the same own delays on each of 20 days, and then others on five."""
    workspace.write("knockon.toml", "[[turns.set]]", "needed_min = 30", "[retime]", "move_cost = 0.001")
    rows = [row for day in range(25) for row in line_of_flight(day, 0, grounds, earlier if day < 20 else later)]
    workspace.run("load", workspace.write("flights.csv", HEADER, *rows))
    return knockon.open(workspace.root)


def shifts_of(run, count):
    found = dict(run.tables["retimed_flights"].select("flight_number", "shift_min").rows())
    return [found.get(number + 1, 0) for number in range(count)]


@pytest.mark.parametrize("seed", range(4))
def test_the_plan_is_the_best_there_is_and_its_replay_is_right(workspace, monkeypatch, seed):
    monkeypatch.setattr("knockon.ml.retime.draws._TRUSTED_POOL", 1e-9)  # Each flight's own record alone.
    luck = random.Random(seed)
    grounds = [luck.choice([30, 35, 50, 62]) for _ in range(4)]
    earlier, later = ([luck.choice([0, 10, 25, 40]) for _ in range(5)] for _ in range(2))
    ws = loaded(workspace, grounds, earlier, later)
    for budget in (0, 2):
        plans = [
            plan
            for plan in itertools.product(range(-15, 16, 5), repeat=5)
            if plan[-1] - plan[0] <= 5 * budget
            and all(
                ground + after - before >= 30 for ground, before, after in zip(grounds, plan, plan[1:], strict=False)
            )
        ]
        run = ws.retime(**PERIOD, extra_ground_min=budget)
        shifts = shifts_of(run, 5)
        assert tuple(shifts) in plans
        assert inherited(grounds, earlier, shifts) == min(inherited(grounds, earlier, plan) for plan in plans)
        gain = run.tables["retiming_gains"].filter("is_chosen", replayed_on="own days").row(0, named=True)
        assert gain["inherited_before_min"] == 5 * inherited(grounds, later, [0] * 5)
        assert gain["inherited_after_min"] == 5 * inherited(grounds, later, shifts)


def test_a_planned_schedule_gets_the_same_shifts_as_it_would_once_flown(workspace):
    grounds, earlier = [30, 70, 40], [40, 0, 0, 0]
    planned = loaded(workspace, grounds, earlier, None).retime(**PERIOD)
    assert "yet to be flown" in str(planned) and "Crews and connections are not modelled" in str(planned)
    assert planned.tables["retiming_gains"]["replayed_on"].unique().to_list() == ["earlier days"]
    assert planned.tables["turn_gains"]["airport"][0] == "CLT"
    flown = loaded(workspace, grounds, earlier, [0, 90, 0, 0]).retime(**PERIOD)
    assert shifts_of(flown, 4) == shifts_of(planned, 4) != [0] * 4
    # These days were unlike the earlier ones, and the replay has to show it.
    assert flown.tables["retiming_gains"].filter("is_chosen", replayed_on="own days")["saved_min"].item() < 0


def test_a_turn_beside_a_leg_that_is_not_on_record_is_not_squeezed(workspace):
    rows = [
        row
        for day in range(25)
        for row in (
            leg(1, "ATL", "CLT", 360, 40, 40, day),
            leg(2, "CLT", "MIA", 450, 40, 40, day),
            leg(3, "JFK", "ATL", 900, day=day),
        )
    ]
    workspace.run("load", workspace.write("flights.csv", HEADER, *rows))
    assert shifts_of(knockon.open(workspace.root).retime(**PERIOD, extra_ground_min=20), 3) == [-15, 0, 0]


def test_a_simulated_carriers_plan_keeps_every_rule_and_pays(simulated):
    period = ("--carrier", "x1", "--from", "2023-06-01", "--to", "2023-06-20")
    shown = simulated.run("retime", *period, "--extra-ground-min", 1, "--pin", "KATL", "--pin", "x1 7").out
    assert "SIMULATED" in shown and "replayed, not observed" in shown
    in_period = "carrier = 'X1' and flight_date between '2023-06-01' and '2023-06-20'"
    flights = f"""
        from (from marts.flights where {in_period})
        left join (select flight_id, shift_min from latest.retimed_flights) using (flight_id)
    """
    services = simulated.rows(
        f"select flight_number, origin, dest, list(distinct coalesce(shift_min, 0)) {flights} group by all"
    )
    assert all(len(shifts) == 1 and shifts[0] in range(-15, 16, 5) for *_, shifts in services)
    assert {shifts[0] for number, *ends, shifts in services if number == 7 or "ATL" in ends} == {0}
    assert (
        simulated.one("select count(*) from latest.retimed_flights")
        == simulated.one(f"select count(shift_min) {flights}")
        > 0
    )
    turns = simulated.rows(TURNS)
    assert all(ground + added >= min(ground, needed) for ground, needed, added in turns)
    assert 0 < sum(added for ground, _, added in turns if ground < 240) <= simulated.one(f"select count(*) {flights}")
    before, cut, padded = simulated.one(
        "select inherited_before_min, inherited_cut, even_padding_cut from latest.retiming_gains"
        " where is_chosen and replayed_on = 'own days'"
    )
    assert before == simulated.one(f"select sum(inherited_delay_min) from marts.turnarounds where {in_period}")
    assert cut > padded > 0


@pytest.mark.parametrize(("own", "pins"), [([0, 0, 0], []), ([40, 0, 0], ["CLT", "ATL"])])
def test_nothing_moves_without_delay_or_when_all_is_pinned(workspace, own, pins):
    run = loaded(workspace, [30, 70], own, own).retime(**PERIOD, pin=pins)
    assert run.findings[0].kind == "no_shifts" and run.tables["retimed_flights"].is_empty()


def test_what_cannot_be_retimed_is_refused_with_its_cause(workspace):
    rows = [leg(1, "ATL", "CLT", 360, day=day, tail="") for day in range(5)]
    workspace.run("load", workspace.write("flights.csv", HEADER, *rows))
    for options, cause in {
        ("ZZ", "2024-01-03"): "No flight of ZZ",
        ("AA", "2024-01-01"): "learns from earlier days",
        ("AA", "2024-01-03"): "tail numbers",
        ("AA", "2024-01-03", "--pin", "AA9"): "The pinned AA9",
    }.items():
        assert (
            cause
            in workspace.run(
                "retime", "--to", "2024-01-05", "--carrier", options[0], "--from", *options[1:], expect=1
            ).err
        )
    workspace.run("retime", "--carrier", "AA", "--from", "2024-01-05", "--to", "2024-01-03", expect=2)
