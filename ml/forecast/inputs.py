"""Everything that a forecast reads of a case, as columns."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.forecast.conditions import Columns, Upstream, conditions, tells_of_today
from knockon.ml.forecast.legs import NO_LEG, Cases, Legs
from knockon.ml.forecast.rolling import by_rule

FARTHEST_MIN = 48 * 60  # Every longer lead counts as this one.
_STATE_LASTS_MIN = 25 * 60  # For a later flight, the state of the airports counts as unknown.
_EARLIER_LEGS = 3
_OLDEST_REPORT_MIN = 180


@dataclass(frozen=True)
class Records:
    """The flights of some days with the weeks before them, and their airports' weather."""

    legs: Legs
    observed: pl.DataFrame  # airport, known_minute and measures.
    tafs: pl.DataFrame  # airport, known_minute, slot_minute and measures.


@dataclass(frozen=True)
class Gaps:
    """What a training case goes without, as some feeds do."""

    since: np.ndarray  # No earlier event is loaded.
    weather: np.ndarray
    take_offs: np.ndarray

    @classmethod
    def none(cls, count: int) -> Gaps:
        return cls(np.zeros(count, np.int64), np.zeros(count, bool), np.zeros(count, bool))


def needs_tail(name: str) -> bool:
    """BTS gives most cancelled flights no aircraft, so these would give a cancellation away."""
    return name.startswith(("aircraft_", "earlier_", "held_")) or name.endswith("_own")


def read_inputs(records: Records, cases: Cases, upstream: Upstream, gaps: Gaps | None = None) -> Columns:
    """NaN is unknown."""
    gaps, legs = gaps or Gaps.none(len(cases)), records.legs
    columns = _flight(cases) | _aircraft(cases) | conditions(cases, upstream, gaps.since) | _weather(records, cases)
    lacks_tail = cases.hides_tail | ~legs.has_tail[cases.leg]
    lacks_take_offs = gaps.take_offs | ~legs.reports_take_off[cases.leg]
    is_far = cases.chains.now < -_STATE_LASTS_MIN
    for name, values in columns.items():
        columns[name] = values = np.array(values, np.float32)
        if tells_of_today(name):
            values[is_far] = np.nan
        if needs_tail(name):
            values[lacks_tail] = np.nan
        elif name.startswith(("took_off_", "flew_", "taxiing_")):
            values[lacks_take_offs] = np.nan
        elif name.startswith("weather_"):
            values[gaps.weather] = np.nan
    flags = {"aircraft_is_known": ~lacks_tail, "take_offs_are_known": ~lacks_take_offs}
    return columns | {name: flag.astype(np.float32) for name, flag in flags.items()}


def _flight(cases: Cases) -> Columns:
    legs, leg, chains = cases.legs, cases.leg, cases.chains
    (north, east), (dest_north, dest_east) = (
        [legs.rows[f"{end}_{axis}"].to_numpy()[leg] for axis in ("latitude", "longitude")] for end in ("origin", "dest")
    )
    eastwards = (dest_east - east + 180) % 360 - 180
    miles = 69 * np.hypot(dest_north - north, eastwards * np.cos(np.radians(north + dest_north) / 2))
    lead, has_left = np.minimum(-chains.now, FARTHEST_MIN), ~np.isnan(chains.left)
    is_airborne, local = legs.wheels_off[leg] < cases.issue, legs.local[leg]
    taxi = np.where(is_airborne, legs.wheels_off[leg], cases.now) - legs.gate_out[leg]
    clocks = {"departure": local, "arrival": local + chains.block + 4 * eastwards}
    turns = {name: 2 * np.pi * (np.float64(minute) % 1440) / 1440 for name, minute in clocks.items()}
    weekday = (local // 1440 + 3) % 7
    return {
        "lead": lead.clip(0),
        "lead_far": lead.clip(0) / 200,
        "is_due": lead <= 0,
        "is_overdue": (lead < 0) & ~has_left,  # Many flights leave on the very minute.
        "overdue": np.where(has_left, 0, -lead.clip(max=0)),
        "has_left": has_left,
        "left_delay": chains.left,
        "under_way_beyond_block": np.where(has_left, chains.now - chains.left - chains.block, np.nan),
        "took_off_already": is_airborne,
        "took_off_after": np.where(has_left, taxi, np.nan),
        "block": chains.block / 30,
        "block_slack": np.clip(chains.block - 40 - miles / 8 + eastwards / 2, -60, 60),
        "eastwards": eastwards / 5,
        "northwards": (dest_north - north) / 5,
        **{f"{name}_{wave.__name__}": wave(turn) for name, turn in turns.items() for wave in (np.sin, np.cos)},
        **{f"departure_{wave.__name__}_twice": wave(2 * turns["departure"]) for wave in (np.sin, np.cos)},
        **{f"weekday_{day}": weekday == day for day in range(7)},
    }


def _aircraft(cases: Cases) -> Columns:
    """`aircraft_` columns describe the plan. `earlier_` ones tell how its legs have gone, which draws would change."""
    legs, chains, issue = cases.legs, cases.chains, cases.issue
    departure, arrival = by_rule(chains)
    has_inbound, waits = cases.inbound != NO_LEG, cases.parent != NO_LEG
    expected = np.where(waits, arrival[cases.parent] - chains.ground, chains.landed)
    columns = {
        "aircraft_has_inbound": has_inbound,
        "aircraft_ground": chains.ground.clip(-60, 600),
        "aircraft_tight_ground": chains.ground.clip(10, 70) / 20,
        "earlier_is_awaited": waits,
        "earlier_has_left": has_inbound & (legs.gate_out[cases.inbound] < issue),
        "earlier_shortfall": np.clip(expected + chains.needed_ground, -240, None),
        "earlier_rule_departure": departure,
        "earlier_rule_arrival": arrival,
    }
    earlier = cases.inbound
    for count in range(1, _EARLIER_LEGS + 1):
        exists = earlier != NO_LEG
        for event, actual, due in (("out", legs.gate_out, legs.due_out), ("in", legs.gate_in, legs.due_in)):
            is_known = exists & (actual[earlier] < issue)
            columns[f"earlier_{count}_{event}_delay"] = np.where(is_known, actual[earlier] - due[earlier], np.nan)
        ago = np.minimum(legs.due_out[cases.leg] - legs.due_out[earlier], 1440) / 100
        columns[f"earlier_{count}_ago"] = np.where(exists, ago, np.nan)
        earlier = np.where(exists, legs.inbound(earlier, issue), NO_LEG)
    return columns


def _weather(records: Records, cases: Cases) -> Columns:
    """Each end's last finished hour, and what its newest TAF says of the time at which the flight is due there."""
    columns: Columns = {}
    legs, names = records.legs, pl.Series(records.legs.airports, dtype=pl.String)
    for end, airport, due in (("origin", legs.origin, legs.due_out), ("dest", legs.dest, legs.due_in)):
        asked = pl.DataFrame(
            {
                "airport": names.gather(airport[cases.leg]),
                "known_minute": cases.issue,
                "slot_minute": np.maximum(due[cases.leg], cases.issue) // 30 * 30,
            }
        ).with_row_index()
        for kind, reports, keys, oldest in (
            ("observed", records.observed, ["airport"], _OLDEST_REPORT_MIN),
            ("taf", records.tafs, ["airport", "slot_minute"], None),
        ):
            if reports.is_empty():
                continue
            found = (
                asked.sort("known_minute")
                .join_asof(
                    reports.sort("known_minute"), on="known_minute", by=keys, tolerance=oldest, check_sortedness=False
                )
                .sort("index")
                .drop(asked.columns)
            )
            columns |= {f"weather_{end}_{kind}_{each.name}": each.cast(pl.Float32).to_numpy() for each in found}
    return columns
