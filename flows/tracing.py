"""Reads roots and the legs that they reached, and lays them out along the aircraft."""

from datetime import date
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.flows.findings import Finding, Listing, Row, Wording
from knockon.flows.inputs.names import airport_code, carrier_code, flight_name
from knockon.warehouse.errors import KnockonError

_LEG = {
    "Flight": "{branch}{flight}",
    "Route": "{origin}-{dest}",
    "Due out": "{scheduled_departure_local:%m-%d %H:%M}",
    "Left": "{departure_delay_min:+}",
    "Arrived": "{arrival_delay_min:+}",
    "Inherited": "{inherited_delay_min}",
}
_NAME = "{flight} {origin}-{dest} on {tail_number}"
_TREE = _LEG | {"From this root": "{share_min:,.0f}"}
_PASSED_ON = (
    " had {own_delay_min:,} min of its own ({reasons}). It passed on {downstream_delay_min:,.0f} min to "
    "{downstream_flights:#flight} at {downstream_airports:#airport}, which cost {cost:,.0f}."
)
_WORDING = Wording(
    simulated="SIMULATED DATA: these results say nothing about real flights.",
    day="On {date}, {roots:,} of {flights:#flight} passed on delay of their own: {downstream_delay_min:,.0f} min, which cost "
    "{cost:,.0f} at {cost_per_min:,g} a minute. Times are local, and delays are in minutes.",
    no_roots="On {date}, none of {flights:#flight} passed on delay of its own.",
    untraced="Without a tail number, {flights:#flight} of those that were not cancelled cannot be followed.",
    unfinished="With {flights:#flight} still to leave or arrive, this is the day so far.",
    root=Listing("\n{rank}. " + _NAME + _PASSED_ON, _TREE),
    its_root=Listing("\n{flight} {origin}-{dest}" + _PASSED_ON, _TREE),
    ancestry=Listing(
        "\n" + _NAME + " left {departure_lateness_min:,} min late, and inherited {inherited_delay_min:,} of them from "
        "{roots:#root}. Times are local, and delays are in minutes.",
        _LEG | {"Its share": "{share_min:,.0f}", "Cause": "{reasons}"},
    ),
    own="\n" + _NAME + " left {departure_lateness_min:,} min late, and no inherited delay is on record.",
    on_time="\n" + _NAME + " left on time, so it inherited no delay.",
    not_left="\n" + _NAME + " has no departure on record: it is {status}.",
)
_CAUSES = {
    None: "no cause reported",
    "aircraft swap": "a swap gave its aircraft a flight that was due out before it was due in",
}
_CHOSEN = "flight_date = $date and coalesce(carrier = $carrier, $carrier is null) and coalesce($airport in (origin, dest), true)"
_NEAR = "flight_date between $date - 8 and $date + 8"
_DAY = f"""
    select count(*) as flights, count(*) filter (tail_number is null and is_cancelled is not true) as untraced,
        count(*) filter (status = 'scheduled' or (status = 'departed' and reports_arrival is not false)) as unfinished,
        bool_or(file_id in (select file_id from raw.files where is_simulated)) as is_simulated,
        (select cost_per_min from raw.cost_settings) as cost_per_min
    from marts.flights where {_CHOSEN}
"""
_ON_THE_AIRCRAFT = """
    tail_number in (select tail_number from marts.flights where flight_date = $date and list_contains($flights, flight_id))
    or list_contains($flights, flight_id)
"""
_LEGS = f"""
    select flight_id, concat(carrier, flight_number) as flight, tail_number, origin, dest, scheduled_departure_local, status,
        departure_delay_min, departure_lateness_min, arrival_delay_min, inbound_flight_id,
        coalesce(inherited_delay_min, 0) as inherited_delay_min
    from (from marts.flights where {_NEAR} and ({_ON_THE_AIRCRAFT})) as flights
    left join (select flight_id, inbound_flight_id, inherited_delay_min from marts.late_turns where {_NEAR}) using (flight_id)
    order by scheduled_departure_utc, flight_id
"""

Traced = tuple[list[Finding], dict[str, pl.DataFrame]]


class Tracer:
    """For the flights of one day, and of one carrier or airport if given."""

    def __init__(self, connection: DuckDBPyConnection, day: date, carrier: str | None, airport: str | None) -> None:
        self._connection, self._day = connection, day
        self._chosen = {
            "date": day,
            "carrier": carrier and carrier_code(connection, carrier),
            "airport": airport and airport_code(connection, airport),
        }
        self._counts = self._query(_DAY, self._chosen).row(0, named=True)
        if not self._counts["flights"]:
            raise self._nothing_loaded("flight")

    def costliest(self, top: int) -> Traced:
        query = f"from marts.delay_roots where {_CHOSEN} order by downstream_delay_min desc, flight_id"
        roots, counts = self._query(query, self._chosen), self._counts
        totals = roots.select(pl.col("downstream_delay_min", "cost").sum(), roots=pl.len()).row(0, named=True)
        findings = [_WORDING("day" if len(roots) else "no_roots", date=self._day, **counts, **totals)]
        findings += [_WORDING(kind, flights=counts[kind]) for kind in ("untraced", "unfinished") if counts[kind]]
        shown = roots.head(top)
        legs, shares = self._legs(shown["flight_id"]), self._shares("root_flight_id", shown["flight_id"])
        findings += [_tree("root", root, legs, shares, rank=rank) for rank, root in enumerate(shown.to_dicts(), 1)]
        return self._labelled(findings), {"delay_roots": shown, "delay_attribution": shares}

    def ancestry(self, text: str) -> Traced:
        """Each leg that flies under this number."""
        name = flight_name(self._connection, text) or text.strip()
        query = f"""
            select flight_id from marts.flights
            where {_CHOSEN} and $name in (concat(carrier, flight_number), flight_number::varchar, flight_id::varchar)
            order by scheduled_departure_utc, flight_id
        """
        if (flights := self._query(query, self._chosen | {"name": name})["flight_id"]).is_empty():
            raise self._nothing_loaded(f"flight {name}")
        legs, inherited = self._legs(flights), self._shares("flight_id", flights)
        passed_on = self._shares("root_flight_id", flights)
        roots = self._query(
            f"from marts.delay_roots where {_NEAR} and list_contains($flights, flight_id) order by scheduled_departure_local",
            {"date": self._day, "flights": [*flights, *inherited["root_flight_id"]]},
        )
        by_id, findings = {root["flight_id"]: root for root in roots.to_dicts()}, []
        for flight in flights:
            findings.append(_ancestry(legs[flight], legs, inherited.filter(flight_id=flight), by_id))
            findings += [_tree("its_root", by_id[flight], legs, passed_on)] if flight in by_id else []
        shares = pl.concat([inherited, passed_on]).unique(maintain_order=True)
        return self._labelled(findings), {"delay_roots": roots, "delay_attribution": shares}

    def _query(self, sql: str, parameters: dict[str, Any]) -> pl.DataFrame:
        return self._connection.sql(sql, params=parameters).pl()

    def _legs(self, flights: pl.Series) -> dict[int, Row]:
        rows = self._query(_LEGS, {"date": self._day, "flights": flights.to_list()})
        return {row["flight_id"]: row for row in rows.to_dicts()}

    def _shares(self, column: str, flights: pl.Series) -> pl.DataFrame:
        query = (
            f"from marts.delay_attribution where {_NEAR} and list_contains($flights, {column}) order by {column}, depth"
        )
        return self._query(query, {"date": self._day, "flights": flights.to_list()})

    def _labelled(self, findings: list[Finding]) -> list[Finding]:
        return [_WORDING("simulated")] * self._counts["is_simulated"] + findings

    def _nothing_loaded(self, what: str) -> KnockonError:
        [(first, last)] = self._connection.sql(
            "select min(flight_date), max(flight_date) from marts.flights"
        ).fetchall()
        where = "".join(
            f" {word} {code}" for word, name in (("of", "carrier"), ("at", "airport")) if (code := self._chosen[name])
        )
        days = f" The flights run from {first} to {last}." if first else ""
        return KnockonError(f"No {what}{where} is loaded for {self._day}.{days}")


def _tree(kind: str, root: Row, legs: dict[int, Row], shares: pl.DataFrame, **facts: Any) -> Finding:
    reached = shares.filter(root_flight_id=root["flight_id"]).select("flight_id", "depth", "inherited_min").rows()
    rows = [_drawn(legs[flight], depth, minutes) for flight, depth, minutes in [(root["flight_id"], 0, 0), *reached]]
    return _WORDING(kind, rows, **root | {"flight": rows[0]["flight"], "reasons": _reasons(root)}, **facts)


def _ancestry(flight: Row, legs: dict[int, Row], shares: pl.DataFrame, roots: dict[int, Row]) -> Finding:
    if shares.is_empty():
        lateness = None if flight["status"] == "cancelled" else flight["departure_lateness_min"]
        return _WORDING("not_left" if lateness is None else "own" if lateness else "on_time", **flight)
    line, minutes = [flight], dict(shares.select("root_flight_id", "inherited_min").rows())
    for _ in range(shares["depth"][-1]):
        line.insert(0, legs[line[0]["inbound_flight_id"]])
    rows = [
        _drawn(leg, depth, share := minutes.get(leg["flight_id"], 0))
        | {"reasons": _reasons(roots[leg["flight_id"]]) if share else []}
        for depth, leg in enumerate(line)
    ]
    return _WORDING("ancestry", rows, roots=len(shares), **flight)


def _drawn(leg: Row, depth: int, share_min: float) -> Row:
    return leg | {"depth": depth, "share_min": share_min, "branch": "  " * (depth - 1) + "└ " * (depth > 0)}


def _reasons(root: Row) -> list[str]:
    found: list[str] = [_CAUSES.get(root["cause"]) or root["cause"]]
    for end in ("origin", "dest"):
        wind, rain, visibility = (root[f"{end}_{name}"] for name in ("wind_mph", "precipitation_mm", "visibility_mi"))
        weather = {
            "thunderstorm": root[f"{end}_has_thunderstorm"],
            f"wind of {wind or 0:.0f} mph": wind and wind >= 25,
            f"{rain or 0:.0f} mm of rain": rain and rain >= 2.5,
            f"visibility of {visibility or 0:.2g} mi": visibility is not None and visibility < 3,
        }
        found += [f"{words} at {root[end]}" for words, holds in weather.items() if holds]
    return found
