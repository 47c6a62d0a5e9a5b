"""Finds the fitted models that runs have stored, and tells whether they are still true to the data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from knockon.flows.period import Period
from knockon.flows.session import REACH_BACK, Session
from knockon.warehouse.digests import code_digest, digest

# By content, not by file: a feed delivers the same past days again and again.
_TRAINING_DATA = """
    select * from (
        select count(*), bit_xor(hash(
            flight_id, tail_number, scheduled_arrival_utc, gate_out_utc, wheels_off_utc, gate_in_utc, status, distance_mi
        ))
        from marts.flights
        where flight_date between $first and $last and ($job <> 'taxi' or $subject in (origin, dest))
    ), (
        select bit_xor(hash(station, hour_utc, wind_mph, precipitation_mm, visibility_mi, has_thunderstorm, atmap_score))
        from marts.weather_hourly
        where hour_utc::date between $first and $last and ($job <> 'taxi' or airport = $subject)
    ), (
        select bit_xor(hash(periods)) from marts.taf_periods as periods
        where issued_at_utc::date between $first and $last
            and ($job = 'twin' and airport = $subject or $job = 'forecast training')
    ), (
        select bit_xor(hash(hours)) from marts.aspm_hourly as hours
        where local_date between $first and $last and ($job = 'copula' or $job = 'twin' and airport = $subject)
    ), (
        select bit_xor(hash(movements))
        from (select * exclude (known_at_utc, cancelled_at_utc) from marts.surface_movements) as movements
        where local_date between $first and $last and ($job = 'copula' or airport = $subject)
    )
"""
_MODELS = """
    select run_id, job, subject, name, variant, parameters, seed, code_digest, is_stale, learned_until, learned_digest
    from results.models join results.runs using (run_id)
"""


@dataclass(frozen=True)
class StoredModel:
    run_id: str
    job: str
    subject: str
    name: str
    variant: str
    parameters: str
    seed: int
    code_digest: str | None
    is_stale: bool
    learned_until: date | None
    learned_digest: str | None

    @property
    def period(self) -> Period:
        given = json.loads(self.parameters)
        return Period(*(given[end] and date.fromisoformat(given[end]) for end in ("from", "to")))

    def content(self, session: Session) -> bytes:
        stored = "select content from results.models where run_id = ? and name = ?"
        return session.query(stored, [self.run_id, self.name]).item()

    def has_options(self, options: dict[str, Any]) -> bool:
        given = json.loads(self.parameters) | {"seed": self.seed}
        return all(given.get(name) == value for name, value in json.loads(json.dumps(options, default=str)).items())

    def is_from_this_code(self) -> bool:
        return self.code_digest == code_digest()

    def has_its_data(self, session: Session) -> bool:
        """Whether the days that it learned from are as they were. Later days do not count."""
        return not self.is_stale or self.learned_digest == self.training_digest(session)

    def training_digest(self, session: Session) -> str:
        bounds = Period(self.period.first and self.period.first - REACH_BACK, self.learned_until).bounds
        return digest(str(session.query(_TRAINING_DATA, {"job": self.job, "subject": self.subject, **bounds}).rows()))


def stored_models(session: Session, job: str, subject: str, name: str, before: date | None = None) -> list[StoredModel]:
    """The newest of each ordinary variant, best first, among those that learned only `before` a day."""
    found = session.query(
        f"""{_MODELS}
        where job = $job and subject = $subject and name = $name and variant in ('default', 'period', 'replay')
            and ($before::date is null or learned_until < $before)
        qualify row_number() over (partition by variant order by started_at_utc desc) = 1
        order by variant = 'default' desc, variant = 'period' desc
        """,
        {"job": job, "subject": subject, "name": name, "before": before},
    )
    return [StoredModel(*row) for row in found.rows()]


def first_fitting(session: Session, stored: Sequence[StoredModel], options: dict[str, Any]) -> StoredModel | None:
    """The first whose code, options and training days are as they are now."""
    fitting = (model for model in stored if model.is_from_this_code() and model.has_options(options))
    return next((model for model in fitting if model.has_its_data(session)), None)


def models_of(session: Session, run_id: str | None) -> dict[str, StoredModel]:
    return {row[3]: StoredModel(*row) for row in session.query(f"{_MODELS} where run_id = ?", [run_id]).rows()}


def note_training_data(session: Session, run_id: str) -> None:
    for model in models_of(session, run_id).values():
        session.draft.writer().execute(
            "update results.models set learned_digest = ? where run_id = ? and name = ?",
            [model.training_digest(session), run_id, model.name],
        )
