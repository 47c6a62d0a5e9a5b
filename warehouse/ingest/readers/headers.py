"""Finds a grid's header row, and the layout that it belongs to."""

import json
from collections.abc import Sequence

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.cells import header_key
from knockon.warehouse.ingest.readers.grids import Grid
from knockon.warehouse.ingest.readers.layout import Header, LacksColumn, Layout
from knockon.warehouse.ingest.readers.unused import suggestions
from knockon.warehouse.settings import FileHints, Mapping

_MOST_TITLE_ROWS = 40
_MAPPING_EXAMPLE = ("flight_date", "carrier", "flight_number", "origin", "dest", "scheduled_departure", "departure")


class UnknownTable(UnreadableFile):
    pass


def recognise(grid: Grid, layouts: Sequence[type[Layout]], hints: FileHints, mappings: dict[str, Mapping]) -> Layout:
    """The layout that explains the most columns of any row near the top. A user's mapping comes first."""
    matches: list[tuple[tuple[int, int, int], type[Layout], int, dict[str, int], Mapping | None]] = []
    for row, names in enumerate(grid.head[:_MOST_TITLE_ROWS]):
        keys = [header_key(name) for name in names]
        fitting = mappings_that_fit(keys, mappings)
        for layout in layouts:
            known = layout.find(keys, grid.head[row + 1 :])
            if layout.resembles(set(known)):
                matches.append(((0, len(known), -row), layout, row, known, None))
            for name, mapping in fitting.items():
                if mapping.columns and mapping.kind == layout.mapping_kind:
                    positions = _mapped(name, mapping, layout, known, keys)
                    matches.append(((len(mapping.columns), len(positions), -row), layout, row, positions, mapping))
    if not matches:
        widest = max(grid.head[:_MOST_TITLE_ROWS], key=lambda names: sum(bool(name.strip()) for name in names))
        raise UnknownTable("is no flight table, nor any other that knockon knows. " + _advice(widest, {}, layouts))
    _, layout, row, positions, used = max(matches, key=lambda match: match[0])
    hints = used.model_copy(update=hints.model_dump(exclude_none=True)) if used else hints
    names = grid.head[row]
    keys = [header_key(name) for name in names]
    if layout.source.table == "flights":
        positions = positions | {
            column.raw_name: keys.index(header_key(header))
            for mapping in mappings_that_fit(keys, mappings).values()
            for column, header in mapping.carried.items()
            if header_key(header) in keys
        }
    if repeated := [names[i] for i in positions.values() if keys.count(keys[i]) > 1]:
        raise UnreadableFile(f"has more than one column named {repeated[0]!r}; remove or rename one")
    titles = "\n".join(",".join(title) for title in grid.head[:row])
    try:
        return layout(Header(row, names, positions, titles, grid.head[row + 1 :], hints, used))
    except LacksColumn as error:
        advice = _advice(names, positions, layouts) if layout.source.table == "flights" else _columns(names)
        raise UnreadableFile(f"{error}. {advice}") from error


def mappings_that_fit(keys: Sequence[str], mappings: dict[str, Mapping]) -> dict[str, Mapping]:
    def fits(mapping: Mapping) -> bool:
        if mapping.columns:
            return all(header_key(header) in keys for header in mapping.columns.values())
        return any(header_key(header) in keys for header in mapping.carried.values())

    return {name: mapping for name, mapping in mappings.items() if fits(mapping)}


def _mapped(
    name: str, mapping: Mapping, layout: type[Layout], known: dict[str, int], keys: list[str]
) -> dict[str, int]:
    if unknown := sorted(set(mapping.columns) - set(layout.columns)):
        raise UnreadableFile(
            f"fits [mappings.{name}] in knockon.toml, but {unknown[0]!r} there is not one of: {', '.join(layout.columns)}"
        )
    chosen = {column: keys.index(header_key(header)) for column, header in mapping.columns.items()}
    return {column: index for column, index in known.items() if index not in chosen.values()} | chosen


def _columns(names: list[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:40] if name.strip())
    return f"Its columns are: {shown}{', …' if len(names) > 40 else ''}."


def _advice(names: list[str], positions: dict[str, int], layouts: Sequence[type[Layout]]) -> str:
    if sum(name.strip().replace(".", "").isdigit() for name in names) > len(names) / 3:
        return f"It seems to have no header row: add one that names the columns. {_columns(names)}"
    flights = next(layout for layout in layouts if layout.mapping_kind == "flights")
    positions = positions or flights.find(list(map(header_key, names)), [])
    guesses = {field: header for header, field in suggestions(flights, names, positions).items()}
    guesses |= {field: names[index] for field, index in positions.items()}
    lines = [
        f"    {field} = {json.dumps(guesses.get(field, '…'), ensure_ascii=False)}"
        for field in flights.columns
        if field in _MAPPING_EXAMPLE or (field in guesses and field not in positions)
    ]
    is_one_airports = "dest" in positions and "origin" not in guesses
    return "\n".join(
        [
            _columns(names),
            *["  If all of its flights leave from one airport, name that with --airport."] * is_one_airports,
            "  If it holds flights, name its headers in knockon.toml, leaving out those that it lacks:",
            "    [mappings.my_flights.columns]",
            *lines,
            '  For weather or surface movements, give the mapping kind = "weather" or "surface".',
        ]
    )
