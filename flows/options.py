"""How a command declares an option, and the options that several share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol

from knockon.warehouse.errors import WrongCall


@dataclass(frozen=True)
class Option:
    """Goes with a field's type, in `Annotated`. The field's name is the keyword in Python, and gives the flag."""

    help: str
    metavar: str | None = None
    parse: Callable[[Any], Any] | None = None  # From what is typed, or passed in Python. It raises ValueError.
    is_repeatable: bool = False
    least: float | None = None
    most: float | None = None
    aliases: tuple[str, ...] = ()
    is_typed: bool = True  # False if only Python has a use for it.


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def day(value: date | str) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    try:
        return datetime.strptime(value, "%Y-%m-%d").date()
    except ValueError:
        raise ValueError("write a date as 2024-06-28") from None


def clock_time(value: date | str) -> datetime:
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    with suppress(ValueError):
        return datetime.fromisoformat(value)
    for form in ("%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d"):  # These take 9:00 for 09:00.
        with suppress(ValueError):
            return datetime.strptime(value.replace("T", " "), form)
    raise ValueError("write a time as 2024-06-28T19:00")


def instant(value: date | str) -> datetime:
    """In UTC, unless it has an offset."""
    moment = clock_time(value)
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def path(value: str | PathLike[str]) -> Path:
    return Path(value).expanduser()


def path_or_frame(value: Any) -> Path | Frame:
    if isinstance(value, str | PathLike):
        return path(value)
    if not hasattr(type(value), "__arrow_c_stream__"):
        raise ValueError(f"give a path, or a pandas, Polars or Arrow frame, not {type(value).__name__}")
    return value


def one_or_more[Checked](parse: Callable[[Any], Checked]) -> Callable[[Any], list[Checked]]:
    def each(value: Any) -> list[Checked]:
        is_one = isinstance(value, str) or not isinstance(value, Iterable) or hasattr(type(value), "columns")
        return [parse(item) for item in ([value] if is_one else value)]

    return each


texts = one_or_more(str)


def assignments(value: Mapping[str, float] | Sequence[str] | None) -> dict[str, float]:
    if isinstance(value, Mapping):
        return {name: float(number) for name, number in value.items()}
    matches = [re.fullmatch(r"(\w+)=(-?\d+(?:\.\d+)?)", text) for text in texts(value or ())]
    if not all(matches):
        raise ValueError("write it as name=number")
    return {match[1]: float(match[2]) for match in matches if match}


def checked[Checked](model: Callable[..., Checked], **options: Any) -> Checked:
    """A pydantic model of those options that were given. A bad value is a wrong call."""
    from pydantic import ValidationError

    from knockon.flows.settings import explain

    try:
        return model(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        raise WrongCall(explain(error)) from error


AnyPath = str | PathLike[str]
Moment = datetime | str
Texts = str | Sequence[str]
From = Annotated[date | str | None, Option("First date.", "YYYY-MM-DD", day)]
To = Annotated[date | str | None, Option("Last date, inclusive.", "YYYY-MM-DD", day)]
Seed = Annotated[int, Option("Seed of the random numbers.", least=0, most=2**31 - 1)]
AsPublished = Annotated[bool, Option("Follow the paper's own recipe, for comparison.")]
DateOrder = Annotated[Literal["day-first", "month-first"] | None, Option("For a file whose dates could be either.")]
Out = Annotated[AnyPath, Option("Where to write the files.", "DIR", path)]
Encoding = Annotated[str | None, Option("Of text files, such as cp1252. Default: told from their bytes.")]
