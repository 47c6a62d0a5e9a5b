"""A file of flights that is scored without being loaded."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from knockon.flows.inputs.legs import LOOK_BACK, Present, minute_of, read_records
from knockon.flows.period import Period
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.ml.forecast.inputs import Records
from knockon.warehouse.build.previewing import preview_flights
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.settings import FileHints

_MOST_FLIGHTS = 1_000_000


@dataclass(frozen=True)
class Planned:
    features: pl.DataFrame  # Rows of marts.copula_features, for all of its flights that can be scored.
    rejected: pl.DataFrame
    records: Records
    legs: np.ndarray  # Those that have yet to arrive.
    issue: int


def read_planned(session: Session, file: Path, hints: FileHints, loaded: Present, as_of: datetime | None) -> Planned:
    today = loaded.issue.date()
    with preview_flights(session.draft, file, hints, session.settings, today, LOOK_BACK.days, say) as (draft, file_id):
        preview = replace(session, draft=draft)
        present = Present.of(preview, as_of)  # The file may itself tell of the day so far.
        preview, own = present.seen_by(preview), f"from marts.flights where file_id = {file_id}"
        count, first, last = preview.query(f"select count(*), min(flight_date), max(flight_date) {own}").row(0)
        if count > _MOST_FLIGHTS:
            raise KnockonError(f"{file} has more than the limit of {_MOST_FLIGHTS:,} flights. Split it.")
        timed = "scheduled_departure_utc is not null and scheduled_arrival_utc is not null"
        features = preview.query(
            f"from marts.copula_features where flight_id in (select flight_id {own} and {timed})",
            (),
            Period(first, last),
        )
        rejected = preview.query(
            f"select line, reason from ops.rejected_rows where file_id = {file_id} union all"
            f" select line, 'it has no scheduled departure or arrival' {own}"
            f" and not ({timed}) order by 1"
        )
        records = read_records(preview, Period(present.issue.date(), max(last or today, today) + timedelta(1)))
    if features.is_empty():
        cause = "".join(f" Line {line}: {reason}." for line, reason in rejected.head(1).rows())
        raise KnockonError(f"{file} has no flight that can be scored.{cause}")
    issue, is_own = minute_of(present.issue), records.legs.rows["flight_id"].is_in(features["flight_id"].implode())
    if not len(legs := np.flatnonzero(is_own.to_numpy() & records.legs.are_open(issue))):
        raise KnockonError(
            f"Every flight in {file} was over by {present.issue:%Y-%m-%d %H:%M} UTC. To replay them, give an earlier --as-of."
        )
    return Planned(features, rejected, records, legs, issue)
