"""Carriers, airports and flights as a user types them, in the marts' spelling."""

import re

from duckdb import DuckDBPyConnection


def carrier_code(connection: DuckDBPyConnection, text: str) -> str:
    query = "select coalesce(min(iata), $code) from raw.carrier_codes where icao = $code"
    return connection.execute(query, {"code": text.strip().upper()}).fetchall()[0][0]


def airport_code(connection: DuckDBPyConnection, text: str) -> str:
    query = "select coalesce(min(airport), $code) from marts.airports where icao = $code"
    return connection.execute(query, {"code": text.strip().upper()}).fetchall()[0][0]


def flight_name(connection: DuckDBPyConnection, text: str) -> str | None:
    """`UA93` for `ual 093`. None if it is no carrier with a number."""
    match = re.fullmatch(r"([A-Z]{2,3}|[A-Z]\d|\d[A-Z])[ -]?(\d{1,5})", text.strip().upper())
    return f"{carrier_code(connection, match[1])}{int(match[2])}" if match else None
