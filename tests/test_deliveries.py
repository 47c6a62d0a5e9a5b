"""Files that come again."""

import os
import random
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import pytest
from conftest import HEADER, assert_equals_a_full_rebuild, flight

from knockon.warehouse.ingest import versions

COLUMNS = (
    "flight,registration,origin,dest,scheduled_departure,actual_departure,scheduled_arrival,actual_arrival,cancelled"
)
ICAO = {"UA": "UAL", "DL": "DAL"}


def minutes(count):
    return timedelta(minutes=count)


@dataclass(frozen=True)
class Leg:
    carrier: str
    number: int
    origin: str
    due: datetime
    delay: int = 5
    is_cancelled: bool = False

    def state(self, now):
        left, came = self.due + minutes(self.delay), self.due + minutes(self.delay + 100)
        if self.is_cancelled:
            return ("cancelled" if self.due < now else "scheduled"), None, None
        status = "arrived" if came < now else "departed" if left < now else "scheduled"
        return status, left if left < now else None, came if came < now else None

    def row(self, now=datetime.max, name=None, shift=0):
        status, left, came = self.state(now)
        times = (self.due + minutes(shift), left, self.due + minutes(100 + shift), came)
        cells = [name or f"{self.carrier}{self.number}", f"N{self.number}", self.origin, "DEN"]
        return ",".join([*cells, *(f"{at:%Y-%m-%dT%H:%M}Z" if at else "" for at in times), str(status == "cancelled")])


def timetable(day, origins=("JFK", "ORD"), count=20, delay=5):
    start = datetime.fromisoformat(day) + timedelta(hours=13)
    return [
        Leg("UA", 100 * index + n, origin, start + minutes(30 * n + index), delay)
        for index, origin in enumerate(origins, 1)
        for n in range(count)
    ]


def deliver(workspace, name, legs, *options, changed=None):
    file = workspace.write(name, COLUMNS, *(leg if isinstance(leg, str) else leg.row() for leg in legs))
    if changed:
        os.utime(file, (changed, changed))
    return workspace.run("load", file, *options).out


@dataclass
class Story:
    """A day, as a feed of some style delivers it and then, perhaps, as the finished record does."""

    deliveries: list  # Of a file's name and lines, in the order in which they come.
    expected: dict  # Each flight's status, gate-out and gate-in, by its number.
    withdrawn: set
    must_be_gone: bool


def is_held(style, leg, before, now):
    return {
        "snapshot": True,
        "window": now - minutes(400) < leg.due < now + minutes(600),
        "landed": leg.due + minutes(leg.delay + 100) > now - minutes(300),
        "changes": before is None or leg.state(before) != leg.state(now),
    }[style]


def story(luck, start):
    legs = [
        Leg(luck.choice(list(ICAO)), number, luck.choice(["JFK", "JFK", "JFK", "LAX", "LAX", "BGR"]),
            start + minutes(luck.randrange(0, 1800, 5)), luck.choice([-5, 0, 7, 20, 90, 300]), luck.random() < 0.05)
        for number in range(1, luck.choice([30, 150]))
    ]  # fmt: skip
    style, has_one_name, has_record = (
        luck.choice(["snapshot", "window", "landed", "changes"]),
        *(luck.random() < p for p in (0.6, 0.4)),
    )
    instants = [
        start + minutes(200 * step + luck.randrange(60))
        for step in sorted(luck.sample(range(1, luck.choice([6, 10])), 4))
    ]
    # One planned flight of a busy group is dropped from the schedule before the last delivery.
    late = [leg for leg in legs if leg.origin == "JFK" and leg.due > instants[-1] + minutes(10)]
    groups = [(leg.carrier, leg.origin, leg.due.date()) for leg in legs]
    busy = [leg for leg in late[1:] if groups.count((leg.carrier, leg.origin, leg.due.date())) > 8]
    withdrawn = {leg.number for leg in busy[:1] if style == "snapshot"}
    spell = ICAO.get if luck.random() < 0.5 else str
    shifts = {leg.number: luck.choice([-5, 5, 10]) for leg in legs if has_record and luck.random() < 0.2}
    deliveries, expected, before = [], {}, None
    for now in instants:
        held = [
            leg
            for leg in legs
            if is_held(style, leg, before, now) and (now < instants[-1] or leg.number not in withdrawn)
        ]
        rows = [leg.row(now, f"{spell(leg.carrier)}{leg.number}", shifts.get(leg.number, 0)) for leg in held]
        rows += [
            leg.row(now, f"LH{leg.number + 7000}", shifts.get(leg.number, 0)) for leg in held if leg.number % 9 == 0
        ]
        deliveries.append(("feed" if has_one_name else f"feed-{luck.random()}", rows))
        expected |= {leg.number: leg.state(now) for leg in held}
        before = now
    if has_record:
        flown = [replace(leg, delay=leg.delay + 1) for leg in legs if leg.number not in withdrawn]
        deliveries.append(("record", [leg.row() for leg in flown]))
        expected |= {leg.number: leg.state(datetime.max) for leg in flown}
    luck.shuffle(deliveries)
    return Story(deliveries, expected, withdrawn, has_one_name)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KNOCKON_TEST_SEEDS", 2))))
@pytest.mark.slow
def test_deliveries_in_any_order_add_up_to_the_right_flights(workspace, tmp_path, seed):
    """Forty feeds, a week apart. Each file is written when it is delivered, so a stale one looks newest on disk.

    The finished record is always the last to have been changed: anything later that shows only finished flights corrects it.
    """
    luck, starts = random.Random(seed), [datetime(2024, 1, 1, 11) + timedelta(weeks=week) for week in range(40)]
    stories = [story(luck, start) for start in starts]
    for step in range(5):
        files = [
            workspace.write(f"{index}/{name}.csv", COLUMNS, *rows)
            for index, each in enumerate(stories)
            for name, rows in each.deliveries[step : step + 1]
        ]
        for file in (file for file in files if file.stem == "record"):
            os.utime(file, (time.time() + 60 * 86400,) * 2)
        workspace.run("load", *files)
    for index, (start, each) in enumerate(zip(starts, stories, strict=True)):
        rows = workspace.rows(
            "select flight_number, status, gate_out_utc, gate_in_utc, carrier from marts.flights"
            " where scheduled_departure_utc between ? and ?",
            *(start - timedelta(1), start + timedelta(3)),
        )
        found = {row[0]: row[1:4] for row in rows}
        assert len(found) == len(rows) and {row[4] for row in rows} <= set(ICAO), index
        gone = each.withdrawn if each.must_be_gone else set()
        assert found == {number: state for number, state in each.expected.items() if number not in gone}, index
    assert sum(bool(each.withdrawn) and each.must_be_gone for each in stories) > 0
    assert_equals_a_full_rebuild(workspace, tmp_path / "whole")


def days_of(workspace):
    return workspace.rows("select day(flight_date), origin, count(*) from marts.flights group by all order by all")


@pytest.mark.slow
def test_a_shorter_file_and_a_late_row_remove_nothing(workspace):
    september = [leg for day in range(1, 6) for leg in timetable(f"2024-09-0{day}")]
    pair = [Leg("DL", number, "BGR", datetime(2024, 9, 2, 12 + number)) for number in (1, 2)]
    deliver(workspace, "a.csv", september + pair)
    before = days_of(workspace)
    assert "0 removed, 162 kept" in deliver(workspace, "a.csv", september[-40:])
    later = [*timetable("2024-09-06", ("JFK", "SEA")), replace(september[45], delay=70), replace(pair[0], delay=60)]
    summary = deliver(workspace, "a.csv", later)
    assert "2 rows disagreed" in summary and "40 added, 2 changed, 0 removed" in summary
    assert days_of(workspace) == [*before, (6, "JFK", 20), (6, "SEA", 20)]
    assert workspace.one("select count(*) from marts.flights where departure_delay_min > 50") == 2
    assert "0 added, 0 changed, 200 removed" in deliver(workspace, "a.csv", later, "--replace")


@pytest.mark.slow
def test_a_correction_wins_by_when_it_was_changed_and_withdraws_a_flight(workspace, tmp_path):
    mean = "select avg(departure_delay_min), count(*) from marts.flights"
    wrong, right = timetable("2024-03-05", delay=66), timetable("2024-03-05", delay=6)
    for name, legs, changed in (("march-corrected.csv", right, 2e9), ("march.csv", wrong, 1e9)):
        os.utime(workspace.write(f"inbox/{name}", COLUMNS, *(leg.row() for leg in legs)), (changed, changed))
    assert "40 rows disagreed" in workspace.run("load", workspace.root / "inbox").out
    assert workspace.one(mean) == (6, 40)
    deliver(workspace, "one.csv", [replace(right[7], delay=46)], changed=2.1e9)
    assert workspace.one(mean) == (7, 40)

    workspace.run("unload", "march.csv", "one.csv")
    copy = workspace.copy(tmp_path / "copy")
    assert "2 removed" in deliver(copy, "inbox/march-corrected.csv", right[1:-1], changed=2.2e9)
    assert copy.one(mean) == (6, 38) and copy.one("select count(*) from ops.files") == 1


@pytest.mark.slow
def test_an_earlier_edition_loses_however_late_it_was_copied(workspace):
    first, second = timetable("2024-03-05"), timetable("2024-03-06")
    deliver(workspace, "so-far.csv", [replace(leg, delay=9) for leg in first] + second)
    assert "copy.csv is older than what so-far.csv gave" in deliver(workspace, "copy.csv", first)
    assert workspace.one("select max(departure_delay_min) from marts.flights") == 9
    workspace.run("load", workspace.root / "copy.csv", "--known-at", "2024-04-01")
    assert workspace.one("select max(departure_delay_min) from marts.flights") == 5


@pytest.mark.slow
def test_a_change_without_any_event_reaches_its_flight_and_a_stale_plan_does_not(workspace):
    legs, now = timetable("2024-03-05"), datetime(2024, 3, 5, 17)
    deliver(workspace, "feed.csv", [leg.row(now) for leg in legs])
    deliver(workspace, "feed.csv", [])
    deliver(workspace, "feed.csv", [legs[15].row(now).replace("False", "True")])
    deliver(workspace, "plan.csv", [leg.row(datetime.min, shift=5) for leg in legs])
    assert workspace.one("select count(*), sum(minute(scheduled_departure_utc) % 30) from marts.flights") == (40, 60)
    assert workspace.one("select flight_number, cancelled_at_utc from marts.flights where is_cancelled") == (
        115,
        datetime(2024, 3, 5, 16, 47),
    )


def test_a_number_that_flies_twice_stays_two_flights(workspace):
    early, late = (Leg("UA", 1, "JFK", datetime(2024, 3, 5, hour)) for hour in (13, 14))
    deliver(workspace, "plan.csv", [early.row(datetime.min), late.row(datetime.min)])
    deliver(workspace, "flown.csv", [late.row(shift=-5), Leg("DL", 1, "JFK", late.due).row().replace("N1", "N2")])
    assert workspace.rows("select carrier, status from marts.flights order by scheduled_departure_utc") == [
        ("UA", "scheduled"),
        ("UA", "arrived"),
        ("DL", "arrived"),
    ]


@pytest.mark.slow
def test_a_file_keeps_its_options_and_is_read_again_with_a_new_mapping_or_reader(workspace, monkeypatch):
    columns, due = (
        "origin,dest,scheduled_departure,actual_departure,KENNUNG",
        "select scheduled_departure_utc, tail_number",
    )
    file = workspace.write("a.csv", columns, "JFK,LAX,2024-01-15 14:00,2024-01-15 14:05,N7")
    workspace.run("load", file, "--timezone", "UTC")
    workspace.write("a.csv", columns, "JFK,LAX,2024-01-15 14:00,2024-01-15 14:09,N7")
    assert "--timezone UTC" in workspace.run("load", file).out
    assert workspace.one(f"{due} from marts.flights") == (datetime(2024, 1, 15, 14), None)
    workspace.write("knockon.toml", "[mappings.other.columns]", 'tail_number = "REG"')
    assert "Already loaded" in workspace.run("load", file).out
    workspace.write("knockon.toml", "[mappings.mine.columns]", 'tail_number = "KENNUNG"')
    workspace.run("load", file)
    assert workspace.one(f"{due} from marts.flights") == (datetime(2024, 1, 15, 14), "N7")
    monkeypatch.setattr(versions, "reader_digest", lambda: "mended")
    assert "1 rows read" in workspace.run("load", file).out
    assert workspace.one("select count(*), sum(rows_loaded) from ops.files") == (1, 1)


@pytest.mark.slow
def test_weather_and_surface_records_follow_the_same_rules(workspace):
    def reports(station, hours, wind):
        return [f"{station},{datetime(2024, 3, 5, 0, 53) + timedelta(hours=hour)},{wind}" for hour in hours]

    def load(weather, surface):
        weather = workspace.write("asos.csv", "station,valid,sknt", *weather)
        return workspace.run("load", weather, workspace.write("apron.csv", *surface), "--airport", "PVG").out

    load(
        reports("ORD", range(48), 10) + reports("JFK", range(48), 10),
        ["flight,stand,SOBT,AOBT,ATOT", "MU1,101,2024-03-05 09:00,2024-03-05 09:04,", "MU2,102,2024-03-05 09:30,,"],
    )
    assert workspace.rows("select status from marts.surface_movements order by flight") == [
        ("taxiing",),
        ("scheduled",),
    ]
    rolled = [hour for hour in range(2, 50) if hour != 30]
    summary = load(reports("ORD", rolled, 20), ["flight,SOBT,AOBT,ATOT", "MU1,2024-03-05 09:00,,2024-03-05 09:24"])
    assert "Weather hours: 2 added, 45 changed, 1 removed, 50 kept" in summary
    assert workspace.rows("select status, stand, taxi_min from marts.surface_movements order by flight") == [
        ("departed", "101", 20),
        ("scheduled", "102", None),
    ]


@pytest.mark.slow
def test_a_version_can_be_loaded_again_once_the_one_that_replaced_part_of_it_is_unloaded(workspace):
    legs = timetable("2024-03-05")
    deliver(workspace, "a.csv", legs)
    deliver(workspace, "a.csv", [replace(leg, delay=99) for leg in legs[:20]])
    workspace.run("unload", "--id", 2)
    assert "20 added" in deliver(workspace, "a.csv", legs)


def test_a_corrected_file_takes_its_rejected_rows_with_it(workspace):
    workspace.run("load", workspace.write("a.csv", HEADER, flight(), flight(number=2, delay="soon")))
    workspace.run("load", workspace.write("a.csv", HEADER, flight(), flight(number=2)))
    assert workspace.one("select count(*), (select count(*) from ops.rejected_rows) from marts.flights") == (2, 0)


@pytest.mark.parametrize("style", ["snapshot", "window", "changes"])
@pytest.mark.slow
def test_a_replayed_day_adds_up_to_the_day(_simulated, workspace, tmp_path, style):
    source, replayed = _simulated.copy(tmp_path / "source"), workspace
    options = ("--date", "2023-03-12", "--style", style, "--every", 180)
    assert "SIMULATED" in source.run("simulate", "feed", "--out", tmp_path / "feed", *options).out
    files = sorted((tmp_path / "feed").iterdir())
    replayed.run("load", *files[::-2])
    replayed.run("load", tmp_path / "feed")
    day = "select flight_id, tail_number, status, columns('(scheduled|gate|wheels).*_utc') from marts.flights"
    day += " where flight_date = '2023-03-12' order by 1"
    assert len(files) > 6 and replayed.rows(day) == source.rows(day) != []
    assert replayed.one("select bool_and(is_simulated) from ops.files")
