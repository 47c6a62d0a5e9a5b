from datetime import datetime, timedelta

import numpy as np
import pytest
from rotations import HEADER, leg

from knockon.flows.inputs import copula_features
from knockon.flows.performing import open_session
from knockon.flows.period import ALL_DAYS
from knockon.warehouse.store.workspace import Workspace, connect

pytestmark = pytest.mark.slow

PLANNED = "FL_DATE,CARRIER,FL_NUM,ORIGIN,DEST,CRS_DEP_TIME,CRS_ARR_TIME"


@pytest.fixture(scope="module")
def fitted(_simulated, tmp_path_factory):
    workspace = _simulated.copy(tmp_path_factory.mktemp("copula") / "workspace")
    workspace.write("knockon.toml", "[copula]", 'families = ["joe"]', "[forecast]", "max_cases = 5000", "max_days = 20")
    workspace.run("copula", "--from", "2023-06-01")
    return workspace


def test_one_fit_is_selected_for_each_purpose_and_scored_on_later_days(fitted):
    assert fitted.rows("select purpose, family from latest.copula_fits where is_selected order by 1") == [
        ("explain", "joe"),
        ("predict", "joe"),
    ]
    assert (
        str(fitted.one("select min(flight_date) from latest.flight_delay_predictions where split = 'test'"))
        == "2023-06-26"
    )
    losses = dict(
        fitted.rows("select model, value from latest.metrics where name = 'log_loss' and slice = 'arrival late'")
    )
    assert losses["predict"] < 0.8 * losses["training rate"]
    assert (
        fitted.one(
            "select max(abs(list_sum([*columns('arrival_(under|\\d).*')]) - 1)) from latest.flight_delay_predictions"
        )
        < 1e-5
    )


def test_planned_flights_are_scored_without_loading_or_refitting(fitted):
    flights = fitted.one("select count(*) from marts.flights")
    file = fitted.write(
        "plan.csv",
        PLANNED,
        "2023-09-01,X1,1,ATL,ORD,0900,1000",
        "2023-09-01,ZZ,2,BGR,ORD,0900,1100",
        "2023-09-01,X1,3,QQQ,ORD,0900,1100",
    )
    summary = fitted.run("copula", "predict", file).out
    assert all(part in summary for part in ("1 have a carrier", "1 have an airport", "1 rows could not be scored"))
    chances = fitted.rows(
        "select both_late_probability, arrival_late_probability from latest.flight_delay_predictions where split = 'forecast'"
    )
    assert len(chances) == 2 and all(0 < both < arrival < 1 for both, arrival in chances)
    assert fitted.one(
        "select count(distinct split), (select count(*) from marts.flights) from latest.flight_delay_predictions"
    ) == (2, flights)


def test_worse_weather_makes_flights_later(fitted):
    fitted.run("copula", "scenarios", "--airport", "atl", "--set", "origin_precipitation_mm=5")
    late = dict(fitted.rows("select scenario, departure_late_probability from latest.copula_scenarios"))
    assert late["1 fair"] + 0.1 < late["2 heavy rain"] and late["as observed"] + 0.05 < late["as set"]
    assert "reads only" in fitted.run("copula", "scenarios", "--set", "snow=1", expect=1).err


def test_hindsight_is_refused_as_a_predictor_and_a_failure_keeps_the_last_fit(fitted, tmp_path):
    workspace = fitted.copy(tmp_path / "workspace")
    workspace.write("knockon.toml", "[copula.predict]", 'arrival = ["dest_wind_mph"]')
    assert "not known when a flight is due to leave" in workspace.run("copula", expect=1).err
    assert workspace.one("select count(*) from latest.copula_fits where is_selected") == 2


def test_a_model_whose_days_have_changed_is_fitted_again_before_it_is_used(fitted, tmp_path):
    workspace, fits = fitted.copy(tmp_path / "workspace"), "select count(*) from results.runs where job = 'copula'"
    for day, expected in (("2023-07-01", 1), ("2023-06-05", 2)):
        workspace.run(
            "load", workspace.write(f"{day}.csv", f"{PLANNED},DEP_DELAY", f"{day},X1,9999,ATL,ORD,0900,1000,4")
        )
        workspace.run("copula", "scenarios")
        assert workspace.one(fits) == expected


def test_features_read_in_parts_equal_the_whole_view_and_stop_at_the_limit(simulated, monkeypatch):
    monkeypatch.setattr(copula_features, "_FLIGHTS_A_PART", 20_000)
    simulated.write("knockon.toml", "[copula]", "max_flights = 50000")
    columns = [
        "inbound_shortfall_min",
        "origin_day_delay_min",
        "origin_gate_departure_delay_min",
        "route_recent_taxi_min",
    ]
    with open_session(Workspace(simulated.root)) as session:
        features = copula_features.Features.of(session, ALL_DAYS)
        read = features.all(columns).sort("flight_id").select(columns)
    assert len(features.parts) == 3 and features.cut_at == features.parts[0].first and 48_000 < len(read) <= 50_000
    whole = f"select {', '.join(columns)} from marts.copula_features where flight_date >= ? and arrival_lateness_min is not null"
    assert read.rows() == [
        pytest.approx(row) for row in simulated.rows(f"{whole} order by flight_id", features.parts[0].first)
    ]


@pytest.mark.parametrize("lacking", [0, 9])
def test_a_sample_is_whole_however_many_flights_lack_a_delay(simulated, lacking):
    with connect(simulated.published) as connection:
        connection.execute("update marts.flights set arrival_lateness_min = null where rowid % 10 < ?", [lacking])
    with open_session(Workspace(simulated.root)) as session:
        sample = copula_features.Features.of(session, ALL_DAYS).sample([], 500, [], {})
    plain = "select flight_id from marts.flight_weather join marts.flights using (flight_id)"
    plain += " where departure_lateness_min + arrival_lateness_min is not null order by hash(flight_id) limit 500"
    assert len(sample) == 500 and sample.select("flight_id").rows() == simulated.rows(plain)


def test_a_routes_record_is_that_of_its_earlier_days(simulated):
    ours, plain = simulated.one(
        """
        select route_recent_taxi_min, (
            select avg(taxi_out_min) from marts.flights as earlier
            where (earlier.carrier, earlier.origin, earlier.dest) = (this.carrier, this.origin, this.dest)
                and earlier.flight_date between '2023-03-05' and '2023-03-18'
        )
        from marts.copula_features as this where flight_date = '2023-03-20' order by flight_id limit 1
        """
    )
    assert ours == pytest.approx(plain)


def stormy_days(workspace, days, flights_an_hour):
    """A storm lasts three hours, and delays the flights that leave in it. Returns what it adds to the share of late arrivals."""
    random, airports = np.random.default_rng(5), ["ATL", "CLT", "DTW", "BOS", "MIA", "JFK"]
    storms = (random.random((len(airports), days * 8)) < 0.08).repeat(3, axis=1)
    weather, flights, late = ["station,valid,sknt,p01i,vsby,wxcodes"], [HEADER], []
    for (place, hour), is_storm in np.ndenumerate(storms):
        report = "10,0.3,2,TSRA" if is_storm else f"{random.integers(4, 14)},0,10,"
        weather.append(f"{airports[place]},{datetime(2024, 1, 1, 5, 53) + timedelta(hours=hour)},{report}")
        for number in range(flights_an_hour * (6 <= hour % 24 < 22)):
            fair, block = random.logistic(-8, 9), random.normal(0, 6)
            left = round(fair + 25 * is_storm)
            late.append([round(fair + extra) + round(block) >= 15 for extra in (0, 25)])
            ends = airports[place], airports[(place + 1 + number % 5) % 6]
            flights.append(
                leg(
                    hour % 24 * 10 + number,
                    *ends,
                    hour % 24 * 60 + 5 * number,
                    left,
                    left + round(block),
                    hour // 24,
                    "",
                )
            )
    workspace.write("knockon.toml", "[copula]", 'families = ["gumbel"]')
    workspace.run("load", workspace.write("flights.csv", *flights), workspace.write("weather.csv", *weather))
    return float(np.diff(np.mean(late, axis=0))[0]), storms.mean()


def test_a_planted_storm_is_recovered_with_its_whole_effect(workspace):
    planted, stormy_share = stormy_days(workspace, days=40, flights_an_hour=8)
    workspace.run("copula")
    workspace.run("copula", "scenarios")
    effect = "select arrival_late_change, matched_arrival_late_change from latest.copula_effects where term = ?"
    assert workspace.one(effect, "origin_thunderstorm_pct") == pytest.approx((planted, planted), rel=0.15)
    assert workspace.one(effect, "dest_thunderstorm_pct") == pytest.approx((0, 0), abs=0.04)
    scenario = "select arrival_late_change from latest.copula_scenarios where scenario = 'thunderstorm at origin'"
    assert workspace.one(scenario) == pytest.approx(planted * (1 - stormy_share), rel=0.15)
    workspace.run("copula", "scenarios", "--set", "origin_wind_mph=-3", expect=2)


def test_three_thousand_flights_give_a_sound_fit(workspace):
    stormy_days(workspace, days=16, flights_an_hour=2)
    workspace.run("copula")
    losses = dict(
        workspace.rows("select model, value from latest.metrics where name = 'log_loss' and slice = 'arrival late'")
    )
    assert losses["predict"] < losses["training rate"]
    assert workspace.one("select max(abs(estimate)) from latest.copula_coefficients") < 100
