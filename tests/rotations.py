"""Files of flights whose every delay is planted."""

from datetime import date, datetime, timedelta

HEADER = (
    "carrier,flight_number,tail_number,origin,dest,"
    "scheduled_departure,scheduled_arrival,actual_departure,actual_arrival,cancelled,diverted"
)
START = date(2024, 1, 1)
STOPS = ["ATL", "CLT", "DTW", "BOS", "MIA", "JFK"]  # All on one clock.


def leg(number, origin, dest, due, left=0, arrived=0, day=0, tail="N1", carrier="AA", block=60, flags="0,0"):
    """`due` is in minutes after midnight. A delay of None leaves that time out."""
    out = datetime.fromisoformat(str(START)) + timedelta(day, minutes=due)
    times = [0, block, left, None if arrived is None else block + arrived]
    written = ["" if minutes is None else f"{out + timedelta(minutes=minutes):%Y-%m-%d %H:%M}" for minutes in times]
    return ",".join([carrier, str(number), tail, origin, dest, *written, flags])


def line_of_flight(day, aircraft, grounds, own, needed=30, carrier="AA"):
    """One aircraft's day, with a leg for each own delay. None leaves the day unflown. It ends where it began."""
    due, late, rows = 360, 0, []
    stops = [*STOPS[: len(grounds) + 1], STOPS[0]]
    for index, ground in enumerate([None, *grounds]):
        due += 0 if ground is None else 60 + ground
        late = own and own[index] + (0 if ground is None else max(late - max(ground - needed, 0), 0))
        names = {"day": day, "tail": f"N{aircraft}{carrier}", "carrier": carrier}
        rows.append(leg(10 * aircraft + index + 1, stops[index], stops[index + 1], due, late, late, **names))
    return rows
