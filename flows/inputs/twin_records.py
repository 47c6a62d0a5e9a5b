"""What the twin sees of an airport, for `twin` and for `optimize`."""

from datetime import datetime, timedelta

import polars as pl

from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.ml.twin.inputs import Inputs, Records
from knockon.ml.twin.job import Twin
from knockon.warehouse.errors import KnockonError

_IN_PERIOD = "slot_start_utc between $first::date - 1 and $last::date + 2"
_DAYS_A_PART = 400


def read_slots(session: Session, airport: str, period: Period, slot_min: int | None = None) -> pl.DataFrame:
    slots = session.query(
        "from marts.twin_features where airport = $airport and slot_start_local::date between $first and $last",
        {"airport": airport, **period.bounds},
        period,
    )
    slots = slots if slot_min is None else slots.filter(slot_min=slot_min)
    if slots.is_empty():
        raise KnockonError(f"Nothing is loaded for {airport} in that period.")
    # ASPM counts more flights than BTS does, so a twin learns from one of them: the one with more days.
    return slots.filter(
        pl.col("slot_min") == slots.group_by("slot_min").agg(days=pl.col("slot_min").sum()).sort("days")["slot_min"][-1]
    )


def read_records(
    session: Session, airport: str, period: Period, upstream: list[str], slots: pl.DataFrame | None = None
) -> Records:
    def read(query: str, code: str = airport, days: Period = period) -> pl.DataFrame:
        return session.query(
            f"{query} where airport = $airport and {_IN_PERIOD}", {"airport": code, **days.bounds}, days
        )

    def late_aircraft(days: pl.Series) -> pl.DataFrame:
        """This view follows every aircraft of the network, which for all years at once outgrows DuckDB's memory."""
        starts = days.unique().sort().gather_every(_DAYS_A_PART).slice(1).to_list()
        parts: list[pl.DataFrame] = []
        for first, end in zip([period.first, *starts], [*starts, None], strict=True):
            rows = read("from marts.late_aircraft", days=Period(first, period.last).before(end and end + timedelta(1)))
            rows = rows.filter(pl.col("slot_start_utc") >= first) if parts else rows
            parts.append(rows.filter(pl.col("slot_start_utc") < end) if end else rows)
        return pl.concat(parts)

    delays = "select airport, slot_start_utc, gate_out_delay_min, overdue_departures from marts.airport_slots"
    slots = read_slots(session, airport, period) if slots is None else slots
    return Records(
        slots,
        late_aircraft(slots["slot_start_utc"].dt.date()),
        read("from marts.taf_slots"),
        pl.concat(read(delays, code) for code in upstream or [""]),
    )


def twin_at(session: Session, stored: bytes, airport: str, as_of: datetime, days_before: int = 2) -> Twin:
    known, around = session.known_at(as_of), Period.around(as_of.date(), days_before, 2)

    def read(inputs: Inputs) -> Records:
        slots = read_slots(known, airport, around, inputs.slot_min)
        return read_records(known, airport, around, list(inputs.upstream), slots)

    return Twin.at(stored, read, as_of)
