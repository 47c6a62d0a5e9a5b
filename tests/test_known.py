"""A finished record read as of an instant, and a feed cut at that instant, give the same forecasts."""

import os
import random
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest
from conftest import about
from polars.testing import assert_frame_equal

from knockon.flows.inputs import legs
from knockon.flows.inputs.twin_records import read_records
from knockon.flows.jobs.taxi import read_features
from knockon.flows.performing import open_session
from knockon.flows.period import Period
from knockon.ml.forecast.inputs import read_inputs
from knockon.ml.forecast.legs import Cases
from knockon.ml.forecasting.samples import Timeline
from knockon.ml.taxi import inputs as taxi_inputs
from knockon.ml.twin import inputs as twin_inputs
from knockon.warehouse.store import workspace as workspaces

pytestmark = pytest.mark.slow

SEEDS = range(int(os.environ.get("KNOCKON_TEST_SEEDS", 2)))
QUICK = (
    "[taxi]",
    "epochs = 2",
    "[twin]",
    "epochs = 2",
    "[copula]",
    'families = ["joe"]',
    "[optimize]",
    "iterations = 20",
    "[forecast]",
    "max_cases = 10000",
)
RESULTS = {
    "twin": "select slot_start_utc, measure, issued_at_utc, predicted_min, lower_min, upper_min from results.delay_forecasts",
    "taxi": "select slot_start_utc, stand_group, runway, predicted_min, lower_min, upper_min from results.taxi_predictions",
    "optimize": "select * exclude (run_id) from results.schedule_slots",
    "copula": "select flight_id, columns('late_probability') from results.flight_delay_predictions",
    "forecast": "select * exclude (run_id) from results.flight_forecasts",
}


def frame(workspace, sql):
    with workspaces.connect(workspace.published, read_only=True) as connection:
        return connection.sql(sql).pl()


def bts_rows(flights, now=datetime.max, has_flags=True):
    """The flights with all that happened after `now` erased, without knockon's own SQL."""

    def until(event, value):
        return pl.when(pl.col(event) <= now).then(pl.col(value))

    local, due_in = pl.col("scheduled_departure_local"), pl.col("scheduled_arrival_utc")
    rows = flights.select(
        FL_DATE="flight_date",
        CARRIER="carrier",
        FL_NUM="flight_number",
        TAIL_NUM="tail_number",
        ORIGIN="origin",
        DEST="dest",
        DISTANCE="distance_mi",
        CRS_DEP_TIME=pl.when(local.dt.date() > pl.col("flight_date"))
        .then(pl.lit("2400"))
        .otherwise(local.dt.strftime("%H%M")),
        CRS_ELAPSED_TIME=(due_in - pl.col("scheduled_departure_utc")).dt.total_minutes(),
        DEP_DELAY=until("gate_out_utc", "departure_delay_min"),
        TAXI_OUT=until("wheels_off_utc", "taxi_out_min"),
        ARR_DELAY=until("gate_in_utc", "arrival_delay_min"),
        TAXI_IN=until("gate_in_utc", "taxi_in_min"),
        CANCELLED=pl.col("is_cancelled") & (pl.col("scheduled_departure_utc") <= now).fill_null(True),
        DIVERTED=pl.col("is_diverted") & (due_in <= now).fill_null(True) & (pl.col("gate_out_utc") <= now),
    )
    return rows if has_flags else rows.drop("CANCELLED", "DIVERTED")


def written(workspace, name, rows):
    workspace.root.mkdir(exist_ok=True)
    rows.write_csv(workspace.root / name, datetime_format="%Y-%m-%d %H:%M")
    return workspace.root / name


def forecasts(workspace, commands):
    found = {}
    for job, *options in commands:
        workspace.run(job, *options)
        found[job] = workspace.rows(
            f"{RESULTS[job]} where run_id = (select arg_max(run_id, started_at_utc) from results.runs) order by all"
        )
        assert found[job], job
    return found


def assert_same_forecasts(history, finished, cut, commands, folder):
    """`finished` and `cut` are the later files, by name."""
    results = []
    for name, files in (("finished", finished), ("cut", cut)):
        workspace = history.copy(folder / name)
        workspace.run("load", *(written(workspace, file, rows) for file, rows in files.items()))
        results.append(forecasts(workspace, commands))
    for job, rows in results[0].items():
        assert results[1][job] == about(rows, 1e-5), job


def local_time(instant, zone):
    return instant.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)).strftime("%Y-%m-%d %H:%M")


def flight_commands(now, planned):
    as_of, start = (local_time(time, "America/New_York") for time in (now, now.replace(minute=now.minute // 30 * 30)))
    return [
        ("twin", "--airport", "ATL", "--no-retrain", "--as-of", as_of),
        ("taxi", "--airport", "ATL", "--no-retrain", "--as-of", as_of),
        ("optimize", "--airport", "ATL", "--start", start),
        ("copula", "predict", planned, "--as-of", now.isoformat()),
        ("forecast", "--no-retrain", "--as-of", now.isoformat()),
    ]


def trained(workspace, flights, *other_files):
    workspace.write("knockon.toml", *QUICK)
    workspace.run("load", written(workspace, "history.csv", bts_rows(flights)), *other_files)
    for job in ("twin", "taxi"):
        workspace.run(job, "--airport", "ATL")
    workspace.run("copula", "--from", flights["flight_date"].max() - timedelta(5))
    workspace.run("forecast")
    return workspace


@pytest.fixture(scope="module")
def simulated_history(_simulated, _blank, tmp_path_factory):
    flights = frame(_simulated, "from marts.flights where flight_date between '2023-02-10' and '2023-03-24'")
    weather = pl.read_csv(_simulated.root / "files/simulated-weather.csv", infer_schema=False)
    folder, split = tmp_path_factory.mktemp("history"), date(2023, 3, 8)
    weather.filter(pl.col("valid") < str(split)).write_csv(folder / "weather.csv")
    history = trained(
        _blank.copy(folder / "workspace"), flights.filter(pl.col("flight_date") < split), folder / "weather.csv"
    )
    return history, flights.filter(pl.col("flight_date") >= split), weather.filter(pl.col("valid") >= str(split))


@pytest.fixture(scope="module")
def december(real_data, _blank, tmp_path_factory):
    workspace = _blank.copy(tmp_path_factory.mktemp("december"))
    workspace.run("load", real_data / "flights/1995/1995-12.parquet")
    return workspace


@pytest.fixture(scope="module")
def december_history(december, _blank, tmp_path_factory):
    flights, split = frame(december, "from marts.flights"), date(1995, 12, 17)
    history = trained(_blank.copy(tmp_path_factory.mktemp("real")), flights.filter(pl.col("flight_date") < split))
    return history, flights.filter(pl.col("flight_date") >= split)


def some_instant(seed, first, days):
    return first + timedelta(minutes=random.Random(seed).randrange(days * 1440))


def plan_of(flights, now, folder):
    near = flights.filter(
        pl.col("scheduled_departure_utc").is_between(now - timedelta(hours=9), now + timedelta(hours=6))
    )
    bts_rows(near).select(pl.nth(range(9))).write_csv(folder / "planned.csv")
    return folder / "planned.csv"


@pytest.mark.parametrize("seed", SEEDS)
def test_simulated_flights_and_weather(simulated_history, tmp_path, seed):
    history, flights, weather = simulated_history
    now, has_flags = some_instant(seed, datetime(2023, 3, 10), 12), seed % 2 == 0
    finished = {"flights.csv": bts_rows(flights, has_flags=has_flags), "weather.csv": weather}
    cut = {"flights.csv": bts_rows(flights, now, has_flags), "weather.csv": weather.filter(pl.col("valid") <= str(now))}
    assert_same_forecasts(history, finished, cut, flight_commands(now, plan_of(flights, now, tmp_path)), tmp_path)


@pytest.mark.parametrize("seed", SEEDS)
def test_real_days_of_1995(december_history, tmp_path, seed):
    history, flights = december_history
    now = some_instant(seed, datetime(1995, 12, 19), 10) if seed else datetime(1995, 12, 21, 19)
    finished, cut = ({"flights.csv": bts_rows(flights, until)} for until in (datetime.max, now))
    assert_same_forecasts(history, finished, cut, flight_commands(now, plan_of(flights, now, tmp_path)), tmp_path)


@pytest.fixture(scope="module")
def surface_history(_blank, tmp_path_factory):
    workspace = _blank.copy(tmp_path_factory.mktemp("surface") / "workspace")
    workspace.write("knockon.toml", *QUICK)
    workspace.run("simulate", "surface", "--out", workspace.root / "files", "--days", 24, "--departures-a-day", 500)
    movements = pl.read_csv(workspace.root / "files/simulated-surface.csv", infer_schema=False)
    is_early = pl.col("计划时间") < "2018-01-22"
    early = written(workspace, "history.csv", movements.filter(is_early))
    workspace.run("load", early, workspace.root / "files/simulated-layout.csv")
    for job in ("twin", "taxi"):
        workspace.run(job, "--airport", "PVG")
    return workspace, movements.filter(~is_early)


@pytest.mark.parametrize("seed", SEEDS)
def test_simulated_surface_records(surface_history, tmp_path, seed):
    history, movements = surface_history
    now, events = f"{some_instant(seed, datetime(2018, 1, 23), 5):%Y-%m-%d %H:%M}", pl.col("^.*(轮挡|实际).*$")
    cut = movements.with_columns(pl.when(events <= now).then(events))
    commands = [(job, "--airport", "PVG", "--no-retrain", "--as-of", now) for job in ("twin", "taxi")]
    assert_same_forecasts(history, {"apron.csv": movements}, {"apron.csv": cut}, commands, tmp_path)


def test_surface_records_are_replayed_as_they_stood(surface_history, workspace, tmp_path):
    source, now = surface_history[0], datetime(2018, 1, 20, 1)
    source.run("simulate", "feed", "--date", "2018-01-20", "--at", now.isoformat(), "--out", tmp_path / "feed")
    workspace.run("load", tmp_path / "feed")
    departures = "select movement_id from marts.surface_movements where direction = 'departure' and {} order by 1"
    taxiing = source.rows(departures.format("block_utc < $1 and runway_utc >= $1"), now)
    assert workspace.rows(departures.format("status = 'taxiing'")) == taxiing != []


def assert_backtest_inputs_are_live_ones(workspace, airport, days, upstream):
    """Training and scores read the whole record at once, so each of its rows must know nothing of later events."""

    def read(session):
        return read_features(session, airport, days, 60), read_records(session, airport, days, upstream)

    def inputs(session, now, rows, records):
        samples = [
            taxi.samples(rows, hours, hours.step_of(now)),
            twin.samples(records, halves, np.array([halves.step_of(now)])),
        ]
        copula = session.query(
            r"select flight_id, columns('^(inbound_|origin_last|network|.*_(recent|overdue|day)_)') from marts.copula_features"
            " semi join (from marts.flights where scheduled_departure_utc between $now - interval 2 hour and $now)"
            " using (flight_id) order by 1",
            {"now": now},
            days,
        )
        return samples, copula.rows()

    with open_session(workspaces.Workspace(workspace.root)) as session:
        rows, records = read(session)
        slots = records.slots
        hours, halves = Timeline.covering(rows["slot_start_utc"], 60), Timeline.covering(slots["slot_start_utc"], 30)
        taxi = taxi_inputs.learn_inputs(rows, rows.drop_nulls("taxi_out_min"), 60, False)
        twin = twin_inputs.learn_inputs(slots, 10, dict.fromkeys(upstream, 1))
        for seed in range(3 * len(SEEDS)):
            now = some_instant(seed, datetime.combine(days.first + timedelta(2), datetime.min.time()), 3)
            now = now.replace(minute=now.minute // 30 * 30)
            whole, whole_rows = inputs(session, now, rows, records)
            live, live_rows = inputs(known := session.known_at(now), now, *read(known))
            assert live_rows == about(whole_rows, 1e-5), now
            for before, after in zip(whole, live, strict=True):
                for name in ("past", "ahead", "demand", "usual", "last"):
                    np.testing.assert_allclose(
                        getattr(after, name), getattr(before, name), atol=1e-4, err_msg=f"{name} {now}"
                    )
                assert np.isnan(after.target[:, 1:]).all() and (~np.isnan(before.past)).mean() > 0.3


def assert_flight_inputs_are_live_ones(workspace, days):
    """A backtest reads many instants from one record. A forecast reads one, from the record with all else erased."""
    instants = [
        some_instant(seed, datetime.combine(days.first, datetime.min.time()), 5) for seed in range(2 * len(SEEDS))
    ]
    upstream = {"ATL": {"ORD": 0.7, "DFW": 0.3}}

    def inputs(records, issues):
        due = records.legs.due_out
        leg, which = np.nonzero(np.abs(due[:, None] - np.array(issues)) < 900)
        cases = Cases.of(records.legs, leg, np.array(issues)[which])
        rows = pl.DataFrame(read_inputs(records, cases, upstream), nan_to_null=True)
        return rows.with_columns(issue=cases.issue, flight=records.legs.rows["flight_id"][cases.leg]).sort("flight")

    with open_session(workspaces.Workspace(workspace.root)) as session:
        whole = inputs(legs.read_for_training(session, days.first, days.last), list(map(legs.minute_of, instants)))
        for now in instants:
            live = inputs(
                legs.read_records(session.known_at(now), Period.around(now.date(), 0, 2)), [legs.minute_of(now)]
            )
            assert len(live) > 200
            assert_frame_equal(live, whole.filter(issue=legs.minute_of(now)), abs_tol=1e-4)


def test_a_backtest_of_simulated_flights_sees_no_later_event(simulated):
    assert_flight_inputs_are_live_ones(simulated, Period(date(2023, 3, 9), date(2023, 3, 16)))
    assert_backtest_inputs_are_live_ones(simulated, "ATL", Period(date(2023, 3, 9), date(2023, 3, 16)), ["ORD"])


def test_a_backtest_of_real_flights_sees_no_later_event(december):
    assert_flight_inputs_are_live_ones(december, Period(date(1995, 12, 17), date(1995, 12, 24)))
    assert_backtest_inputs_are_live_ones(december, "ORD", Period(date(1995, 12, 17), date(1995, 12, 24)), ["EWR"])


def test_a_backtest_of_surface_records_sees_no_later_event(surface_history):
    assert_backtest_inputs_are_live_ones(surface_history[0], "PVG", Period(date(2018, 1, 12), date(2018, 1, 19)), [])


@pytest.mark.parametrize("has_flags", [True, False])
def test_a_real_day_cut_at_two_in_the_afternoon(december, workspace, has_flags):
    now, day = datetime(1995, 12, 21, 19), frame(december, "from marts.flights where flight_date = '1995-12-21'")
    workspace.run("load", written(workspace, "feed.csv", bts_rows(day, now, has_flags)))
    known = day.filter("is_cancelled", (pl.col("scheduled_departure_utc") <= now).fill_null(True))["flight_id"]
    assert set(frame(workspace, "from marts.flights where is_cancelled")["flight_id"]) == (
        set(known) if has_flags else set()
    )
    overdue = "select overdue_departures from marts.airport_slots where airport = 'ATL' and slot_start_utc = ?"
    assert workspace.one(overdue, now - timedelta(minutes=30)) == (41 if has_flags else 42)
    assert workspace.one(overdue, now + timedelta(hours=1)) is None
    means = "select airport, slot_start_utc, mean_delay_min from marts.delay_series where slot_start_local >= '1995-12-21 04:00'"
    so_far = set(workspace.rows(f"{means} and mean_delay_min is not null"))
    assert len(so_far) > 500 and so_far <= set(december.rows(means))
