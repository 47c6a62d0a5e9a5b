"""Splits a TAF into its groups, each with its period."""

import re
from datetime import datetime, timedelta
from typing import NamedTuple

# Free text follows these words, and Australia's rows of temperatures and pressures.
_NOTES = re.compile(r" (?:RMKS?|AMDS?|LAST|COR|NEXT|NXT|AUTOMATED|LIMITED|BY|T(?: M?\d\d){2,}|Q(?: \d{4}){2,})\b.*")
_CHANGE = re.compile(
    r"(?<![^ ])(?:FM ?(?P<start>\d{6})Z?\b"
    r"|(?P<word>(?:PROB ?\d\d ?)?(?:TEMPO|INTER|BECMG)|PROB ?\d\d|FM(?= ?\d))? ?(?P<period>\d{4} ?/ ?\d{4})\b"
    r"|TEMPO|INTER|BECMG|PROB|FM ?\d)"
)


class Group(NamedTuple):
    change: str
    valid_from_utc: datetime
    valid_to_utc: datetime | None
    text: str


def groups_of(text: str, issued: datetime) -> list[Group]:
    """`text` starts at the forecast's own period. Raises ValueError if a group cannot be placed in time."""
    text = _NOTES.sub("", _with_days(text, issued))
    changes, groups = list(_CHANGE.finditer(text)), list[Group]()
    if not changes or changes[0].start() > 0:
        raise ValueError("has no period")
    for match, end in zip(changes, [*(later.start() for later in changes[1:]), len(text)], strict=True):
        words = re.sub(r" WND .*", "", text[match.end() : end]).strip()  # A military note on the wind.
        if match["start"]:
            groups.append(Group("from", _near(issued, *_pairs(match["start"])), None, words))
        elif match["period"]:
            first_day, first_hour, last_day, last_hour = _pairs(match["period"])
            change = _kind(match["word"], groups) if groups or "CNL" not in words else "cancelled"
            groups.append(
                Group(change, _near(issued, first_day, first_hour), _near(issued, last_day, last_hour), words)
            )
        else:
            raise ValueError("has a group without a period")
    return groups


def first_group(text: str) -> str:
    """The conditions with which a piece of a TAF starts."""
    pieces = _CHANGE.sub("|", _NOTES.sub("", text)).split("|")
    return next((piece.strip() for piece in pieces if piece.strip()), "")


def _kind(word: str | None, earlier: list[Group]) -> str:
    if word is None:  # Scandinavia lists several periods after one word.
        return earlier[-1].change if earlier else "from"
    return {"BECMG": "becoming", "FM": "from"}.get(word, "temporary")


def _pairs(digits: str) -> list[int]:
    return list(map(int, re.findall(r"\d\d", digits)))


def _with_days(text: str, issued: datetime) -> str:
    """Until November 2008 a TAF's groups had hours and no days. This gives them today's form."""
    old = re.match(r"(\d\d)(\d\d)(\d\d)(?= )", text)
    if old is None:
        return text
    start = _near(issued, int(old[1]), int(old[2]))

    def following(time: datetime, hour: str, least_hours: int = 0) -> datetime:
        return time + timedelta(hours=(int(hour) - time.hour - least_hours) % 24 + least_hours)

    def dated(match: re.Match[str]) -> str:
        first = following(start, match[2])
        if match[1] == "FM":
            return f"FM{first:%d%H}{match[3]}"
        return f"{match[1]}{first:%d%H}/{following(first, match[3], 1):%d%H}"

    text = f"{start:%d%H}/{following(start, old[3], 1):%d%H}{text[old.end() :]}"
    return re.sub(r"\b(FM|(?:TEMPO|BECMG|PROB\d\d) )(\d\d)(\d\d)(?= |$)", dated, text)


def _near(issued: datetime, day: int, hour: int, minute: int = 0) -> datetime:
    """The time on that day of the month which is near the issue. Hour 24 is the midnight that ends the day."""
    midnight = issued.replace(hour=0, minute=0)
    for offset in range(-1, 4):
        if (midnight + timedelta(offset)).day == day:
            return midnight + timedelta(offset, hours=hour, minutes=minute)
    raise ValueError("has a group that is days away from its issue")
