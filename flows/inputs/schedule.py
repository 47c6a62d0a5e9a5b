"""What `retime` reads: a carrier's schedule, the days before it, and what became of it."""

from datetime import date, timedelta

from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.ml.retime.schedule import Records
from knockon.warehouse.errors import KnockonError

_NEIGHBOURS = timedelta(4)  # An aircraft that rests for longer passes nothing on.
_FIRST_DEPARTURE = """
    select min(scheduled_departure_utc) from marts.flights where carrier = ? and flight_date between ? and ?
"""
_LAST_DAY_FLOWN = """
    select max(flight_date) from marts.flights where carrier = ? and flight_date < ? and arrival_lateness_min is not null
"""
# The carrier's aircraft, whoever else they fly for.
_LEGS = """
    from marts.leg_delays
    where flight_date between $first and $last and (carrier = $carrier or tail_number in (
        select tail_number from marts.flights where carrier = $carrier and flight_date between $first and $last
    ))
"""


def read_records(session: Session, carrier: str, first: date, last: date, history_days: int) -> Records:
    if (start := session.query(_FIRST_DEPARTURE, [carrier, first, last]).item()) is None:
        raise KnockonError(f"No flight of {carrier} from {first} to {last} is loaded. Load its schedule or its record.")
    if (last_flown := session.query(_LAST_DAY_FLOWN, [carrier, first]).item()) is None:
        raise KnockonError(
            f"No arrival of {carrier} before {first} is loaded, and retiming learns from earlier days. "
            "Load some, or start later."
        )
    before, around = session.known_at(start), Period(first - _NEIGHBOURS, last + _NEIGHBOURS)
    earlier = Period.around(last_flown, history_days - 1, 0)
    history, planned, flown = (
        reader.query(_LEGS, days.bounds | {"carrier": carrier}, days, _NEIGHBOURS)
        for reader, days in ((before, earlier), (before, around), (session, around))
    )
    return Records(carrier, first, last, history.filter(carrier=carrier), planned, flown)
