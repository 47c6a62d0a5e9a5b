"""Reads the holds and closures that are typed for `forecast`."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import NamedTuple

from knockon.flows.options import Texts, instant, texts

_DAY = timedelta(1)


class Closed(NamedTuple):
    airport: str
    first: datetime
    end: datetime


def read_holds(value: Mapping[str, float] | Texts | None) -> dict[str, float]:
    pairs = value.items() if isinstance(value, Mapping) else (text.partition("=")[::2] for text in texts(value or ()))
    found = {re.sub(r"\s", "", str(flight)).upper(): str(minutes).strip() for flight, minutes in pairs}
    if not all(flight and re.fullmatch(r"\d+(\.\d+)?", text) and float(text) <= 1440 for flight, text in found.items()):
        raise ValueError("write it as AA100=45, with up to 1,440 minutes")
    return {flight: float(minutes) for flight, minutes in found.items()}


def read_closure(text: str) -> Closed:
    if not (match := re.fullmatch(r"(\w+)=([^/]+)/([^/]+)", text.strip())):
        raise ValueError("write it as ORD=2024-06-28T19:00/2024-06-28T21:00")
    first = instant(match[2])
    if is_clock := re.fullmatch(r"\d\d?:\d\d", match[3]):  # In the zone of the start, and after it.
        end = instant(re.sub(r"\d\d?:\d\d(:\d\d)?", match[3].zfill(5), match[2], count=1))
    end = end + _DAY * (end < first) if is_clock else instant(match[3])
    if not first < end <= first + _DAY:
        raise ValueError("it must end after it starts, and within 24 hours")
    return Closed(match[1], first, end)


def closure_texts(value: Texts) -> list[str]:
    return [text for text in texts(value) if read_closure(text)]
