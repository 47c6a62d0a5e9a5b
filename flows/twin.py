"""The `twin` job. It hands the twin a network found on the training days."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

import polars as pl

from knockon.flows.forecasts import SOURCES, Airport, ForecastJob, Issue
from knockon.flows.network import read_series
from knockon.flows.period import Period
from knockon.flows.runs import Work
from knockon.flows.session import Session, say
from knockon.ml.forecasting.intervals import MEMORY_DAYS
from knockon.ml.network.pcmci_discovery import discover
from knockon.ml.results import JobResult
from knockon.ml.twin.inputs import Inputs, Records
from knockon.ml.twin.job import Twin, forecast_twin, train_twin, training_days
from knockon.warehouse.errors import UserError

_IN_PERIOD = "slot_start_utc between $first::date - 1 and $last::date + 2"


def read_slots(session: Session, airport: str, period: Period, slot_min: int | None = None) -> pl.DataFrame:
    slots = session.query(
        "from marts.twin_features where airport = $airport and slot_start_local::date between $first and $last",
        {"airport": airport, **period.bounds},
        period,
    )
    slots = slots if slot_min is None else slots.filter(slot_min=slot_min)
    if slots.is_empty():
        raise UserError(f"Nothing is loaded for {airport} in that period.")
    # ASPM counts more flights than BTS does, so a twin learns from one of them: the one with more days.
    return slots.filter(
        pl.col("slot_min") == slots.group_by("slot_min").agg(days=pl.col("slot_min").sum()).sort("days")["slot_min"][-1]
    )


def read_records(
    session: Session, airport: str, period: Period, upstream: list[str], slots: pl.DataFrame | None = None
) -> Records:
    def read(query: str, code: str = airport) -> pl.DataFrame:
        return session.query(
            f"{query} where airport = $airport and {_IN_PERIOD}", {"airport": code, **period.bounds}, period
        )

    delays = "select airport, slot_start_utc, gate_out_delay_min, overdue_departures from marts.airport_slots"
    return Records(
        read_slots(session, airport, period) if slots is None else slots,
        read("from marts.late_aircraft"),
        read("from marts.taf_slots"),
        pl.concat(read(delays, code) for code in upstream or [""]),
    )


def upstream_of(session: Session, airport: str, days: Period) -> dict[str, float]:
    """The airport's strongest causes, with weights that add up to 1."""
    series = read_series(session, days)
    if series.shortfall() or airport not in series.names:
        return {}
    say("Finding the upstream airports on the training days")
    edges = discover(series, session.settings.network).edges.filter(effect=series.names.index(airport))
    edges = edges.sort("strength", descending=True).head(session.settings.twin.upstream_airports)
    return {
        series.names[cause]: strength / edges["strength"].sum()
        for cause, strength in edges.select("cause", "strength").rows()
    }


def twin_at(session: Session, stored: bytes, airport: str, as_of: datetime, days_before: int = 2) -> Twin:
    known, around = session.known_at(as_of), Period.around(as_of.date(), days_before, 2)

    def read(inputs: Inputs) -> Records:
        slots = read_slots(known, airport, around, inputs.slot_min)
        return read_records(known, airport, around, list(inputs.upstream), slots)

    return Twin.at(stored, read, as_of)


@dataclass(frozen=True)
class TwinJob(ForecastJob):
    changes: dict[str, float] = field(default_factory=dict)

    name = "twin"
    sources = (*SOURCES, "series_settings")

    def training_settings(self, session: Session) -> dict[str, Any]:
        """The upstream airports come from a network."""
        settings = session.settings
        network = {"series": settings.series.model_dump(), "network": settings.network.model_dump(exclude={"dtcn"})}
        return settings.twin.model_dump() | network

    @property
    def what_if(self) -> dict[str, float]:
        return self.changes

    def training(self, session: Session, airport: Airport, period: Period) -> Work:
        slots = read_slots(session, airport.code, period)
        days = training_days(slots)["slot_start_local"].dt.date().sort()
        upstream = {} if self.as_published else upstream_of(session, airport.code, Period(days[0], days[-1]))
        unimpeded = session.query(
            "select weighted_avg(unimpeded_min, departures) from marts.unimpeded_taxi_out"
            " where airport = ? and month_start <= ? and last_day(month_start) <= ?",
            [airport.code, days[-1], days[-1]],
        ).item()
        records, settings = read_records(session, airport.code, period, list(upstream), slots), session.settings.twin
        return partial(
            train_twin, records, airport.code, unimpeded, upstream, settings, self.seed, self.as_published, say
        )

    def predict(self, session: Session, airport: Airport, model: bytes, issue: Issue) -> JobResult:
        twin, outcomes = twin_at(session, model, airport.code, issue.as_of, MEMORY_DAYS + 2), None
        if issue.is_replay and not self.changes:
            outcomes = read_slots(session, airport.code, Period.around(issue.as_of.date(), 2, 2), twin.inputs.slot_min)
        return forecast_twin(twin, airport.code, airport.zone.key, self.changes, outcomes)
