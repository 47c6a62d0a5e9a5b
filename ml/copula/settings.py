"""The [copula] section of knockon.toml.

A term is a column of marts.copula_features, `ln(column)` for ln(1 + column), `column>k` for its excess over k, or a
product of those, as in `ln(a)*b>0`.
"""

from typing import Literal

from pydantic import Field

from knockon.ml.settings import JobSettings

FamilyName = Literal["gaussian", "fgm", "frank", "clayton", "joe", "gumbel"]
WEATHER = ("wind_mph", "precipitation_mm", "thunderstorm_pct", "visibility_mi")


class Terms(JobSettings):
    """Every equation also has a constant. A list that is not set keeps its default."""

    departure: list[str] = Field(default_factory=list)
    arrival: list[str] = Field(default_factory=list)
    departure_scale: list[str] = Field(default_factory=list)
    arrival_scale: list[str] = Field(default_factory=list)
    thresholds: list[str] = Field(default_factory=list)
    dependence: list[str] = Field(default_factory=list)
    # `x` ties x, or origin_x, in the departure margin to x, or dest_x, in the arrival margin.
    shared: list[str] = Field(default_factory=list)
    departure_random: list[str] = Field(default_factory=list)
    arrival_random: list[str] = Field(default_factory=list)
    both_random: list[str] = Field(default_factory=list)

    def over(self, defaults: Terms) -> Terms:
        return defaults.model_copy(update=self.model_dump(exclude_unset=True))

    def used(self) -> list[str]:
        return list(dict.fromkeys(term for terms in self.model_dump(exclude={"shared"}).values() for term in terms))


class CopulaSettings(JobSettings):
    explain: Terms = Terms()
    predict: Terms = Terms()
    families: list[FamilyName] = Field(default=["gaussian", "fgm", "frank", "clayton", "joe", "gumbel"])
    draws: int = Field(default=32, ge=8, le=1000)
    max_flights: int = Field(default=8_000_000, ge=2000)  # A year of US flights. The fit holds them in memory.
    scenarios: dict[str, dict[str, float]] = Field(default_factory=dict)


_TRIP = ["ln(distance_mi)", "carrier", "weekday", "season"]
_ORIGIN_WEATHER = [f"origin_{measure}" for measure in WEATHER]
_ROUTE_WEATHER = ["route_precipitation_mm", "route_thunderstorm_pct", "route_wind_mph", "route_unknown_share"]


def _weather_at(end: str) -> list[str]:
    """The first millimetres of rain count most. The cell tells of storms nearby and in the last hours."""
    return [
        *(f"{end}_wind_mph", f"ln({end}_precipitation_mm)", f"{end}_thunderstorm_pct", f"ln({end}_visibility_mi)"),
        *(f"ln({end}_cell_precipitation_mm)", f"ln({end}_cell_thunderstorm_pct)"),
    ]


_PADDING = ["block_slack_min", "route_recent_block_delay_min"]  # Beyond the paper: how generous the schedule is.

EXPLAIN = Terms(
    departure=[
        "origin_scheduled_departures",
        "origin_gate_departure_delay_min",
        *_TRIP,
        *_weather_at("origin"),
        "origin_region",
        "departure_period",
    ],
    arrival=[
        *("dest_scheduled_arrivals", "dest_gate_arrival_delay_min", "origin_gate_departure_delay_min", *_TRIP),
        *(*_weather_at("origin"), *_weather_at("dest"), "dest_region", "arrival_period"),
        *(*(f"ln({column})" for column in _ROUTE_WEATHER[:2]), *_ROUTE_WEATHER[2:]),
        *_PADDING,
    ],
    departure_scale=[
        "departure_period",
        "origin_region",
        "ln(origin_gate_departure_delay_min)",
        "origin_thunderstorm_pct",
    ],
    arrival_scale=[
        *("arrival_period", "ln(distance_mi)", "ln(dest_gate_arrival_delay_min)", *_PADDING),
        *("origin_thunderstorm_pct", "dest_thunderstorm_pct"),
    ],
    dependence=[
        "season",
        "ln(distance_mi)",
        "ln(origin_scheduled_departures)",
        "ln(dest_scheduled_arrivals)",
        "carrier",
        "ln(origin_gate_departure_delay_min)",
        "ln(dest_gate_arrival_delay_min)",
        *_PADDING,
    ],
)

AS_PUBLISHED = Terms(
    departure=[
        "origin_scheduled_departures",
        "origin_gate_departure_delay_min",
        *_TRIP,
        *_ORIGIN_WEATHER[:3],
        "origin_region",
        "departure_period",
    ],
    arrival=[
        *("dest_gate_arrival_delay_min", *_TRIP[1:], *(f"dest_{measure}" for measure in WEATHER)),
        *(*_ROUTE_WEATHER[:2], "dest_region", "arrival_period"),
    ],
    departure_scale=["departure_period", "origin_region"],
    arrival_scale=["arrival_period"],
    dependence=["season"],
    shared=list(WEATHER[:3]),
)

_AT_ORIGIN = [
    "origin_recent_delay_min",
    "origin_overdue_departures",
    "origin_recent_departures",
    "origin_day_delay_min",
]
_AT_DEST = ["dest_recent_delay_min", "dest_overdue_arrivals", "dest_recent_arrivals", "dest_day_delay_min"]
_ON_ROUTE = ["route_recent_block_delay_min", "route_recent_departure_delay_min", "route_recent_taxi_min"]
_KNOWN_AT_DEPARTURE = [
    *_ON_ROUTE,
    *(f"inbound_ground_min>{knot}" for knot in (20, 30, 45, 70)),
    "inbound_shortfall_min",
    *(f"inbound_shortfall_min>{knot}" for knot in (-30, -20, -10, 0, 10, 30)),
    "inbound_delay_min",
    *(f"inbound_delay_min>{knot}" for knot in (0, 15, 40)),
    "ln(inbound_ground_min)",
    "inbound_state",
    *(f"ln({column})" for column in (*_AT_ORIGIN, *_AT_DEST, "network_recent_delay_min")),
    "network_recent_delay_min",
    "origin_overdue_departures",
    "dest_overdue_arrivals",
    "origin_recent_taxi_min",
    *(f"origin_recent_taxi_min>{knot}" for knot in (10, 15, 20)),
    *(f"origin_last_{measure}" for measure in WEATHER),
    *_TRIP[:3],
    "block_slack_min",
    "departure_period",
]
_SPREAD = [
    *_ON_ROUTE,
    "ln(inbound_ground_min)",
    "inbound_shortfall_min",
    *(f"inbound_shortfall_min>{knot}" for knot in (-10, 0, 30)),
    *(f"inbound_delay_min>{knot}" for knot in (0, 15)),
    "inbound_state",
    *(f"ln({column})" for column in (*_AT_ORIGIN[:2], *_AT_DEST[:2])),
    "origin_recent_taxi_min",
    "block_slack_min",
    *_TRIP[:2],
]

PREDICT = Terms(
    departure=[*_KNOWN_AT_DEPARTURE, "origin_region"],
    arrival=[*_KNOWN_AT_DEPARTURE, "dest_region"],
    departure_scale=_SPREAD,
    arrival_scale=_SPREAD,
    thresholds=["inbound_delay_min>0", "ln(origin_recent_delay_min)", "origin_recent_taxi_min"],
    dependence=["ln(distance_mi)", "inbound_state"],
)

# What the schedule alone tells, and what else is known by the time a flight is due to leave.
SCHEDULE_COLUMNS = frozenset(
    [
        "distance_mi",
        "block_slack_min",
        "carrier",
        "origin",
        "dest",
        "origin_region",
        "dest_region",
        "departure_hour",
        "departure_period",
        "arrival_period",
        "weekday",
        "season",
        "origin_scheduled_departures",
        "dest_scheduled_arrivals",
    ]
)
LIVE_PREFIXES = (
    "inbound_",
    "origin_recent_",
    "dest_recent_",
    "origin_day_",
    "dest_day_",
    "origin_overdue",
    "dest_overdue",
    "network_",
    "route_recent_",
    "origin_last_",
)
