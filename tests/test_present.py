"""A day in progress, and the models that forecast from it."""

import json
import random
from datetime import datetime

import pytest
from conftest import HEADER, flight

from knockon.flows.inputs import series
from knockon.flows.period import ALL_DAYS
from knockon.warehouse.store.workspace import connect

FEED = "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,DEP_TIME,CRS_ARR_TIME,ARR_TIME"
STATUSES = "select list(status order by flight_number) from marts.flights"
QUICK = ("[taxi]", "epochs = 1", "[twin]", "epochs = 1")


def test_a_missing_time_is_a_cancellation_or_diversion_only_once_it_is_old(workspace):
    file = workspace.write(
        "feed.csv",
        FEED,
        "2024-05-07,AA,1,BOS,DCA,0800,,0930,",
        "2024-05-07,AA,2,BOS,DCA,0900,0903,1030,",
        "2024-05-08,AA,3,BOS,DCA,0800,0802,0930,0925",
        "2024-05-08,AA,4,BOS,DCA,0900,,1030,",
        "2024-05-08,AA,5,BOS,DCA,1100,1120,1230,",
        "2024-05-08,AA,6,BOS,DCA,1800,,1930,",
    )
    assert "2 scheduled, 1 departed, 1 arrived, 1 cancelled, 1 diverted" in workspace.run("load", file).out
    assert workspace.one(STATUSES) == ["cancelled", "diverted", "arrived", "scheduled", "departed", "scheduled"]
    counts = "select flights, on_time_flights, cancelled_flights, unfinished_flights from marts.route_performance"
    assert workspace.one(f"{counts} where flight_date = '2024-05-08'") == (4, 1, 0, 3)
    assert "after --known-at" in workspace.run("load", file, "--known-at", "2024-05-08T11:30", expect=1).err
    workspace.run("load", file, "--known-at", "2024-05-09T02:00-04:00")
    assert workspace.one(STATUSES)[3:] == ["cancelled", "diverted", "scheduled"]


def test_one_mistyped_time_does_not_age_a_feed(workspace):
    flown = [f"2024-05-08,AA,{n},BOS,DCA,08{n:02},08{n:02},1000," for n in range(1, 10)]
    planned = [f"2024-05-08,AA,{100 + n},BOS,DCA,09{n:02},,1100," for n in range(60)]
    workspace.run(
        "load", workspace.write("feed.csv", FEED, *flown, *planned, "2024-05-08,AA,99,BOS,DCA,0800,0600,1000,")
    )
    assert workspace.one("select known_at_utc from ops.files") == datetime(2024, 5, 8, 12, 9)
    assert set(workspace.one(STATUSES)) == {"scheduled", "departed"}


def test_estimates_stay_apart_from_actual_times_and_a_status_column_is_read(workspace):
    rows = [
        "1,BOS,DCA,2330,,0100,,0015,0140,Delayed",
        "2,BOS,DCA,2300,,0030,,TBA,,CANCELED",
        "3,BOS,DCA,2200,2201,2330,,,2320,En Route",
    ]
    workspace.run(
        "load", workspace.write("feed.csv", f"{FEED},ETD,ETA,Status", *(f"2024-05-08,AA,{row}" for row in rows))
    )
    times = "status, estimated_departure_utc, estimated_arrival_utc, departure_delay_min, gate_in_utc"
    assert workspace.rows(f"select {times} from marts.flights order by flight_number") == [
        ("scheduled", datetime(2024, 5, 9, 4, 15), datetime(2024, 5, 9, 5, 40), None, None),
        ("cancelled", None, None, None, None),
        ("departed", None, datetime(2024, 5, 9, 3, 20), 1, None),
    ]


def test_a_cancellation_is_not_known_before_its_flight_is_due(workspace):
    """The aircraft's 10:00 to Washington is cancelled, and it is due out of Boston at 14:00."""
    rows = ["1,N1,DCA,BOS,0700,180,0830,180,0,0", "2,N1,BOS,DCA,1000,,1130,,1,0", "3,N1,DCA,BOS,1200,,1330,,1,0"]
    rows.append("4,N1,BOS,ORD,1400,0,1530,0,0,0")
    workspace.run("load", workspace.write("a.csv", HEADER, *(f"2024-05-08,AA,{row}" for row in rows)))
    inherited = dict(
        workspace.rows(
            "select strftime(issued_at_utc - interval 4 hour, '%H:%M'), expected_arrival_delay_min from marts.late_aircraft"
            " where airport = 'DCA' and expected_arrival_delay_min is not null"
        )
    )
    # At 09:00 the first leg has not left, so it will land at 10:30 at best, and the second leave at 11:00.
    assert inherited["09:00"] == 60 and "10:30" not in inherited
    assert workspace.one(
        "select inbound_state, inbound_delay_min from marts.inbound_aircraft"
        " join marts.flights using (flight_id) where flight_number = 4"
    ) == ("arrived", 120)


def test_unknown_values_do_not_become_bounds_or_overdue_flights(workspace):
    apron = workspace.write(
        "apron.csv",
        "airport,flight,AOBT,ATOT",
        "PVG,MU1,2024-03-05 09:04,2024-03-05 09:24",
        "PVG,MU2,2024-03-05 12:04,2024-03-05 12:24",
    )
    departures = workspace.write(
        "out.csv",
        "FL_DATE,ORIGIN,DEST,CRS_DEP_TIME,CRS_ARR_TIME,DEP_DELAY",
        *(f"2024-03-0{day},BOS,DCA,0900,1030,5" for day in (5, 6)),
    )
    workspace.run(
        "load", apron, departures, workspace.write("asos.csv", "station,valid,sknt,vsby", "BOS,2024-03-05 09:53,M,10")
    )
    with connect(workspace.published, read_only=True) as connection:
        assert connection.sql(series._WEATHER, params=ALL_DAYS.bounds).pl().select("wind", "murk").rows() == [(None, 0)]
    assert workspace.one("select count(pushback_delay_min), count(taxi_out_min) > 0 from marts.taxi_features") == (
        0,
        True,
    )
    assert workspace.one("select count(day_departure_delay_min) from marts.twin_features where airport = 'PVG'") == 0
    assert workspace.one("select max(overdue_arrivals) from marts.airport_slots") == 0


def test_a_plan_that_never_flew_does_not_blank_its_hours(small):
    small.run(
        "load",
        small.write("plan.csv", "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME", "2024-01-15,BA,9,JFK,LHR,0930"),
    )
    mean = "select mean_delay_min from marts.delay_series where slot_start_local = '2024-01-15 09:00'"
    assert small.one(mean) is None
    small.run("load", small.write("next.csv", HEADER, flight(day=16)))
    assert small.one(mean) == 5


def test_an_hour_waits_for_its_unfinished_flights_until_the_next_days_records_outlast_them(workspace):
    draw, days = random.Random(3), [10, 11, 12, 15, 16, 20]
    routes = ["JFK,BOS", "BOS,JFK", "ATL,MIA", "MIA,ATL"]
    slots = [(day, route, hour) for day in days for route in routes for hour in draw.sample(range(6, 21), 4)]
    for name, header, row, chosen in [
        ("plan", "CRS_DEP_TIME,CRS_ARR_TIME", "{0:02}20,{1:02}20", draw.sample(slots, 30)),
        ("flown", FEED.split("DEST,")[1], "{0:02}10,{0:02}15,{1:02}10,{1:02}15", slots),
    ]:
        for day in days:  # A file's records are known when it ends.
            rows = [
                f"2024-01-{day},{name[:2].upper()},{number},{route},{row.format(hour, hour + 2)}"
                for number, (each_day, route, hour) in enumerate(chosen, 1)
                if each_day == day
            ]
            workspace.write(f"files/{name}-{day}.csv", f"FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,{header}", *rows)
    workspace.run("load", workspace.root / "files")
    departures = "select origin, scheduled_departure_utc, status, known_at_utc from marts.flights"
    arrivals = "select dest, scheduled_arrival_utc, status, known_at_utc from marts.flights"
    for events, blank in {
        departures: "slot_start_utc from marts.delay_series where mean_delay_min is null",
        arrivals: "slot_start_utc from marts.arrival_series where mean_delay_min is null",
        f"{departures} union all {arrivals}": "hour_utc from marts.airport_traffic"
        " where coalesce(gate_departure_delay_min, gate_arrival_delay_min) is null",
    }.items():
        waiting = workspace.rows(
            f"""with events as (select *, date_trunc('hour', due) as hour from ({events}) as _ (airport, due))
            select airport, hour from events as plan where status = 'scheduled' and not exists (
                from events as later where later.airport = plan.airport
                and later.hour between plan.hour and plan.hour + interval 1 day
                and later.known_at_utc > plan.due + interval 12 hour)"""
        )
        assert 5 < len(waiting) < workspace.one(f"select count(*) from ({events}) where status = 'scheduled'")
        assert set(workspace.rows(f"select airport, {blank}")) == set(waiting)


def test_yesterdays_stragglers_do_not_make_todays_plan_overdue(small):
    planned = [f"2024-01-16,AA,{number},JFK,LAX,{6 + number // 4:02}00" for number in range(40)]
    plan = small.write("plan.csv", "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME", *planned)
    small.run("load", plan, small.write("late.csv", HEADER, flight(number=3, delay=1380)))
    known_at = small.one("select known_at_utc from marts.airport_freshness where airport = 'JFK'")
    assert known_at == datetime(2024, 1, 16, 11)
    # The tenth departure after that is due at 14:00 UTC, and the straggler lands at 19:00.
    last_seen = "select max(slot_start_utc) from marts.airport_slots where overdue_departures is not null"
    assert small.one(last_seen) == datetime(2024, 1, 16, 13, 30)


@pytest.fixture(scope="module")
def live(_simulated, _blank, tmp_path_factory):
    """Forty days, and the next one up to 14:20 in Atlanta."""
    folder = tmp_path_factory.mktemp("live")
    source = _simulated.copy(folder / "source")
    source.run(
        "simulate", "feed", "--out", folder / "old", "--date", "2023-04-30", "--days-before", 39, "--at", "2023-05-03"
    )
    source.run("simulate", "feed", "--out", folder / "new", "--date", "2023-05-01", "--at", "2023-05-01T18:20")
    [old], [new] = ((folder / name).iterdir() for name in ("old", "new"))
    workspace = _blank.copy(folder / "workspace")
    workspace.write("knockon.toml", *QUICK)
    workspace.run("load", workspace.write("history.csv", old.read_text().replace("KNOWN_AT", "WRITTEN")))
    workspace.run("network")
    workspace.run("load", workspace.write("feed.csv", new.read_text()))
    return workspace


@pytest.mark.slow
def test_a_day_in_progress_changes_no_network(live, tmp_path):
    workspace, edges = (
        live.copy(tmp_path / "workspace"),
        "select cause, effect, strength from latest.causal_edges order by all",
    )
    before = workspace.rows(edges)
    workspace.run("network")
    assert workspace.rows(edges) == before != []


@pytest.mark.parametrize(
    ("job", "first", "table"), [("twin", "14:30", "delay_forecasts"), ("taxi", "15:00", "taxi_predictions")]
)
@pytest.mark.slow
def test_forecasts_start_after_the_present_in_local_time_and_outlast_a_replay(live, tmp_path, job, first, table):
    workspace = live.copy(tmp_path / "workspace")
    summary = workspace.run(job, "--airport", "ATL").out
    assert "as of 2023-05-01 14:20 local time" in summary and f"-\n{first} " in summary and "UTC" not in summary
    shown = f"from latest.{table} where split = 'forecast' order by all"
    before = workspace.rows(shown)
    assert "Replay" in workspace.run(job, "--airport", "ATL", "--no-retrain", "--as-of", "2023-04-29 10:00").out
    assert workspace.rows(shown) == before != []
    replayed = (
        f"select count(actual_min) from results.{table} join results.runs using (run_id) where variant = 'replay'"
    )
    assert workspace.one(replayed) > 0


@pytest.mark.slow
def test_intervals_widen_when_recent_errors_do(live, tmp_path):
    workspace = live.copy(tmp_path / "workspace")
    width = "select avg(upper_min - lower_min) from latest.taxi_predictions where split = 'forecast'"
    workspace.run("taxi", "--airport", "ATL")
    before, lines = workspace.one(width), (workspace.root / "history.csv").read_text().splitlines()
    cells, taxi = [line.split(",") for line in lines[1:] if line >= "2023-04-24"], lines[0].split(",").index("TAXI_OUT")
    for row in cells:
        row[taxi] = row[taxi] and str(int(row[taxi]) + 30 * (int(row[0][-1]) % 2))
    workspace.run("load", workspace.write("slow.csv", lines[0], *map(",".join, cells)))
    workspace.run("taxi", "--airport", "ATL", "--no-retrain")
    assert workspace.one(width) > 2 * before


@pytest.mark.slow
def test_a_refresh_retrains_for_changed_days_or_options_and_not_for_new_days(live, tmp_path, without_prefect):
    workspace = live.copy(tmp_path / "workspace")

    def trains(line, *settings):
        workspace.write("knockon.toml", "[refresh]", "settle_s = 0", f"jobs = {json.dumps([line])}", *QUICK, *settings)
        before = workspace.one("select count(*) from results.runs where job in ('twin', 'taxi')")
        workspace.run("refresh")
        return workspace.one("select count(*) from results.runs where job in ('twin', 'taxi')") > before

    taxi, row = "taxi --airport ATL --from 2023-04-01", flight(origin="ATL")
    assert trains(taxi)
    workspace.write("inbox/again.csv", (workspace.root / "history.csv").read_text())
    workspace.write("inbox/new.csv", HEADER, row.replace("2024-01-15", "2023-05-01"))
    assert not trains(taxi)
    workspace.write("inbox/old.csv", HEADER, row.replace("2024-01-15", "2023-04-05"))
    assert trains(taxi)
    workspace.run("unload", "old.csv")
    assert "stale" in workspace.run("taxi", "--airport", "ATL", "--no-retrain").out
    assert workspace.one("select is_stale from latest.runs where job = 'taxi forecast'")
    assert trains(f"{taxi} --seed 1") and trains("taxi --airport ATL --from 2023-04-02 --seed 1")
    assert trains("twin --airport ATL") and not trains("twin --airport ATL")
    assert trains("twin --airport ATL", "[network]", "fdr = 0.01")
    assert trains("twin --airport ATL", "[network]", "fdr = 0.01", "[series]", "cap_min = 90")
