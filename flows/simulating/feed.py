"""Writes a loaded day again, as the files that a live feed would have delivered."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

import polars as pl

from knockon.flows.inputs.present import finished_days
from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError

_WINDOW_BEHIND, _WINDOW_AHEAD = timedelta(hours=6), timedelta(hours=12)


def _clock(instant: str, zone: str) -> str:
    return f"strftime(timezone({zone}.timezone, timezone('UTC', {instant})), '%H%M')"


# In BTS's layout. The first two columns place a row in a rolling window, and are not written.
_FLIGHTS = f"""
    select scheduled_departure_utc as first_utc, greatest(scheduled_arrival_utc, gate_in_utc, gate_out_utc) as last_utc,
        flight_date as FL_DATE, carrier as OP_UNIQUE_CARRIER, flight_number as OP_CARRIER_FL_NUM, tail_number as TAIL_NUM,
        origin as ORIGIN, dest as DEST,
        case when scheduled_departure_local::date > flight_date then '2400' else strftime(scheduled_departure_local, '%H%M') end
            as CRS_DEP_TIME,
        {_clock("gate_out_utc", "origins")} as DEP_TIME,
        coalesce(departure_delay_min, departure_lateness_min) as DEP_DELAY, taxi_out_min as TAXI_OUT,
        replace({_clock("scheduled_arrival_utc", "dests")}, '0000', '2400') as CRS_ARR_TIME,
        {_clock("gate_in_utc", "dests")} as ARR_TIME,
        coalesce(arrival_delay_min, arrival_lateness_min) as ARR_DELAY, taxi_in_min as TAXI_IN,
        date_diff('minute', scheduled_departure_utc, scheduled_arrival_utc) as CRS_ELAPSED_TIME, distance_mi as DISTANCE,
        (status = 'cancelled')::int as CANCELLED, (status = 'diverted')::int as DIVERTED
    from marts.known_flights
    join marts.airports as origins on origin = origins.airport
    join marts.airports as dests on dest = dests.airport
    where flight_date between $first and $last
    order by scheduled_departure_utc, flight_id
"""
_SURFACE = """
    select coalesce(scheduled_utc, block_utc, runway_utc) as first_utc,
        greatest(scheduled_utc, block_utc, runway_utc) as last_utc,
        airport, flight, direction, aircraft_category as category, stand, runway, scheduled_utc as scheduled_time,
        block_utc as block_time, runway_utc as runway_time, target_runway_utc as TTOT, is_restricted as restricted,
        is_cancelled::int as CANCELLED
    from marts.movements
    where source = 'surface' and local_date between $first and $last
    order by first_utc, movement_id
"""
_DAYS = """
    with days as (
        select flight_date as day, scheduled_departure_utc as first_utc, greatest(gate_out_utc, gate_in_utc) as last_utc
        from marts.flights
        union all select local_date, coalesce(scheduled_utc, block_utc), greatest(block_utc, runway_utc)
        from marts.surface_movements
    )
    select day, min(first_utc), max(last_utc) from days
    where day = (select max(day) from days where day between $first and $last and last_utc is not null)
    group by day
"""
_UNREPORTED = {"reports_take_off": ["TAXI_OUT"], "reports_arrival": ["ARR_TIME", "ARR_DELAY", "TAXI_IN"]}


class Replay(NamedTuple):
    day: date
    files: int
    first_utc: datetime
    last_utc: datetime
    is_simulated: bool


@dataclass(frozen=True)
class Feed:
    folder: Path
    style: Literal["snapshot", "window", "changes"]
    every_min: int
    days_before: int
    days_after: int
    has_flags: bool

    def write(self, session: Session, chosen: date | None, instants: list[datetime]) -> Replay:
        """Instants, in UTC, stand in place of `every_min`."""
        asked = Period(chosen, chosen) if chosen else finished_days(session, Period())
        if not (found := session.query(_DAYS, asked.bounds).rows()):
            raise KnockonError("No flight has flown on that day. Load one, or the files of `knockon simulate network`.")
        [(day, first, last)] = found
        instants = sorted(set(instants)) or _every(timedelta(minutes=self.every_min), first or last, last)
        period, files = Period.around(day, self.days_before, self.days_after), 0
        self.folder.mkdir(parents=True, exist_ok=True)
        kinds = "select unnest(string_split(kind, '+')) as kind from ops.files where is_simulated"
        simulated = session.query(kinds)["kind"]
        for kind, query in {"flights": _FLIGHTS, "surface": _SURFACE}.items():
            left_out = [] if self.has_flags else ["CANCELLED", "DIVERTED"]
            left_out += _unreported(session, period) if kind == "flights" else []
            previous = None
            for instant in instants:
                known = session.known_at(instant).query(query, period.bounds, period).drop(left_out, strict=False)
                rows, previous = self._delivered(known, previous, instant), known
                if not rows.is_empty():
                    rows = rows.drop("first_utc", "last_utc").with_columns(KNOWN_AT=instant)
                    rows = rows.with_columns(SIMULATED=1) if kind in simulated else rows
                    rows.write_csv(
                        self.folder / f"{kind}-{instant:%Y%m%d-%H%M}.csv", datetime_format="%Y-%m-%dT%H:%M:%SZ"
                    )
                    files += 1
        return Replay(day, files, instants[0], instants[-1], bool(len(simulated)))

    def _delivered(self, known: pl.DataFrame, previous: pl.DataFrame | None, instant: datetime) -> pl.DataFrame:
        if self.style == "window":
            is_outside = (pl.col("last_utc") < instant - _WINDOW_BEHIND) | (
                pl.col("first_utc") > instant + _WINDOW_AHEAD
            )
            return known.filter(~is_outside.fill_null(False))
        if self.style == "changes" and previous is not None:
            return known.join(previous, known.columns, "anti", nulls_equal=True, maintain_order="left")
        return known


def _every(step: timedelta, first: datetime, last: datetime) -> list[datetime]:
    """From the full hour before the first flight until after the last event."""
    start = first.replace(minute=0, second=0)
    return [start + step * n for n in range((last - start) // step + 2)]


def _unreported(session: Session, period: Period) -> list[str]:
    """An empty column would say that no flight ever took off, or arrived."""
    reported = session.query(
        "select bool_or(columns('^reports_')) from marts.flights where flight_date between $first and $last",
        period.bounds,
    )
    return [column for name, columns in _UNREPORTED.items() if reported[name].item() is False for column in columns]
