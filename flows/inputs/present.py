"""Where the data ends, and which of its days are over."""

from datetime import datetime, timedelta

from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError

_MINUTE = timedelta(minutes=1)

# An airport's own records stand in for the flights of the same day.
_AIRPORT_END = """
    select greatest(
        (
            select arg_max(end_utc, end_utc + to_hours(12 * (source = 'surface')::int))
            from (
                select source, case when first_open_date is null then last_departure_utc else known_at_utc end as end_utc
                from marts.airport_freshness where airport = $airport
            )
        ),
        (select max(hour_utc) + interval 1 hour from marts.aspm_hourly where airport = $airport)
    )
"""
# An airport whose feed stopped long ago does not hold the others back.
_FIRST_OPEN_DATE = """
    select min(first_open_date) from (
        from marts.airport_freshness where source = 'flights'
        qualify known_at_utc > max(known_at_utc) over () - interval 1 day
    )
"""


def data_end(session: Session, airport: str) -> datetime:
    """The instant that the airport's feed has reached or, in a finished record, its last departure."""
    end = session.query(_AIRPORT_END, {"airport": airport}).item()
    if end is None:
        raise KnockonError(f"No departure from {airport} with an actual time is loaded.")
    # Times are whole minutes, so a record that has reached 13:59 holds all of the slot that ends at 14:00.
    return end + _MINUTE if (end + _MINUTE).minute % 15 == 0 else end


def finished_days(session: Session, period: Period) -> Period:
    """The period without a day in progress, of which only the punctual flights have finished, or any after it."""
    return period.before(session.query(_FIRST_OPEN_DATE).item())
