"""What `forecast` reads: flights by aircraft, and their airports' weather."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

from knockon.flows.forecasting import SAME_MOMENT
from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.ml.forecast.conditions import HISTORY_DAYS
from knockon.ml.forecast.inputs import FARTHEST_MIN, Records
from knockon.ml.forecast.legs import Legs
from knockon.ml.forecast.outlook import HORIZON_MIN
from knockon.warehouse.errors import KnockonError

# A flight counts by when it lands, which can be two days after its local date.
LOOK_BACK = timedelta(HISTORY_DAYS + 2)
_EPOCH, _MINUTE = datetime(1970, 1, 1), timedelta(minutes=1)
_EVENT_AT = """
    select 1 from marts.flights
    where flight_date >= $minute::date - 5 and $minute in (gate_out_utc, wheels_off_utc, gate_in_utc) limit 1
"""
_NEXT_FLIGHT = """
    select min(scheduled_departure_utc) from marts.flights where status = 'scheduled' and scheduled_departure_utc >= ?
"""
_NEAR = "between $first::date - 5 and $last::date + 3"
_SKY = """
    1 as is_known, wind_mph, atmap_score, 10 - if(visibility_mi > 10, 10, visibility_mi) as murk,
    (5000 - least(ceiling_ft, 5000)) / 250 as low_cloud
"""
# An hour's weather is known once the hour is over.
_OBSERVED = f"""
    select airport, epoch_ms(hour_utc) // 60000 + 60 as known_minute, {_SKY}, precipitation_mm, has_thunderstorm
    from marts.airport_weather where hour_utc {_NEAR}
"""
_TAFS = f"""
    select airport, epoch_ms(issued_at_utc) // 60000 + 1 as known_minute, epoch_ms(slot_start_utc) // 60000 as slot_minute,
        {_SKY}, worst_atmap_score
    from marts.taf_slots where issued_at_utc {_NEAR}
"""


def minute_of(instant: datetime) -> int:
    """Rounded up: an event is stamped with its whole minute, and is known once that has begun."""
    return -((_EPOCH - instant) // _MINUTE)


@dataclass(frozen=True)
class Present:
    """How far the loaded flights have got, and how much of that a forecast may see. Both are UTC."""

    end: datetime
    issue: datetime

    @classmethod
    def of(cls, session: Session, as_of: datetime | None) -> Present:
        end = session.query("select max(known_at_utc) from marts.airport_freshness where source = 'flights'").item()
        if end is None:
            raise KnockonError("No flight with an actual time is loaded. A forecast learns from earlier days.")
        # Only what lies before an issue is known, and the data may hold events of its very last minute.
        end += _MINUTE * len(session.query(_EVENT_AT, {"minute": end.replace(second=0, microsecond=0)}))
        return cls(end, min(end, as_of or end))

    @property
    def is_replay(self) -> bool:
        return self.issue < self.end - SAME_MOMENT

    def seen_by(self, session: Session) -> Session:
        return session.known_at(self.issue) if self.issue < self.end else session

    def first_open_day(self, session: Session) -> date:
        """The first of which a flight has yet to arrive."""
        days = Period.around(self.issue.date(), 0, 0)
        query = "select min(flight_date) from marts.flight_legs where followed_minute >= ?"
        found = self.seen_by(session).query(query, [minute_of(self.issue)], days, timedelta(3)).item()
        return min(found or date.max, self.issue.date() + timedelta(1))


@dataclass(frozen=True)
class Coming:
    """The flights that have yet to arrive, up to 24 hours from the start."""

    start: datetime
    records: Records
    legs: np.ndarray


def read_coming(session: Session, present: Present, as_of: datetime | None) -> Coming | None:
    """A schedule that no feed leads up to starts with its first flight."""
    start = as_of or present.issue
    if (
        as_of is None
        and (planned := session.query(_NEXT_FLIGHT, [start]).item())
        and planned > start + timedelta(hours=12)
    ):
        start = planned
    records = read_records(session, Period(present.issue.date(), start.date() + timedelta(2)))
    legs, first = records.legs, minute_of(start)
    is_coming = (
        legs.are_open(minute_of(present.issue)) & (legs.followed >= first) & (legs.due_out <= first + HORIZON_MIN)
    )
    return Coming(start, records, np.flatnonzero(is_coming)) if is_coming.any() else None


def read_for_training(session: Session, first: date, last: date) -> Records:
    """These days' flights are forecast from up to twice the farthest lead."""
    return read_records(session, Period(first - timedelta(minutes=2 * FARTHEST_MIN), last + timedelta(1)))


def read_records(session: Session, days: Period) -> Records:
    """For forecasts that are issued on these days."""
    legs = session.query("from marts.flight_legs where flight_date <= ?", [days.last], days, LOOK_BACK)
    return Records(Legs(legs), *(session.query(query, days.bounds) for query in (_OBSERVED, _TAFS)))


def read_turns(session: Session, issue: datetime) -> pl.DataFrame:
    query = "select flight_id, inherited_delay_min from marts.turnarounds"
    return session.known_at(issue).query(query, (), Period.around(issue.date(), 0, 0), timedelta(3))
