"""Sets aside the values of a flight that are missing-value codes, or that contradict the rest of its row."""

from collections.abc import Iterator

import polars as pl

from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.layout import Parser

_CODES = (-9999, -999, 9999)
_MOST_MIN = 14 * cells.MINUTES_A_DAY
_EARLIEST_MIN, _MOST_MADE_UP_MIN, _MOST_LOST_MIN = -300, 300, 1200
_SLACK_MIN = 5
_OTHER_END = {"departure": "arrival", "arrival": "departure"}
_CLOCKS = ["departure", "wheels_off", "wheels_on", "arrival"]
_DELAYS = ["departure_delay", "departure_lateness", "arrival_delay", "arrival_lateness"]
_TAXIS = ["taxi_out", "taxi_in"]
_CAUSES = [f"{cause}_delay" for cause in ("carrier", "weather", "nas", "security", "late_aircraft")]
_DURATIONS = [*_DELAYS, *_TAXIS, "scheduled_elapsed", "actual_elapsed", *_CAUSES]
_FLAGS = ["is_departure_doubted", "is_arrival_doubted"]
_IS_CODE, _CONTRADICTS = "is a missing-value code", "contradicts its row"

# The field to empty, or an end of the flight to make unknown; where; and why.
Rule = tuple[str, pl.Expr, str]


def _minutes(cell: str, spelling: cells.Spelling) -> int:
    return round(max(min(cells.number(cell, spelling), 32767), -32767))


def _actual_clock(cell: str, spelling: cells.Spelling) -> int:
    code = cell.partition(".")[0]
    return int(code) if code in ("-1", "-99", "-999", "-9999", "9999") else cells.clock(cell, spelling)


MINUTES, ACTUAL_CLOCK = Parser(_minutes, pl.Int16), Parser(_actual_clock, pl.Int16)


def without_doubted(rows: pl.DataFrame, is_dated: bool) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The rules run in turn, but only on the few rows that any of them touches."""
    rules = list(_rules(is_dated, [end for end in _OTHER_END if _measure_the_same(rows, end, is_dated)]))
    present = [is_so for field, is_so, _ in rules if field in _FLAGS or rows[field].null_count() < len(rows)]
    places = rows.lazy().select(pl.any_horizontal(present)).collect().to_series().arg_true()
    if places.is_empty():
        return rows, None
    suspects, found = rows[places].with_columns(pl.lit(None, pl.Boolean).alias(flag) for flag in _FLAGS), []
    for field, is_so, reason in rules:
        if field in _FLAGS:
            end = field.split("_")[1]
            is_so &= pl.col(field).is_null() & _delay(end, is_dated).is_not_null()
            name, value, change = f"{end}_delay", _delay(end, is_dated), pl.when(is_so).then(True).otherwise(field)
        else:
            is_so &= pl.col(field).is_not_null()
            name, value, change = field, pl.col(field), pl.when(is_so).then(None).otherwise(field)
        found.append(
            suspects.filter(is_so).select(
                "line", field=pl.lit(name), value=value.cast(pl.Float64), reason=pl.lit(reason)
            )
        )
        suspects = suspects.with_columns(change.alias(field))
    rows = rows.with_columns(pl.lit(None, pl.Boolean).alias(flag) for flag in _FLAGS)
    changed = {field for (field, *_), hits in zip(rules, found, strict=True) if len(hits)}
    return rows.with_columns(rows[field].scatter(places, suspects[field]) for field in changed), pl.concat(found)


def _rules(is_dated: bool, compared: list[str]) -> Iterator[Rule]:
    if not is_dated:
        yield from ((name, ~pl.col(name).is_between(0, cells.MINUTES_A_DAY), _IS_CODE) for name in _CLOCKS)
    for name in _DURATIONS:
        is_code = pl.col(name).is_in(_CODES) | (pl.col(name).abs() > _MOST_MIN)
        yield name, (is_code | (pl.col(name) == 999) | (pl.col(name) < 0) if name in _TAXIS else is_code), _IS_CODE
    for end, other in _OTHER_END.items():
        stated, agrees = _minutes_of(f"{end}_delay"), _agrees(end, is_dated)
        # These can be true, or true but for a day. It takes the clock or the other end to show that.
        at_other_end = _delay(other, is_dated)
        is_borne_out = (_within_a_day(stated - at_other_end).abs() <= 120) & (at_other_end != stated)
        is_doubtful = (stated == 999) | (stated < _EARLIEST_MIN)
        yield (
            f"{end}_delay",
            is_doubtful & ~pl.coalesce(agrees, is_borne_out, False) | (stated == -99) & ~agrees,
            _IS_CODE,
        )
    lost = _minutes_of("actual_elapsed") - _minutes_of("scheduled_elapsed")
    for end in compared:
        # The elapsed times are a third witness, which can settle whether the clock or the delay is the slip.
        witness = _delay(_OTHER_END[end], is_dated) + (lost if end == "arrival" else -lost)
        differs = ~_agrees(end, is_dated)
        yield end, differs & _is_near(_minutes_of(f"{end}_delay") - witness), _CONTRADICTS
        yield f"{end}_delay", differs & _is_near(_clocked(end, is_dated) - witness), _CONTRADICTS
        yield from ((flag, differs, _CONTRADICTS) for flag in _FLAGS)
    on_the_way = _delay("arrival", is_dated) - _delay("departure", is_dated)
    block = _minutes_of("scheduled_arrival") - _minutes_of("scheduled_departure")
    # Zones differ by whole quarters of an hour.
    is_off = ((block - _minutes_of("scheduled_elapsed")) % 15 != 0) & ~_is_unscheduled(is_dated)
    yield (
        "scheduled_elapsed",
        is_off
        & ((on_the_way - lost).abs() > _SLACK_MIN)
        & ((_minutes_of("actual_elapsed") - on_the_way - block) % 15 == 0),
        _CONTRADICTS,
    )
    for name in _TAXIS:
        yield (
            name,
            (pl.col(name) > pl.col("actual_elapsed")) & (pl.col("actual_elapsed") > 0)
            | (pl.col(name) > cells.MINUTES_A_DAY),
            _CONTRADICTS,
        )
    if is_dated:
        block = pl.coalesce("scheduled_elapsed", pl.when(pl.col("clock_zone").is_not_null() & (block > 0)).then(block))
        is_impossible = (on_the_way < -_MOST_MADE_UP_MIN) | (on_the_way > _MOST_LOST_MIN) | (block + on_the_way <= 0)
        is_impossible |= pl.any_horizontal(_delay(end, is_dated) < _EARLIEST_MIN for end in _OTHER_END)
    else:
        is_impossible = (pl.col("scheduled_elapsed") > 0) & (
            pl.col("scheduled_elapsed") + (on_the_way + 360) % 1440 - 360 <= 0
        )
    is_flown = ~(pl.col("is_cancelled") | pl.col("is_diverted")).fill_null(False)
    yield from ((flag, is_impossible & is_flown, _CONTRADICTS) for flag in _FLAGS)


def _measure_the_same(rows: pl.DataFrame, end: str, is_dated: bool) -> bool:
    """If most rows disagree, the clock is that of another event, such as the take-off, and the delay stands."""
    agrees = rows.head(5000).select(_agrees(end, is_dated)).to_series()
    return agrees.count() < 50 or agrees.sum() > agrees.count() / 2


def _minutes_of(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Int32)


def _is_unscheduled(is_dated: bool) -> pl.Expr:
    """Old files write 0000 at both ends for a schedule that they do not know."""
    return (
        (pl.col("scheduled_departure").fill_null(0) == 0)
        & (pl.col("scheduled_arrival").fill_null(0) == 0)
        & (not is_dated)
    )


def _clocked(end: str, is_dated: bool) -> pl.Expr:
    minutes = _minutes_of(end) - _minutes_of(f"scheduled_{end}")
    return minutes if is_dated else pl.when(~_is_unscheduled(is_dated)).then(_within_a_day(minutes))


def _delay(end: str, is_dated: bool) -> pl.Expr:
    return pl.coalesce(_minutes_of(f"{end}_delay"), _clocked(end, is_dated))


def _agrees(end: str, is_dated: bool) -> pl.Expr:
    """Null unless the row has both a clock and a delay. Some files count an early flight's delay as 0."""
    stated, clocked = _minutes_of(f"{end}_delay"), _clocked(end, is_dated)
    return _is_near(stated - clocked) | (stated == 0) & (clocked < 0) & (clocked > -60)


def _is_near(difference: pl.Expr) -> pl.Expr:
    """But for whole days, and for the hour by which clocks change."""
    size = _within_a_day(difference).abs()
    return (size <= _SLACK_MIN) | (size == 60)


def _within_a_day(minutes: pl.Expr) -> pl.Expr:
    return (minutes + 720) % cells.MINUTES_A_DAY - 720
