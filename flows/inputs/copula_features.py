"""Reads marts.copula_features a part at a time: for a whole year at once, its joins outgrow DuckDB's memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import polars as pl

from knockon.flows.inputs.present import finished_days
from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.ml.copula.reporting import FLIGHT_COLUMNS
from knockon.ml.copula.settings import CopulaSettings
from knockon.ml.results import JobResult
from knockon.warehouse.errors import KnockonError

_ALWAYS = (*FLIGHT_COLUMNS, "departure_lateness_min", "arrival_lateness_min", "departure_period")
_FLOWN = "departure_lateness_min is not null and arrival_lateness_min is not null and departure_period is not null"
_IN_PERIOD = "flight_date between $first and $last"
_RECORD = f"""
    select origin, dest, hour(scheduled_departure_local)::tinyint as hour, arrival_lateness_min >= 15 as is_late,
        coalesce(is_cancelled or is_diverted, false) as is_lost, columns('^(origin_|dest_)local_(.*)$') as '\\1\\2'
    from marts.flight_weather join marts.flights using (flight_id, flight_date)
    where {_IN_PERIOD} and status <> 'scheduled'
"""
_FLIGHTS_A_PART = 1_100_000


@dataclass(frozen=True)
class Features:
    """Of the flights that flew in a period or, if it has more than `max_flights`, in its last days."""

    session: Session
    parts: list[Period]
    cut_at: date | None  # The first day, if `max_flights` left earlier ones out.

    @classmethod
    def of(cls, session: Session, period: Period) -> Features:
        period = finished_days(session, period)
        days = session.query(
            "select flight_date, sum(count(*)) over (order by flight_date desc)::bigint as flights"
            f" from marts.flights where {_IN_PERIOD} group by flight_date order by flight_date",
            period.bounds,
        )
        most = session.settings.of(CopulaSettings).max_flights
        kept = days.filter(pl.col("flights") <= most)
        groups = kept.group_by(pl.col("flights") // _FLIGHTS_A_PART, maintain_order=True)
        parts = [Period(part["flight_date"][0], part["flight_date"][-1]) for _, part in groups]
        if len(kept) == len(days):
            return cls(session, parts or [period], None)
        if not parts:
            raise KnockonError(f"max_flights under [copula] is {most:,}, which is less than a day's flights.")
        return cls(session, parts, parts[0].first)

    def noted_in(self, result: JobResult) -> JobResult:
        if self.cut_at is not None:
            result.find_first("cut", first=self.cut_at, most=self.session.settings.of(CopulaSettings).max_flights)
        return result

    def all(self, columns: list[str]) -> pl.DataFrame:
        parts = []
        for rows in self._read(columns, "", {}):
            self.session.draft.close()  # Frees DuckDB's gigabytes.
            parts.append(rows.sort("flight_date", "origin", "flight_id"))
        return pl.concat(parts, rechunk=False)

    def record(self) -> pl.DataFrame:
        """The flights with weather whose outcome is known, the cancelled and diverted among them."""
        return self.session.query(_RECORD, self._days.bounds).cast({pl.String: pl.Categorical})

    def sample(self, columns: list[str], size: int, tests: list[str], parameters: dict[str, object]) -> pl.DataFrame:
        """Of the flights with weather that pass these tests. It is fair and repeatable, and in random order."""

        def luckiest(*tests: str) -> pl.DataFrame:
            ending = f"and {' and '.join(['route_cells is not null', *tests])} order by luck limit {size}"
            parts = self._read(columns, ending, parameters, "hash(flight_id) as luck")
            return pl.concat(parts).sort("luck").head(size)

        counting = f"select count(*) from marts.flight_weather where {_IN_PERIOD}"
        if not tests and (flights := self.session.query(counting, self._days.bounds).item()) > 2 * size:
            # Only these pay for the view's joins. They are too few if most flights lack a delay.
            few = luckiest(f"hash(flight_id) < {2**65 * size // flights}")
            if len(few) == size:
                return few
        return luckiest(*tests)

    @property
    def _days(self) -> Period:
        return Period(self.parts[0].first, self.parts[-1].last)

    def _read(
        self, columns: list[str], ending: str, parameters: dict[str, object], *extra: str
    ) -> Iterator[pl.DataFrame]:
        known = self.session.query("from duckdb_columns() where table_name = 'copula_features'")["column_name"]
        if unknown := [column for column in columns if column not in known]:
            raise KnockonError(f"{unknown[0]} is no column of marts.copula_features. It has: {', '.join(known)}.")
        chosen = ", ".join(dict.fromkeys([*_ALWAYS, *columns, *extra]))
        query = f"select {chosen} from marts.copula_features where {_FLOWN} and {_IN_PERIOD} {ending}"
        for part in self.parts:
            yield self.session.query(query, parameters | part.bounds, part).cast({pl.String: pl.Categorical})
