"""What must hold of each mart. Dirt in the files is repaired or set aside earlier, so a breach here is a fault."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Rule:
    name: str
    value: str  # SQL for the value that Great Expectations checks in each row.
    expectation: str
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Suite:
    table: str
    identity: str  # The columns that name a row in a failure's message.
    rules: list[Rule]
    day: str | None = None  # Large tables are checked in batches of whole days.
    # A view only regroups tables that are checked whole, so a part of it, such as one $airport, shows if it does so right.
    where: str = "true"
    rows: str | None = None  # A query to check in place of the table's own rows, such as its totals beside another's.

    @property
    def model(self) -> str:
        return self.table.split(".")[1]


def unique(*columns: str) -> Rule:
    value = columns[0] if len(columns) == 1 else f"hash({', '.join(columns)})"
    return Rule(f"{', '.join(columns)} is unique", value, "ExpectColumnValuesToBeUnique")


def known(*columns: str) -> Rule:
    return holds(f"{', '.join(columns)} is known", " and ".join(f"{column} is not null" for column in columns))


def between(value: str, low: float | None, high: float | None) -> Rule:
    bounds = f"between {low} and {high}" if high is not None else f"at least {low}"
    arguments = {"min_value": low, "max_value": high}
    return Rule(f"{value} is {bounds}", f"({value})::double", "ExpectColumnValuesToBeBetween", arguments)


def holds(name: str, condition: str) -> Rule:
    return Rule(name, f"coalesce({condition}, true)", "ExpectColumnValuesToBeInSet", {"value_set": [True]})


_WEATHER_RANGES = [between("wind_mph", 0, 231), between("precipitation_mm", 0, 400), between("visibility_mi", 0, 200)]
_ATTRIBUTION_BY_DAY = """
    select flight_date, airport, sum(inherited_min) as attributed_min, sum(inherited_delay_min) as passed_on_min
    from (from marts.delay_attribution union all by name from marts.late_turns) group by all
"""
_ROOTS_BY_DAY = """
    select flight_date, sum(inherited_min) as attributed_min, sum(downstream_delay_min) as passed_on_min
    from (
        select root_flight_date as flight_date, inherited_min from marts.delay_attribution
        union all by name select flight_date, downstream_delay_min from marts.delay_roots
    )
    group by all
"""

SUITES = [
    Suite(
        "marts.flights",
        "flight_id, flight_date, carrier, flight_number, origin, dest, file_id, line",
        [
            unique("flight_id"),
            known("flight_id", "flight_date", "origin", "dest"),
            between("departure_delay_min", -300, None),
            holds(
                "the scheduled departure is within a day of flight_date",
                "abs(epoch_us(scheduled_departure_utc) - epoch_us(flight_date) - 43200e6) <= 86400e6 + 7200e6",
            ),
            holds(
                "events come in order",
                "scheduled_departure_utc < scheduled_arrival_utc and gate_out_utc <= wheels_off_utc"
                " and gate_out_utc < gate_in_utc",
            ),
            holds(
                "a cancelled or diverted flight has no arrival",
                "not (is_cancelled or is_diverted) or gate_in_utc is null",
            ),
            holds(
                "the status agrees with the times",
                "case status when 'scheduled' then gate_out_utc is null and gate_in_utc is null"
                " when 'departed' then gate_in_utc is null when 'cancelled' then is_cancelled is true"
                " when 'diverted' then is_diverted is true else status is not distinct from 'arrived' end",
            ),
        ],
        day="flight_date",
    ),
    Suite(
        "marts.airports",
        "airport",
        [
            unique("airport"),
            known("airport", "timezone"),
            between("latitude", -90, 90),
            between("longitude", -180, 180),
        ],
    ),
    Suite(
        "marts.delay_series",
        "airport, slot_start_utc",
        [
            unique("airport", "slot_start_utc"),
            known("airport", "slot_start_utc"),
            holds(
                "cancelled departures are among the scheduled",
                "cancelled_departures between 0 and scheduled_departures",
            ),
            holds(
                "the mean delay is within the cap",
                "mean_delay_min between 0 and (select cap_min from raw.series_settings)",
            ),
        ],
        day="slot_start_utc",
    ),
    Suite(
        "marts.route_performance",
        "carrier, origin, dest, flight_date",
        [
            unique("carrier", "origin", "dest", "flight_date"),
            holds(
                "each flight has one outcome",
                "on_time_flights + late_flights + cancelled_flights + diverted_flights + unknown_flights = flights",
            ),
        ],
        where="origin = $airport",
    ),
    Suite(
        "marts.rotation_flows",
        "cause, effect, flight_date",
        [
            unique("cause", "effect", "flight_date"),
            holds("cause and effect differ", "cause <> effect"),
            between("inherited_delay_min", 0, None),
        ],
        day="flight_date",
    ),
    Suite(
        "marts.turn_times",
        "carrier, airport, month",
        [unique("carrier", "airport", "month"), known("needed_ground_min"), between("needed_ground_min", 0, None)],
    ),
    Suite(
        "marts.late_turns",
        "flight_id, flight_date, airport",
        [
            unique("flight_id"),
            holds(
                "no more is inherited than the aircraft brought", "inherited_delay_min between 1 and aircraft_delay_min"
            ),
        ],
        day="flight_date",
    ),
    Suite(
        "marts.delay_attribution",
        "flight_date, airport, attributed_min, passed_on_min",
        [holds("each inherited minute has one root", "attributed_min is not distinct from passed_on_min")],
        day="flight_date",
        rows=_ATTRIBUTION_BY_DAY,
    ),
    Suite(
        "marts.delay_roots",
        "flight_date, attributed_min, passed_on_min",
        [holds("roots have the minutes attributed to them", "attributed_min is not distinct from passed_on_min")],
        day="flight_date",
        rows=_ROOTS_BY_DAY,
    ),
    Suite(
        "marts.on_time_performance",
        "carrier, airport, flight_date",
        [
            holds(
                "each count is among the next",
                "d0_departures <= measured_departures and measured_departures <= operated_departures"
                " and operated_departures + cancelled_departures <= scheduled_departures"
                " and a14_arrivals + diverted_arrivals <= measured_arrivals and measured_arrivals <= scheduled_arrivals",
            ),
            holds(
                "own and inherited delay add up",
                "own_delay_min >= 0 and own_delay_min + inherited_delay_min = departure_delay_min",
            ),
        ],
        day="flight_date",
    ),
    Suite(
        "marts.weather_hourly",
        "station, hour_utc",
        [
            unique("station", "hour_utc"),
            known("station", "hour_utc", "cell_id"),
            *_WEATHER_RANGES,
            between("atmap_score", 0, 50),
        ],
        day="hour_utc",
    ),
    Suite(
        "marts.weather_grid",
        "cell_id, hour_utc",
        [unique("cell_id", "hour_utc"), *_WEATHER_RANGES, between("thunderstorm_pct", 0, 100)],
        day="hour_utc",
    ),
    Suite(
        "marts.route_cells",
        "origin, dest, position",
        [unique("origin", "dest", "position"), known("cell_id"), between("fraction", 0, 1)],
    ),
    Suite(
        "marts.route_weather",
        "flight_id, position, hour_utc",
        [unique("flight_id", "position", "hour_utc"), known("cell_id", "hour_utc"), *_WEATHER_RANGES],
        where="flight_id in (select flight_id from marts.flights order by flight_id limit 2000)",
    ),
    Suite(
        "marts.flight_weather",
        "flight_id",
        [unique("flight_id"), between("route_unknown_share", 0, 1), between("origin_thunderstorm_pct", 0, 100)],
        day="flight_date",
    ),
    Suite(
        "marts.taf_periods",
        "airport, issued_at_utc, valid_from_utc",
        [known("airport"), holds("a period ends after it starts", "valid_to_utc > valid_from_utc")],
        day="issued_at_utc",
    ),
    Suite(
        "marts.aspm_hourly",
        "airport, hour_utc",
        [
            unique("airport", "hour_utc"),
            between("on_time_gate_departure_pct", 0, 100),
            holds("an hour without departures has no mean", "measured_departures > 0 or taxi_out_min is null"),
        ],
        day="hour_utc",
    ),
    Suite(
        "marts.airport_traffic",
        "airport, hour_utc",
        [unique("airport", "hour_utc"), known("hour_utc", "source"), between("scheduled_departures", 0, None)],
        where="airport = $airport",
    ),
    Suite(
        "marts.surface_movements",
        "airport, direction, flight, block_utc",
        [unique("movement_id"), known("airport", "direction", "local_date"), between("taxi_min", 0, 720)],
        day="local_date",
    ),
    Suite(
        "marts.airport_slots",
        "airport, slot_start_utc",
        [
            unique("airport", "slot_start_utc"),
            between("overdue_departures", 0, None),
            holds("the forecast was issued before the slot", "taf_issued_at_utc <= slot_start_utc"),
        ],
        where="airport = $airport",
    ),
    Suite(
        "marts.taxi_features",
        "airport, stand_group, runway, slot_start_utc",
        [
            unique("stand_group", "runway", "slot_start_utc"),
            holds("aircraft are neither made nor lost", "taxiing_at_end between 0 and cumulative_flow"),
            between("departure_proportion", 0, 1),
            between("taxi_out_min", 0, None),
        ],
        where="airport = $airport and slice_min = 90",
    ),
    Suite(
        "ops.files",
        "path",
        [
            holds(
                "every row read is loaded, a duplicate or rejected",
                "rows_read = rows_loaded + rows_duplicate + rows_rejected",
            )
        ],
    ),
]
