"""Whatever order files come and go in, the tables equal those that plain dbt builds from nothing but `raw`."""

import random
import shutil
from datetime import date, datetime, timedelta

import pytest
from conftest import HEADER, assert_equals_a_full_rebuild, flight

from knockon.warehouse.build import freshness

pytestmark = pytest.mark.slow

AIRPORTS = {"JFK": 12478, "ORD": 13930, "LAX": 12892, "HNL": 12173, "GUM": 12016}
START = date(2024, 2, 1)  # The days span a change of the clocks.
MAPPING = (
    *("[mappings.feed]", 'timezone = "UTC"', "[mappings.feed.columns]", 'origin = "ADEP"', 'dest = "ADES"'),
    *('scheduled_departure = "STD"', 'departure = "ATD"', 'tail_number = "REG"'),
)


def flights_of(day):
    """The same schedule whichever file holds it: aircraft fly on from where they landed, with some idle days."""
    luck = random.Random(day)
    for number in range(4):
        origin, dest = (list(AIRPORTS)[(number + day + step) % 5] for step in (0, 1))
        if luck.random() < 0.8:
            yield number + 1, f"N{number}", origin, dest, luck.choice(["0005", "0900", "2330", "2400"])


def file_of(kind, days, luck):
    """Delays differ from one call to the next, as in a corrected file."""

    def late():
        return luck.choice([0, 20, 200, 1300, 3000])

    if kind == "weather":
        times = [(day, clock) for day in days for clock in ("00:10", "08:53", "14:51", "14:56", "23:53", "23:58")]
        rows = [
            f"{station},{START + timedelta(day)} {clock},{luck.randrange(30)},{luck.random():.2f},{luck.randrange(10)}"
            for station in ("JFK", "ORD", "LAX", "QQQ")
            for day, clock in times
            if luck.random() < 0.8
        ]
        return ["station,valid,sknt,p01i,vsby", *rows]
    legs = [(START + timedelta(day), *leg) for day in days for leg in flights_of(day)]
    if kind == "feed":
        due = [datetime.fromisoformat(f"{leg[0]}T{luck.choice(['00:30', '14:00', '23:30'])}") for leg in legs]
        rows = [
            f"{leg[3]},{leg[4]},{at},{at + timedelta(minutes=late())},{leg[2]}"
            for leg, at in zip(legs, due, strict=True)
        ]
        return ["ADEP,ADES,STD,ATD,REG", *rows]
    rows = [
        f"{day},AA,{number},{tail},{origin},{'QQQ' if luck.random() < 0.05 else dest},"
        f"{clock},{(delay := late())},1200,{delay},0,0"
        for day, number, tail, origin, dest, clock in legs
    ]
    return [HEADER, *rows]


@pytest.mark.parametrize("seed", range(3))
def test_late_repeated_corrected_and_unloaded_files_give_a_full_rebuilds_tables(workspace, tmp_path, seed):
    luck, files = random.Random(seed), {}
    workspace.write("knockon.toml", *MAPPING)

    def write(name, kind, first, length):
        files[name] = (kind, first, length)
        return workspace.write(name, *file_of(kind, range(first, first + length), luck))

    workspace.run("load", write("a.csv", "flights", 0, 120), write("b.csv", "weather", 0, 120))
    del files["a.csv"], files["b.csv"]
    for step, action in enumerate(["late", "late", *luck.sample(["late", "repeated", "corrected", "unloaded"], 4)]):
        name = luck.choice(sorted(files)) if files else None
        if action == "late":
            kind = ["flights", "weather", "feed"][(seed + len(files)) % 3]
            done = workspace.run("load", write(f"{step}.csv", kind, luck.randrange(-5, 125), luck.randint(2, 6)))
        elif action == "repeated":
            done = workspace.run("load", shutil.copy(workspace.root / name, workspace.root / f"copy of {name}"))
        elif action == "corrected":
            done = workspace.run("load", write(name, *files[name]))
        else:
            done = workspace.run("unload", workspace.root / name)
            del files[name]
        assert "Updating the marts" in done.err and "Building the marts" not in done.err
    assert (
        workspace.one("select least((select count(*) from marts.rotation_flows), count(*)) from marts.flight_weather")
        > 20
    )
    assert_equals_a_full_rebuild(workspace, tmp_path / "whole")


def test_a_build_in_stages_gives_the_same_tables(absent, tmp_path, monkeypatch):
    workspace = absent
    stages, stages_of = [], freshness.stages_of
    monkeypatch.setattr(freshness, "_ROWS_A_STAGE", 700)
    monkeypatch.setattr(freshness, "stages_of", lambda days: stages.extend(stages_of(days)) or stages)
    workspace.write("knockon.toml", *MAPPING)
    kinds = ("flights", "weather", "feed")
    workspace.run(
        "load", *(workspace.write(f"{kind}.csv", *file_of(kind, range(70), random.Random(0))) for kind in kinds)
    )
    assert len(stages) == 3
    assert_equals_a_full_rebuild(workspace, tmp_path / "whole")


def test_a_load_checks_only_the_days_near_its_own(simulated):
    simulated.run("load", simulated.write("late.csv", HEADER, flight().replace("2024-01-15", "2023-04-01")))
    checked = "select rows_checked from ops.validations where table_name = 'marts.flights' order by checked_at_utc desc limit 1"
    near = "select count(*) from marts.flights where flight_date between '2023-03-29' and '2023-04-04'"
    assert simulated.one(checked) == simulated.one(near) > 0


def test_a_file_that_tells_which_airport_an_id_is_mends_other_days(small):
    columns = "FL_DATE,CARRIER,FL_NUM,CRS_DEP_TIME,DEP_DELAY,ORIGIN_AIRPORT_ID,DEST_AIRPORT_ID"
    small.run("load", small.write("ids.csv", columns, "2020-05-05,AA,7,0900,3,12478,13930"))
    assert small.one("select count(*) from ops.rejected_rows") == 1
    both = small.write("both.csv", f"{columns},ORIGIN,DEST", "2022-05-05,AA,7,0900,3,12478,13930,JFK,ORD")
    small.run("load", both)
    assert small.one("select origin, dest from marts.flights where flight_date = '2020-05-05'") == ("JFK", "ORD")
    small.run("unload", both)
    assert small.one("select count(*), (select count(*) from ops.rejected_rows) from marts.flights") == (2, 1)
