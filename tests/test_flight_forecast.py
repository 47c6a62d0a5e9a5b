"""`forecast` through its command, on simulated flights whose truth is known."""

import shutil
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from test_known import bts_rows, frame, written

import knockon
from knockon.flows.commands.refresh import Delivery
from knockon.flows.performing import run_alone
from knockon.flows.simulating.files import places
from knockon.ml.simulation.network import NetworkScenario, simulate_network
from knockon.warehouse.store.workspace import Workspace

pytestmark = pytest.mark.slow

# The shared workspace's scenario. Its first 40 days are the history, and the feed tells of the day after.
SCENARIO = NetworkScenario(airports=16, days=150, start=date(2023, 2, 1), seed=7)
TODAY, NOW = date(2023, 3, 14), datetime(2023, 3, 14, 16)
LIVE = "from latest.flight_forecasts where split = 'forecast'"


@pytest.fixture(scope="module")
def flights(_simulated):
    return frame(_simulated, f"from marts.flights where flight_date <= date '{TODAY}' + 12")


@pytest.fixture(scope="module")
def history(built_once, _blank, flights):
    def build(workspace):
        earlier = bts_rows(flights.filter(pl.col("flight_date") < TODAY))
        _blank.copy(workspace.root).run("load", written(workspace, "history.csv", earlier))
        assert "No loaded flight has yet to arrive" in workspace.run("forecast").out

    return built_once("forecast-history", build)


def delivered(history, folder, rows):
    workspace = history.copy(folder / "workspace")
    workspace.run("load", written(workspace, "feed.csv", rows))
    return workspace


def feed(flights, now=NOW):
    return bts_rows(flights.filter(pl.col("flight_date").is_between(TODAY, TODAY + timedelta(1))), now).with_columns(
        KNOWN_AT=now + timedelta(minutes=1)
    )


@pytest.fixture(scope="module")
def live(history, flights, tmp_path_factory):
    workspace = delivered(history, tmp_path_factory.mktemp("live"), feed(flights))
    workspace.run("forecast", "--no-retrain")
    return workspace


def test_it_beats_its_baselines_on_later_days_and_its_scores_agree_with_plain_sql(history):
    scores = {row[:3]: row[3] for row in history.rows("select model, slice, name, value from latest.metrics")}
    for lead in ("0 h", "1 h", "3 h", "6 h"):
        assert scores["default", lead, "log_loss"] < scores["usual", lead, "log_loss"] + 0.005
        assert scores["default", lead, "mae_min"] < scores["rule", lead, "mae_min"]
        assert 0.75 < scores["default", lead, "coverage"] < 0.85
    assert scores["default", "0 h", "log_loss"] < 0.6 * scores["usual", "0 h", "log_loss"]
    error, first = history.one(
        "select avg(abs(forecast.arrival_delay_min - flights.arrival_delay_min)), min(flights.flight_date)"
        " from latest.flight_forecasts as forecast join marts.flights using (flight_id) where split = 'test' and lead_min = 60"
    )
    assert error == pytest.approx(scores["default", "1 h", "mae_min"], rel=1e-4) and first == date(2023, 3, 2)


def test_every_flight_that_has_yet_to_arrive_gets_a_coherent_forecast(live):
    rows = frame(
        live, f"select forecast.*, status, gate_out_utc from ({LIVE}) as forecast join marts.flights using (flight_id)"
    )
    awaited = "from marts.flights where status in ('scheduled', 'departed') and scheduled_departure_utc <= ?"
    assert len(rows) == live.one(f"select count(*) {awaited}", NOW + timedelta(hours=24, minutes=1)) > 700
    left, waiting = rows.filter(status="departed"), rows.filter(status="scheduled")
    assert (
        (left["departure_utc"] == left["gate_out_utc"]).all() and (left["cancel_probability"] == 0).all() and len(left)
    )
    assert waiting["departure_utc"].min() > NOW and rows["arrival_utc"].min() > NOW
    for event in ("departure", "arrival"):
        median, chance = rows[f"{event}_delay_min"], rows[f"{event}_late_probability"]
        assert ((rows[f"{event}_lower_min"] <= median) & (median <= rows[f"{event}_upper_min"])).all()
        assert ((median > 14.5) == (chance > 0.5)).all()
    assert live.one("select count(*) from latest.flight_forecasts where split = 'test'") > 10_000


def test_the_outlook_counts_the_schedule_and_adds_up_to_the_flights(live):
    assert live.rows(
        "select airport, slot_start_utc, departures from latest.airport_outlook where departures > 0 order by all"
    ) == live.rows(
        "select origin, date_trunc('hour', scheduled_departure_utc) as hour, count(*) from marts.flights"
        " where hour >= $1 and hour < $1 + interval 1 day group by all order by all",
        NOW,
    )
    later = NOW + timedelta(hours=1)
    by_hour = live.one("select sum(late_departures) from latest.airport_outlook where slot_start_utc >= ?", later)
    by_flight = live.one(
        f"select sum(departure_late_probability * (1 - cancel_probability)) {LIVE}"
        " and scheduled_departure_utc >= $1 and scheduled_departure_utc < $1 + interval 23 hour",
        later,
    )
    assert by_hour == pytest.approx(by_flight, rel=0.02)
    assert live.one(
        "select bool_and(lower_min <= predicted_min and predicted_min <= upper_min) from latest.airport_outlook"
    )


def first_leg_under_way(flights):
    """Flight numbers go up along an aircraft's day, which has five legs."""
    legs = flights.filter(pl.col("flight_number") % 5 == 1, flight_date=TODAY, status="arrived")
    return (
        legs.filter(pl.col("gate_out_utc") < NOW - timedelta(hours=3))
        .sort("scheduled_departure_utc", "flight_id")
        .row(-1, named=True)
    )


def test_a_late_aircraft_is_followed_and_named_as_the_reason(history, flights, tmp_path):
    root = first_leg_under_way(flights)
    late_min = (NOW - root["scheduled_departure_utc"]) // timedelta(minutes=1) - 5
    is_today = (pl.col("TAIL_NUM") == root["tail_number"]) & (pl.col("FL_DATE") == TODAY)
    rows = feed(flights).with_columns(pl.when(~is_today).then(pl.col("DEP_DELAY", "TAXI_OUT", "ARR_DELAY")))
    rows = rows.with_columns(
        DEP_DELAY=pl.when(is_today, FL_NUM=root["flight_number"]).then(late_min).otherwise("DEP_DELAY"),
        CANCELLED=pl.col("CANCELLED") & ~is_today,
    )
    workspace = delivered(history, tmp_path, rows)
    assert (
        f"{root['carrier']}{root['flight_number']} {root['origin']}-{root['dest']}"
        in workspace.run("forecast", "--no-retrain").out
    )
    later = frame(
        workspace, f"{LIVE} and tail_number = '{root['tail_number']}' and flight_date = '{TODAY}' and not has_left"
    )
    assert later["root_flight_id"].to_list() == [root["flight_id"]] * 4
    # Each turn has up to 15 minutes to spare.
    assert later["inherited_delay_min"].is_between(late_min - 70, late_min + 40).all()
    assert (later["arrival_late_probability"] > 0.95).all()


def test_a_feeds_estimate_moves_its_flight_and_the_next_but_one_that_repeats_the_schedule_does_not(
    history, live, flights, tmp_path
):
    before = frame(live, LIVE)
    chosen = (
        before.filter(pl.col("flight_number") % 5 == 3, pl.col("lead_min").is_between(60, 300))
        .sort("flight_id")
        .row(0, named=True)
    )
    today = flights.filter(pl.col("flight_date").is_between(TODAY, TODAY + timedelta(1)))
    estimate = pl.col("scheduled_departure_local") + pl.duration(
        minutes=120 * (pl.col("flight_id") == chosen["flight_id"])
    )
    workspace = delivered(history, tmp_path, feed(flights).with_columns(ETD=today.select(estimate).to_series()))
    workspace.run("forecast", "--no-retrain")
    both = frame(workspace, LIVE).join(before, "flight_id")
    moved = both.filter((pl.col("arrival_delay_min") - pl.col("arrival_delay_min_right")).abs() > 0.01)
    first, second, *_ = moved.sort("scheduled_departure_utc").rows(named=True)
    assert set(moved["tail_number"]) == {chosen["tail_number"]} and first["departure_delay_min"] == pytest.approx(
        120, abs=0.1
    )
    assert 90 < second["inherited_delay_min"] < 140 and second["root_flight_id"] == chosen["flight_id"]


@pytest.mark.parametrize("has_tails", [True, False])
def test_a_planned_day_without_a_feed_follows_the_training_days_by_hour(history, flights, tmp_path, has_tails):
    plan = bts_rows(flights.filter(flight_date=TODAY + timedelta(12))).select(pl.nth(range(9)))
    workspace = delivered(history, tmp_path, plan if has_tails else plan.drop("TAIL_NUM"))
    assert "It covers the 24 hours from 2023-03-26" in workspace.run("forecast", "--no-retrain").out
    by_hour = """
        select hour(scheduled_departure_local) // 3, avg({}) from marts.flights {} group by 1 having count(*) > {}
    """
    usual = dict(workspace.rows(by_hour.format("(arrival_delay_min >= 15)::int", "", 1000)))
    planned = workspace.rows(
        by_hour.format(
            "arrival_late_probability",
            f"join (select flight_id, arrival_late_probability {LIVE}) using (flight_id)",
            40,
        )
    )
    assert len(planned) > 3 and max(usual.values()) - min(usual.values()) > 0.15
    gaps = np.array([chance - usual[hours] for hours, chance in planned])
    assert abs(gaps.mean()) < 0.06 and np.abs(gaps - gaps.mean()).max() < 0.08
    first_day = """
        select count(*) from (from marts.flights where status = 'scheduled' qualify
            scheduled_departure_utc <= min(scheduled_departure_utc) over () + interval 1 day)
    """
    assert workspace.one(f"select count(*), count(inherited_delay_min) > 0 {LIVE}") == (
        workspace.one(first_day),
        has_tails,
    )


def simulated_day(holds=None):
    flights = simulate_network(places().head(16), SCENARIO, holds).flights
    leaves = pl.col("scheduled_departure_utc") + pl.duration(minutes="departure_delay_min")
    return flights.with_columns(
        leaves=leaves, arrives=leaves + pl.duration(minutes="actual_elapsed_min")
    ).with_row_index()


def extra_minutes(workspace, **what_if):
    with knockon.open(workspace.root) as ws:
        flights = ws.forecast(**what_if).tables["what_if_flights"]
    return flights["extra_arrival_min"].sum(), flights["extra_inherited_min"].sum()


def test_held_flights_cost_what_they_do_in_the_simulator(live, tmp_path):
    workspace, usual = live.copy(tmp_path), simulated_day()
    shown = workspace.rows("select run_id from latest.runs order by 1")
    due = pl.col("scheduled_departure_utc").is_between(NOW + timedelta(minutes=5), NOW + timedelta(hours=5))
    held = usual.filter(due).sort("scheduled_departure_utc").unique("tail_number", keep="first")
    holds = np.full(len(usual), -np.inf)
    holds[held["index"]] = 60
    truth = (simulated_day(holds)["arrives"] - usual["arrives"]).dt.total_minutes()
    direct = truth.gather(held["index"]).sum()
    names = [f"{carrier}{number}" for carrier, number in held.select("carrier", "flight_number").rows()]
    total, inherited = extra_minutes(workspace, hold=dict.fromkeys(names, 60))
    assert len(names) > 100
    assert total == pytest.approx(truth.sum(), rel=0.15) and inherited == pytest.approx(truth.sum() - direct, rel=0.15)
    assert workspace.rows("select run_id from latest.runs order by 1") == shown


def simulated_closure(airport, first, end):
    """The simulator is told, again and again, to hold each flight for its place in the queue, until none moves."""
    usual = flights = simulated_day()
    holds = np.full(len(usual), -np.inf)
    usual = usual.with_columns(due_in=pl.col("scheduled_departure_utc") + pl.duration(minutes="scheduled_elapsed_min"))
    for _ in range(6):
        for place, event, due in (("origin", "leaves", "scheduled_departure_utc"), ("dest", "arrives", "due_in")):
            there = usual.filter(pl.col(place) == airport).sort(due)
            gap = timedelta(hours=1) / there.rolling(due, period="1h").agg(pl.len())["len"].max()
            queue = (
                flights[there["index"]].filter(pl.col(event).is_between(first, end + timedelta(hours=6))).sort(event)
            )
            slot = end
            for index, delay, moment in queue.select("index", "departure_delay_min", event).rows():
                if moment < slot - timedelta(minutes=1):
                    holds[index] = delay + (slot - moment) // timedelta(minutes=1)
                slot = max(slot, moment) + gap if moment <= slot else slot
        flights = simulated_day(holds)
    return (flights["arrives"] - usual["arrives"]).dt.total_minutes().sum()


def test_closures_cost_what_they_do_in_the_simulator(live, tmp_path):
    """One airport's afternoon is mostly luck, so several are added up."""
    workspace, first, end = live.copy(tmp_path), NOW + timedelta(hours=3), NOW + timedelta(hours=5)
    airports = ["ATL", "ORD", "DFW", "DEN", "LAX", "CLT", "LAS", "PHX"]
    truth = [simulated_closure(airport, first, end) for airport in airports]
    totals = [
        extra_minutes(workspace, close=f"{airport}={first:%Y-%m-%dT%H:%M}/{end:%H:%M}")[0] for airport in airports
    ]
    assert min(truth) > 1000 and sum(totals) == pytest.approx(sum(truth), rel=0.15)


@pytest.mark.parametrize(
    ("option", "code", "message"),
    [
        ("--hold=ZZ1=30", 1, "No flight ZZ1 is waiting to leave"),
        ("--hold=X11", 2, "AA100=45"),
        ("--close=ORD=2023-03-14T19:00/2023-03-14T18:00", 2, "must end after it starts"),
        ("--close=ORD=2023-03-10T19:00/21:00", 1, "lies outside the 24 hours"),
        ("--close=QQQ=2023-03-14T19:00/21:00", 1, "Nothing is loaded for the airport QQQ"),
    ],
)
def test_a_what_if_that_cannot_be_tried_says_why(live, tmp_path, option, code, message):
    assert message in live.copy(tmp_path).run("forecast", option, expect=code).err


def test_scores_come_with_the_outcomes_and_outlive_the_forecasts(live, flights, tmp_path):
    workspace = live.copy(tmp_path / "workspace")
    scores = f"""
        select flights, mae_min, log_loss from marts.forecast_scores
        where flight_date = '{TODAY}' and lead_h = 1 and model = ?
    """
    assert workspace.one(scores, "default") == (0, None, None)
    issued = frame(workspace, f"{LIVE} and lead_min between 60 and 179 and flight_date = '{TODAY}'")
    outcome = issued.join(
        flights.drop_nulls("arrival_delay_min").select("flight_id", actual="arrival_delay_min"), "flight_id"
    )
    chance = np.where(
        outcome["actual"] >= 15, outcome["arrival_late_probability"], 1 - outcome["arrival_late_probability"]
    )
    expected = (len(outcome), (outcome["actual"] - outcome["arrival_delay_min"]).abs().mean(), -np.log(chance).mean())
    workspace.run(
        "load",
        written(workspace, "feed.csv", bts_rows(flights.filter(pl.col("flight_date") >= TODAY), NOW + timedelta(6))),
    )
    assert workspace.one(scores, "default") == pytest.approx(expected, rel=1e-4)
    assert workspace.one(scores, "rule")[1] == pytest.approx(
        (outcome["actual"] - outcome["rule_arrival_delay_min"]).abs().mean()
    )
    workspace.run("forecast", "--no-retrain")
    workspace.run("prune", "--keep", 1)
    assert workspace.one("select count(*) from ops.kept_forecasts where flight_date = ?", TODAY) == 0
    assert workspace.one("select count(*) from results.flight_forecasts where flight_date = ?", TODAY) == 0
    assert workspace.one(scores, "default") == pytest.approx(expected, rel=1e-4)


def test_a_refresh_keeps_the_model_and_a_replay_displaces_nothing(live, flights, tmp_path, without_prefect):
    workspace = live.copy(tmp_path / "workspace")
    workspace.write("knockon.toml", "[refresh]", 'jobs = ["forecast"]', "settle_s = 0")
    shutil.move(written(workspace, "later.csv", feed(flights, NOW + timedelta(hours=2))), workspace.root / "inbox")
    workspace.run("refresh")
    assert (
        "Replay as of 2023-03-14 15:00 UTC"
        in workspace.run("forecast", "--no-retrain", "--as-of", "2023-03-14T11:00-04:00").out
    )
    assert workspace.one(f"select distinct issued_at_utc {LIVE}") == NOW + timedelta(hours=2, minutes=1)
    assert workspace.one("select count(*) from results.runs where job = 'forecast training'") == 1


def test_copula_predict_follows_the_day_and_leaves_finished_flights_out(live, flights, tmp_path):
    workspace = live.copy(tmp_path / "workspace")
    workspace.write("knockon.toml", "[copula]", 'families = ["joe"]')
    workspace.run("copula", "--from", "2023-03-05")
    plan = written(workspace, "plan.csv", bts_rows(flights.filter(flight_date=TODAY)).select(pl.nth(range(9))))
    finished = workspace.one(
        "select count(*) from marts.flights where flight_date = ? and status in ('arrived', 'cancelled')", TODAY
    )
    assert f"overdue: {finished} flights" in workspace.run("copula", "predict", plan).out
    scored = frame(workspace, "from latest.flight_delay_predictions where split = 'forecast'")
    both = scored.join(frame(workspace, LIVE), "flight_id")
    assert len(both) == len(scored) == 800 - finished
    np.testing.assert_allclose(both["arrival_late_probability"], both["arrival_late_probability_right"], atol=1e-4)
    independent = both["arrival_late_probability"] * both["departure_late_probability"]
    assert both["both_late_probability"].mean() > independent.mean() + 0.03


def test_too_few_days_are_refused_plainly(small):
    assert "learns from at least 2 finished days" in small.run("forecast", expect=1).err


def test_a_delivery_of_a_day_in_progress_runs_only_the_forecasts_and_no_download(live, flights, tmp_path, closed_port):
    workspace = live.copy(tmp_path / "workspace")
    listed = ['fetch = ["weather-now"]', 'jobs = ["network", "forecast"]', "settle_s = 0.2"]
    workspace.write(
        "knockon.toml", "[downloads]", f'weather_now_url = "http://127.0.0.1:{closed_port}"', "[refresh]", *listed
    )
    for rows, jobs in (
        (feed(flights, NOW + timedelta(hours=1)), ["forecast"]),
        (feed(flights, NOW + timedelta(4)), ["network"]),
    ):
        before = workspace.one("select max(started_at_utc) from results.runs")
        written(workspace, "inbox/feed.csv", rows)
        run_alone(Delivery(), Workspace(workspace.root))
        assert workspace.one("select list(job) from results.runs where started_at_utc > ?", before) == jobs


def test_a_history_of_departures_alone_gives_no_figure_for_arrivals(workspace, flights):
    rows = bts_rows(flights.filter(pl.col("flight_date").is_between(TODAY - timedelta(4), TODAY)), NOW)
    workspace.write("knockon.toml", "[forecast]", "max_cases = 3000")
    workspace.run("load", written(workspace, "feed.csv", rows.drop("ARR_DELAY", "TAXI_IN")))
    assert "Arrivals are not forecast" in workspace.run("forecast").out
    assert workspace.one(
        "select count(departure_delay_min) > 500, count(arrival_delay_min) from latest.flight_forecasts"
    ) == (True, 0)
    assert workspace.one(
        "select count(predicted_min) > 50, count(arrival_predicted_min) from latest.airport_outlook"
    ) == (True, 0)


def test_where_the_rule_wins_on_the_held_out_days_its_times_are_served(live, tmp_path, monkeypatch):
    monkeypatch.setattr("knockon.ml.forecast.training._loses_to_the_rule", lambda tested: True)
    workspace = live.copy(tmp_path)
    assert "The rule did better" in workspace.run("forecast", "--seed", 1).out
    gaps, narrowest = workspace.one(
        "select count(distinct round(arrival_delay_min - rule_arrival_delay_min)), min(arrival_upper_min - arrival_lower_min)"
        f" {LIVE} and not has_left and lead_min > 60"
    )
    assert gaps == 1 and narrowest > 5
