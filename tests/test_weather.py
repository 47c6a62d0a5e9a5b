from itertools import groupby, permutations

import numpy as np
import pyproj
import pytest
from conftest import HEADER, flight

AIRPORTS = ["JFK", "SEA", "ANC", "HNL", "GUM", "MIA", "PPG", "LGA", "BRW"]
SCORES = {
    "00000KT 10SM CLR 20/10": 0,
    "27016KT 1/4SM BR OVC010 10/09": 1 + 4,
    "27031G40KT 10SM +RA OVC002 10/09": 2 + 4 + 1 + 2,
    "27021KT 10SM -SN BKN020 M02/M08": 2 + 2 + 3,
    "00000KT 10SM -FZRA OVC020 M01/M02": 3 + 4,
    "00000KT 10SM BR SCT020 M20/M25": 4,
    "00000KT 10SM SCT020 02/01": 1,
    "00000KT 10SM VCTS BKN020CB 25/20": 10,
    "00000KT 10SM -TSRA FEW020CB 25/20": 1 + 24,
    "00000KT 10SM +TSRA OVC020CB 25/20": 2 + 30,
}


@pytest.fixture(scope="module")
def routes(_blank, tmp_path_factory):
    workspace = _blank.copy(tmp_path_factory.mktemp("routes"))
    flights = [flight(origin=origin, dest=dest) for origin, dest in permutations(AIRPORTS, 2)]
    workspace.run("load", workspace.write("flights.csv", HEADER, *flights))
    assert workspace.one("select count(*) from marts.route_weather") == 0
    reports = [f"20240115{hour}51 METAR KJFK 15{hour}51Z {report} A3000=" for hour, report in enumerate(SCORES, 10)]
    workspace.run("load", workspace.write("metar.txt", *reports))
    return workspace


def test_atmap_scores_match_the_published_table(routes):
    assert [score for (score,) in routes.rows("select atmap_score from marts.weather_hourly order by hour_utc")] == [
        *SCORES.values()
    ]


@pytest.mark.slow
def test_cells_match_a_densely_sampled_geodesic(routes):
    places = {
        airport: place for airport, *place in routes.rows("select airport, longitude, latitude from marts.airports")
    }
    for origin, dest in permutations(AIRPORTS, 2):
        points = np.array(
            pyproj.Geod(ellps="sphere").npts(*places[origin], *places[dest], 60_000, initial_idx=0, terminus_idx=0)
        )
        sampled = [cell for cell, _ in groupby((points[:, 1] + 90) // 5 * 100 + (points[:, 0] + 180) // 5)]
        found = routes.rows(
            "select cell_id from marts.route_cells where origin = ? and dest = ? order by position", origin, dest
        )
        assert [cell for (cell,) in found] == (sampled * 2 if len(sampled) == 1 else sampled), (origin, dest)


def test_weather_that_comes_later_reaches_its_flights(routes):
    wind, cells, unknown, rain = routes.one(
        "select origin_wind_mph, route_cells, route_unknown_share, route_precipitation_mm"
        " from marts.flight_weather join marts.flights using (flight_id) where origin = 'JFK' and dest = 'SEA'"
    )
    assert (round(wind), cells, unknown, rain) == (36, 10, 1, None)  # 31 knots, two hours before 14:00 UTC.


def test_an_airport_without_a_station_takes_its_cells_weather_of_the_hour_before(routes):
    winds = routes.rows(
        "select origin, round(origin_last_wind_mph) from marts.flight_weather join marts.flights using (flight_id)"
        " where origin in ('JFK', 'LGA') and dest = 'SEA' order by origin"
    )
    assert winds == [("JFK", 24), ("LGA", 24)]  # JFK's 21 knots at 13:51 UTC.


def test_the_stored_summary_equals_the_view_grouped(simulated):
    compared, known, differing = simulated.one(
        """
        with grouped as (
            select flight_id, max(wind_mph) filter (position = 0) as origin,
                min(visibility_mi) filter (is_endpoint and position > 0) as dest,
                sum(precipitation_mm) filter (not is_endpoint) as route
            from marts.route_weather group by 1
        )
        select count(*), count(origin + dest), count(*) filter (
            abs(coalesce(origin, -1) - coalesce(origin_wind_mph, -1)) + abs(coalesce(dest, -1) - coalesce(dest_visibility_mi, -1))
            + abs(coalesce(route, 0) - coalesce(route_precipitation_mm, 0)) > 1e-3
        )
        from grouped join marts.flight_weather using (flight_id)
        """
    )
    assert (compared, differing) == (simulated.one("select count(*) from marts.flights"), 0)
    assert known > 0.99 * compared


def test_an_airport_with_two_stations_has_each_hour_from_the_one_with_more_reports(workspace):
    reports = ["ANC,10:53,1", "PANC,10:20,2", "PANC,10:53,2", "ANC,11:53,3", "JFK,10:51,4"]
    rows = [report.replace(",", ",2024-01-15 ", 1) + ",50,10" for report in reports]
    workspace.run("load", workspace.write("asos.csv", "station,valid,vsby,tmpf,sknt", *rows))
    assert workspace.one("select count(distinct station) from marts.weather_hourly where airport = 'ANC'") == 2
    hours = workspace.rows("select airport, hour(hour_utc), visibility_mi from marts.airport_weather order by all")
    assert hours == [("ANC", 10, 2), ("ANC", 11, 3), ("JFK", 10, 4)]
