"""The names under which the weather services know stations and networks."""

import csv
import re
from functools import cache

import airportsdata

from knockon.warehouse.errors import WrongCall
from knockon.warehouse.store.workspace import PROJECT

_STATES = (
    "AK AL AR AS AZ CA CO CT DC DE FL GA GU HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE NH NJ NM NV NY OH OK "
    "OR PA PR RI SC SD TN TX UT VA VI VT WA WI WV WY"
)
_PROVINCES = "AB BC MB NB NF NS NT NU ON PE QC SK YT"
_airports = cache(airportsdata.load)


def icao_codes(code: str) -> list[str]:
    """One, but for an airport whose code has changed. A US station's own code comes before an IATA code abroad."""
    with (PROJECT / "warehouse/seeds/airport_renames.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if code in row.values():
                return [row["former_icao"], row["current_icao"]]
    if len(code) != 3:
        return [code]
    is_abroad = f"K{code}" not in _airports() and code in _airports("IATA")
    return [_airports("IATA")[code]["icao"] if is_abroad else f"K{code}"]


def asos_code(code: str) -> str:
    """The Mesonet's observations drop the K of a station in the lower 48 states. Its forecasts keep it."""
    return code[1:] if len(code) == 4 and code[0] == "K" else code


def check_network(name: str) -> None:
    """For a day or less, the Mesonet answers a network that it does not know with the whole world."""
    match = re.fullmatch(r"(?:(\w\w)|CA_(\w\w)|(\w\w)_)_ASOS", name)
    state, province, country = match.groups() if match else (None, None, None)
    countries = {airport["country"] for airport in _airports().values()} if country else set()
    if not (state in _STATES.split() or province in _PROVINCES.split() or country in countries):
        raise WrongCall(
            f"{name} is no ASOS network. A state's is as IL_ASOS, a province's CA_ON_ASOS, a country's DE__ASOS."
        )
