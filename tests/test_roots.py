"""Turn times, roots, `trace` and on-time counts, against planted delays and plain arithmetic."""

import random
from collections import defaultdict
from fractions import Fraction

import pytest
from conftest import assert_equals_a_full_rebuild, blocks
from rotations import HEADER, leg, line_of_flight

import knockon

SHARES = """
    select flights.flight_number, roots.flight_number, depth, inherited_min
    from marts.delay_attribution join marts.flights using (flight_id)
    join marts.flights as roots on root_flight_id = roots.flight_id
    order by all
"""
TOTALS = """
    select (select sum(inherited_delay_min) from marts.turnarounds), (select sum(inherited_min) from marts.delay_attribution),
        (select sum(downstream_delay_min) from marts.delay_roots),
        (select sum(inherited_delay_min) from marts.on_time_performance)
"""
NEEDED = """
    select distinct carrier, month(month), needed_ground_min, source from marts.turn_times where airport = 'CLT' order by all
"""


def load(workspace, rows, name="flights.csv"):
    return workspace.run("load", workspace.write(name, HEADER, *rows))


def turning_in(minutes, days, carrier="AA"):
    """Three aircraft a day that come in too late for their turn."""
    return [
        row
        for day in days
        for aircraft in range(3)
        for row in line_of_flight(day, aircraft, [70], [80, 0], minutes, carrier)
    ]


@pytest.fixture
def bad_day(workspace):
    weather = workspace.write("weather.csv", "station,valid,sknt,vsby,wxcodes", "ATL,2024-01-01 11:53,12,1,TSRA")
    rows = line_of_flight(0, 0, [40, 30, 60], [70, 20, 0, 0]) + line_of_flight(0, 1, [30], [5, 0], carrier="DL")
    causes = [",0,70", *[",,"] * 5]
    flights = workspace.write(
        "day.csv", f"{HEADER},CarrierDelay,WeatherDelay", *map(str.__add__, rows, causes, strict=True)
    )
    workspace.run("load", flights, weather)
    return workspace


def test_two_roots_share_what_is_passed_on_in_proportion(bad_day):
    assert bad_day.rows(SHARES) == [
        (2, 1, 1, 60),
        (3, 1, 2, 60),
        (3, 2, 1, 20),
        (4, 1, 3, 37.5),
        (4, 2, 2, 12.5),
        (12, 11, 1, 5),
    ]
    roots = """
        select own_delay_min, downstream_delay_min, downstream_flights, downstream_airports, cost, cause, origin_has_thunderstorm
        from marts.delay_roots where carrier = 'AA' order by flight_number
    """
    assert bad_day.rows(roots) == [(70, 157.5, 3, 3, 15750, "weather", True), (20, 32.5, 2, 2, 3250, None, None)]


def test_trace_draws_the_costliest_roots_and_a_flights_ancestry(bad_day):
    shown = bad_day.run("trace", "--date", "2024-01-01", "--top", 1).out
    assert "3 of 6 flights passed on delay of their own: 195 min" in shown and "DL11" not in shown
    assert (
        "AA1 ATL-CLT on N0AA had 70 min of its own (weather, thunderstorm at ATL, visibility of 1 mi at ATL)" in shown
    )
    assert [line[: line.index("AA") + 3] for line in shown.splitlines()[-4:]] == [
        "AA1",
        "└ AA2",
        "  └ AA3",
        "    └ AA4",
    ]
    ws = knockon.open(bad_day.root)
    assert ws.trace(date="2024-01-01", carrier="dal").tables["delay_roots"]["flight_number"].to_list() == [11]
    assert ws.trace(date="2024-01-01", airport="KDTW").tables["delay_roots"]["flight_number"].to_list() == [2]
    [ancestry] = ws.trace(date="2024-01-01", flight="aal 004").findings
    assert [(row["flight"], row["share_min"]) for row in ancestry.rows] == [
        ("AA1", 37.5),
        ("AA2", 12.5),
        ("AA3", 0),
        ("AA4", 0),
    ]
    assert [found.kind for found in ws.trace(date="2024-01-01", flight="AA1").findings] == ["own", "its_root"]
    assert "No flight AA9 is loaded" in bad_day.run("trace", "--date", "2024-01-01", "--flight", "AA9", expect=1).err
    assert "run from 2024-01-01 to 2024-01-01" in bad_day.run("trace", "--date", "2023-01-01", expect=1).err


def test_the_recipes_give_the_planted_figures(workspace):
    rows = [row for day in range(20) for row in line_of_flight(day, 0, [40, 30], [70, 20, 0])]
    rows += [leg(7, "ATL", "MIA", 360, 0, day, day, "N2", "DL") for day in range(20)]
    workspace.write("knockon.toml", "[[turns.set]]", "needed_min = 30")
    load(workspace, [*rows, leg(8, "MIA", "ATL", 600, None, None, 0, "N2", "DL", flags="1,0")])

    def recipe(word):
        return workspace.rows(next(query for query in blocks("sql", "recipes.md") if word in query))

    by_carrier = [("DL", 21, 1, 15 / 21, 20 / 21, 1, 1, 2), ("AA", 60, 0, 0, 1, 2, 2, 1)]
    assert [row[1:] for row in recipe("d0_rank")] == by_carrier
    assert recipe("as inherited_min\nfrom marts.flights") == [(6, 40, 35, 0), (7, 20, 20, 60), (9, 20, 0, 80)]
    assert recipe("passed_on_per_min")[:2] == [(6, 1590, 2400 / 1590), (7, 400, 1)]
    assert recipe("is_swap") == [("AA", 3, "DTW", 20, 30, 110, 110, 1600), ("AA", 2, "CLT", 20, 40, 100, 100, 1200)]
    assert recipe("within_block_share")[0] == ("DL", 7, "ATL", "MIA", 20, 60, 69.5, pytest.approx(75.2), 0.05)


def test_trace_follows_the_settings_as_they_are_now(bad_day):
    turns = (
        '[[turns.set]]\nairport = "KCLT"\nneeded_min = 20',
        '[[turns.set]]\ncarrier = "aal"\nairport = "CLT"\nneeded_min = 40',
    )
    bad_day.write("knockon.toml", "cost_per_min = 2", *turns)
    assert "at 2 a minute" in bad_day.run("trace", "--date", "2024-01-01").out
    assert bad_day.rows(NEEDED) == [("AA", 1, 40, "set"), ("DL", 1, 20, "set")]
    assert bad_day.rows(SHARES)[0] == (2, 1, 1, 70)
    assert bad_day.one("select bool_and(cost = 2 * downstream_delay_min) from marts.delay_roots")


def test_trace_in_a_batch_does_not_wait_for_the_batchs_own_lock(bad_day):
    bad_day.write("knockon.toml", "cost_per_min = 2")
    with knockon.open(bad_day.root).batch() as ws:
        assert ws.trace(date="2024-01-01", top=1).tables["delay_roots"]["cost"].item() == 315


def test_aircraft_are_followed_through_diversions_swaps_and_legs_out_of_order(workspace):
    load(
        workspace,
        [
            leg(1, "ATL", "CLT", 360, 0, None, flags="0,1"),
            leg(2, "CLT", "ATL", 460, 150, 150),
            # Due in 20 min after the next flight is due out.
            leg(3, "ATL", "CLT", 360, 0, 5, tail="N2"),
            leg(4, "CLT", "ATL", 400, 60, 60, tail="N2"),
            # Flight 5 waits for an aircraft that is itself due out later.
            leg(6, "ATL", "CLT", 400, tail="N3"),
            leg(5, "CLT", "BOS", 390, 100, 100, tail="N3"),
            leg(7, "BOS", "ATL", 560, 20, 20, tail="N3"),
            # The next morning's aircraft is no cause of a night's delay.
            leg(8, "ATL", "CLT", 360, day=1, tail="N4"),
            leg(9, "CLT", "ATL", 1200, 700, 700, tail="N4"),
        ],
    )
    shares = [(2, 1, 1, 150), (4, 3, 1, 25), (5, 6, 1, 70), (7, 5, 1, 6), (7, 6, 2, 14)]
    assert workspace.rows(SHARES) == shares
    causes = workspace.rows("select flight_number, own_delay_min, cause from marts.delay_roots order by 1")
    assert causes == [(1, 160, "diversion"), (3, 25, "aircraft swap"), (5, 30, None), (6, 70, "aircraft swap")]


@pytest.mark.parametrize("seed", range(2))
def test_the_roots_of_random_shocks_are_the_planted_ones(workspace, seed):
    luck, rows, expected = random.Random(seed), [], {}
    for aircraft in range(150):
        grounds = [luck.choice([30, 35, 45, 70]) for _ in range(5)]
        own = [luck.choice([0, 0, luck.randrange(1, 120)]) for _ in range(6)]
        rows += line_of_flight(aircraft % 9, aircraft, grounds, own, needed=30)
        sources = {}
        for index, slack in enumerate([0, *(ground - 30 for ground in grounds)]):
            late, number = sum(sources.values()), 10 * aircraft + index + 1
            sources = {root: minutes * (late - slack) / late for root, minutes in sources.items() if late > slack}
            expected |= {(number, root, number - root): minutes for root, minutes in sources.items()}
            sources |= {number: Fraction(own[index])} if own[index] else {}
    workspace.write("knockon.toml", "[[turns.set]]", "needed_min = 30")
    load(workspace, rows)
    assert {row[:3]: row[3] for row in workspace.rows(SHARES)} == pytest.approx(expected, abs=1e-5)
    assert set(workspace.one(TOTALS)) == {sum(expected.values())}
    downstream = defaultdict(Fraction)
    for (_, root, _), minutes in expected.items():
        downstream[root] += minutes
    found = workspace.rows("select flight_number, downstream_delay_min from marts.delay_roots")
    assert dict(found) == pytest.approx(downstream, abs=1e-4)


def test_a_month_learns_its_turn_times_from_the_one_before(workspace, tmp_path):
    planned = [row for day in (150, 151) for row in line_of_flight(day, 0, [70], None)]
    load(workspace, turning_in(60, range(31, 75)) + turning_in(25, range(31, 40), "WN") + planned)
    others = [("WN", 2, 25, "airport")]
    later = [("AA", 3, 60, "airport"), ("AA", 5, 60, "earlier month")]
    assert workspace.rows(NEEDED) == [("AA", 2, 60, "airport"), *later, *others]
    foreseen = """
        select needed_ground_min, max(flight_date)::varchar from marts.flight_legs
        where carrier = 'AA' and origin = 'CLT' and month(flight_date) = 2 group by 1 order by 1
    """
    assert workspace.rows(foreseen) == [(30, "2024-02-10"), (60, "2024-02-29")]
    # A few days that come late change the whole of the next month.
    load(workspace, turning_in(45, range(1, 6)), "earlier.csv")
    assert workspace.rows(NEEDED) == [("AA", 1, 45, "airport"), ("AA", 2, 45, "airport"), *later, *others]
    assert (
        workspace.one("select distinct inherited_delay_min from marts.late_turns where flight_date = '2024-02-29'")
        == 55
    )
    assert_equals_a_full_rebuild(workspace, tmp_path / "whole")


def test_the_simulated_minutes_add_up_and_on_time_counts_equal_plain_sql(simulated):
    assert len(set(simulated.one(TOTALS))) == 1
    assert "SIMULATED" in simulated.run("trace", "--date", "2023-03-01").out
    counted = """
        select carrier, sum(d0_departures) / sum(measured_departures), sum(a14_arrivals) / sum(measured_arrivals),
            sum(operated_departures) / sum(scheduled_departures), sum(own_delay_min + inherited_delay_min)
        from marts.on_time_performance group by 1 order by 1
    """
    plain = """
        select carrier, avg((departure_delay_min <= 0)::int), avg(coalesce(arrival_delay_min < 15, false)::int),
            avg(1 - is_cancelled::int), sum(greatest(departure_delay_min, 0))
        from marts.flights group by 1 order by 1
    """
    assert simulated.rows(counted) == [pytest.approx(row) for row in simulated.rows(plain)]


def test_a_day_in_progress_counts_only_what_has_happened(workspace):
    load(
        workspace,
        [
            leg(1, "ATL", "CLT", 360, 200, 200),
            leg(2, "CLT", "BOS", 460, 190, None),
            leg(3, "BOS", "ATL", 560, None, None),
        ],
    )
    assert workspace.rows(SHARES) == [(2, 1, 1, 190)]
    assert workspace.one("select count(*) from marts.turnarounds") == 2
    counts = "select sum(columns('(scheduled|measured)_(departures|arrivals)')) from marts.on_time_performance"
    assert workspace.one(counts) == (3, 2, 3, 1)
    assert "With 2 flights still to leave or arrive" in workspace.run("trace", "--date", "2024-01-01").out


@pytest.mark.slow
def test_a_users_own_columns_reach_the_tables_and_follow_corrections(workspace, tmp_path):
    rows = [row for aircraft in range(2) for row in line_of_flight(0, aircraft, [30], [40, 0])]
    own = [",A320,150", ",A320,100", ",x'; --,70", ",x'; --,"]
    file = workspace.write("own.csv", f"{HEADER},Type of a/c,PAX", *map(str.__add__, rows, own, strict=True))
    mapping = '[mappings.ops]\nlabels = {Fleet = "type of a/c", gate = "Gate"}\namounts = {passengers = "PAX"}'
    workspace.write("knockon.toml", mapping)
    assert "fleet (4), gate (0), passengers (3)" in workspace.run("load", file).out
    by_fleet = """
        select fleet, sum(passengers), sum(inherited_delay_min), sum(scheduled_arrivals)
        from marts.on_time_performance group by 1 order by 1
    """
    assert workspace.rows(by_fleet) == [("A320", 250, 40, 2), ("x'; --", 70, 40, 2)]
    workspace.run("load", workspace.write("own.csv", f"{HEADER},PAX", f"{rows[0]},155"))
    assert workspace.rows("select fleet, passengers from marts.delay_roots order by 1") == [
        ("A320", 155),
        ("x'; --", 70),
    ]
    assert workspace.one("select count(*) from duckdb_columns() where schema_name = 'marts' and comment is null") == 0
    assert_equals_a_full_rebuild(workspace, tmp_path / "whole")
    workspace.write("knockon.toml", '[mappings.ops.labels]\norigin = "PAX"')
    assert "a name that knockon uses itself" in workspace.run("load", file, expect=1).err
    workspace.write("knockon.toml", "")
    workspace.run("load", file)
    assert workspace.one("select count(*) from duckdb_columns() where column_name = 'fleet'") == 0


@pytest.mark.slow
def test_inherited_delay_is_near_what_carriers_reported_in_2006(workspace, real_data):
    workspace.run("load", real_data / "flights" / "2006")
    ratios = workspace.rows(
        """
        select sum(least(coalesce(inherited_delay_min, 0), arrival_delay_min)) / sum(late_aircraft_delay_min)
        from marts.flights left join marts.turnarounds using (flight_id)
        where flights.carrier in ('AA', 'CO', 'DL', 'US', 'WN') and arrival_delay_min >= 15 group by flights.carrier
        """
    )
    assert [ratio for (ratio,) in ratios] == pytest.approx([1] * 5, abs=0.15)
    assert len(set(workspace.one(TOTALS))) == 1
