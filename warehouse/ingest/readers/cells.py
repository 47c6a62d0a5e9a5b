"""Turns one cell, as people and spreadsheets write it, into a value. Each parser raises ValueError on a bad one."""

import math
import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import dateutil.parser

MINUTES_A_DAY = 1440
_EXCEL_EPOCH = datetime(1899, 12, 30)
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "-", "--"})
_TRUE = frozenset({"true", "t", "yes", "y", "wahr", "vrai", "是", "取消", "cancelled", "canceled"})
_FALSE = frozenset({"false", "f", "no", "n", "falsch", "faux", "否", "正常"})

_CLOCK = re.compile(r"(\d{1,2})[:h](\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,2})日?(?:[ T]+(.+))?")
YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?:,?[ T]+(.+))?")
_OFFSET = re.compile(r"(.*?) ?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)")
_DOTTED_CLOCK = re.compile(r"(\d{1,2})\.([0-5]\d)(\.[0-5]\d)?")
_FORMAT_HINT = re.compile(r"[(\[] ?(min(s|utes)?|(?=.*(dd|hh))[dmyhs/.: -]+) ?[)\]]")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} ']\d{{3}})+(\{mark}\d*)?")
    for mark, other in ((".", ","), (",", "."))
}


@dataclass(frozen=True)
class Spelling:
    """How one file writes numbers and dates."""

    decimal_mark: str = "."
    day_first: bool = False


def clean(cell: object) -> str | None:
    """The cell as plain text, or None if it says that there is no value."""
    if cell is None:
        return None
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    text = text.strip(" \t\r\n\0\ufeff")
    return None if text.lower() in _MISSING and text not in ("NAN", "NAT") else text  # Both are airports.


def header_key(name: str) -> str:
    """`Dep Delay`, `DEP_DELAY` and `DepDelay (min)` are one name."""
    return re.sub(r"[\W_]", "", _FORMAT_HINT.sub("", (clean(name) or "").casefold()).replace("%", "pct"))


def text(cell: str, spelling: Spelling) -> str:
    return " ".join(cell.split())


def code(cell: str, spelling: Spelling) -> str:
    # A spreadsheet turns a numeric code into 10397.0 or 1.0397E+04.
    if re.fullmatch(r"\d[.,]\d+E\+0\d", cell, re.IGNORECASE):
        return str(round(number(cell, spelling)))
    return re.sub(r"^(\d+)[.,]0+$", r"\1", text(cell, spelling).upper()).rstrip(".")


def number(cell: str, spelling: Spelling) -> float:
    if cell[0] == "(" and cell[-1] == ")":
        cell = "-" + cell[1:-1]
    elif cell[-1] == "-":
        cell = "-" + cell[:-1]
    if _GROUPED[spelling.decimal_mark].fullmatch(cell):
        cell = re.sub(rf"[^-\d\{spelling.decimal_mark}]", "", cell)
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        value = math.inf
    if not math.isfinite(value):
        raise ValueError("is not a number")
    return value


def whole(cell: str, spelling: Spelling) -> int:
    value = round(number(cell, spelling))
    if abs(value) > 10**6:
        raise ValueError("is too large")
    return value


def minutes(cell: str, spelling: Spelling) -> int:
    value = whole(cell, spelling)
    if abs(value) > 14 * MINUTES_A_DAY:
        raise ValueError("is more than two weeks of minutes")
    return value


def flag(cell: str, spelling: Spelling) -> bool:
    if cell.lower() in _TRUE | _FALSE:
        return cell.lower() in _TRUE
    if not re.fullmatch(r"[01]([.,]0*)?(e[-+]?0+)?", cell, re.IGNORECASE):
        raise ValueError("is neither yes nor no")
    return cell[0] == "1"


def clock(cell: str, spelling: Spelling) -> int:
    """Minutes after midnight, from `hhmm` or `h:mm`. 2400 is the midnight that ends the day."""
    if _CLOCK.fullmatch(cell):
        return _time_of_day(cell) // timedelta(minutes=1)
    value = number(cell, spelling)
    hour, minute = divmod(int(value), 100)
    if value != int(value) or not 0 <= value <= 2400 or minute > 59:
        raise ValueError("is not a time of day")
    return hour * 60 + minute


def day(cell: str, spelling: Spelling) -> date:
    return _written_time(cell, spelling).date()


def moment(cell: str, spelling: Spelling) -> datetime:
    """A date and time. It is in UTC, and says so, if the cell names an offset; otherwise it has no zone."""
    value = _written_time(cell, spelling)
    return value.astimezone(UTC) if value.tzinfo else value


def is_clock(cell: str) -> bool:
    """Whether the cell is a time of day without a date."""
    return bool(_CLOCK.fullmatch(cell) or re.fullmatch(r"(\d[., ']?)?\d{1,3}([.,]0*)?|[\d.]+[eE]\+?0?[0-3]", cell))


def with_colons(cell: str) -> str:
    """A time of day such as 07.30.00 in the usual spelling."""
    return cell.replace(".", ":") if _DOTTED_CLOCK.fullmatch(cell) else cell


def has_dotted_clocks(sample: list[str]) -> bool:
    """By itself 7.00 could also be seven minutes after midnight, written as a number."""
    return sum(with_colons(cell) != cell and not re.fullmatch(r"\d+\.00", cell) for cell in sample) > len(sample) / 4


def names_a_zone(cell: str) -> bool:
    return bool(re.search(r"(Z|UTC|GMT|:\d\d ?[+-]\d\d(:?\d\d)?)$|^\d{10}$", cell))


def _written_time(cell: str, spelling: Spelling) -> datetime:
    try:
        value = _parse_time(cell, spelling)
    except ValueError, OverflowError:
        raise ValueError("is not a date") from None
    if not 1950 <= value.year <= 2100:
        raise ValueError("is not a date between 1950 and 2100")
    return value


def _parse_time(cell: str, spelling: Spelling) -> datetime:
    if match := _YEAR_FIRST.fullmatch(cell):
        return _combine(int(match[1]), int(match[2]), int(match[3]), match[4])
    if match := YEAR_LAST.fullmatch(cell):
        month, day_of_month = (match[3], match[1]) if spelling.day_first else (match[1], match[3])
        year = int(match[4]) if len(match[4]) == 4 else datetime.strptime(match[4], "%y").year
        return _combine(year, int(month), int(day_of_month), match[5])
    if re.search(r"[A-Za-z]{3}", cell):
        # Two defaults expose a part that dateutil would silently take from today.
        first, second = (dateutil.parser.parse(cell, default=datetime(2000 + n, n, n)) for n in (1, 3))
        if first != second:
            raise ValueError(cell)
        return first
    if re.fullmatch(r"\d{8}T\d{4}(\d\d)?Z?", cell):
        return datetime.fromisoformat(cell)
    return _numeric_time(number(cell, spelling))


def _numeric_time(value: float) -> datetime:
    digits = str(int(value))
    if len(digits) == 5:
        return _EXCEL_EPOCH + timedelta(seconds=round(value * 86400))
    if len(digits) in (8, 12, 14) and digits[:2] in ("19", "20"):
        return datetime.strptime(digits.ljust(14, "0"), "%Y%m%d%H%M%S")
    if len(digits) in (9, 10, 12, 13):
        return datetime.fromtimestamp(value if len(digits) <= 10 else value / 1000, UTC)
    raise ValueError(digits)


def _combine(year: int, month: int, day_of_month: int, rest: str | None) -> datetime:
    midnight = datetime(year, month, day_of_month)
    if rest is None:
        return midnight
    if match := _OFFSET.fullmatch(rest):
        zone = time.fromisoformat("00:00" + ("Z" if match[2].isalpha() else match[2])).tzinfo
        midnight, rest = midnight.replace(tzinfo=zone), match[1]
    return midnight + _time_of_day(with_colons(rest))


def _time_of_day(cell: str) -> timedelta:
    match = _CLOCK.fullmatch(cell)
    if not match:
        raise ValueError("is not a time of day")
    hour, minute, second = int(match[1]), int(match[2]), int(match[3] or 0)
    if minute > 59 or second > 59 or (hour, minute) > ((12, 59) if match[4] else (24, 0)):
        raise ValueError("is not a time of day")
    if match[4]:
        hour = hour % 12 + 12 * (match[4].lower() == "p")
    return timedelta(hours=hour, minutes=minute, seconds=second)
