"""What of a file is not read, and the fields that its unread columns look like."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches

from knockon.warehouse.ingest.readers.cells import header_key
from knockon.warehouse.ingest.readers.layout import Layout

_UNITS = ("is", "c", "f", "kt", "mph", "mps", "kmh", "in", "mm", "mi", "km", "m", "ft")


@dataclass
class Leftovers:
    columns: dict[str, str | None] = field(default_factory=dict)  # Each header, with the field that it looks like.
    parts: list[str] = field(default_factory=list)  # Sheets, and members of an archive.
    assumptions: dict[str, None] = field(default_factory=dict)

    def note(self, layout: Layout) -> None:
        self.columns |= _unused_columns(layout)
        self.assumptions |= dict.fromkeys(layout.assumptions())


def _unused_columns(layout: Layout) -> dict[str, str | None]:
    """Each header, with the field that a mapping could read it as."""
    header = layout.header
    taken = set(header.positions.values())
    names = [name.strip() for index, name in enumerate(header.names) if index not in taken]
    # With raw reports there is nothing left for another column to tell.
    can_be_mapped = layout.mapping_kind is not None and not header.has("report")
    alike = suggestions(type(layout), header.names, header.positions) if can_be_mapped else {}
    return {name: alike.get(name) for name in names if header_key(name) not in ("", "simulated")}


def suggestions(layout: type[Layout], names: list[str], positions: dict[str, int]) -> dict[str, str]:
    """For the fields that the file seems to lack, by the header that is most like each."""
    free = {header_key(name): name.strip() for index, name in enumerate(names) if index not in positions.values()}
    found: dict[str, str] = {}
    lacking = {column_name: column for column_name, column in layout.columns.items() if column_name not in positions}
    for is_exact in (True, False):
        for column_name, column in list(lacking.items()):
            if is_exact:
                keys = [key for key in (*column.likes, header_key(column_name)) if key in free]
            else:
                keys = [key for key, name in free.items() if _has_the_words(name, column_name)]
                keys += [key for alias in column.aliases for key in get_close_matches(alias, free, 1, 0.9)]
            if keys:
                found[free.pop(keys[0])] = column_name
                del lacking[column_name]
    return found


def _has_the_words(name: str, column_name: str) -> bool:
    """`DELAY_DUE_CARRIER` has the words of `carrier_delay`, and `Sched Dep` those of `scheduled_departure`."""
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)]
    wanted = [word for word in column_name.split("_") if word not in _UNITS]
    is_there = all(any((len(word) > 2 and each.startswith(word)) or word == each for word in words) for each in wanted)
    return is_there and len(words) <= len(wanted) + (len(wanted) > 1)
