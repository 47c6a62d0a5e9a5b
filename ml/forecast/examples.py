"""Draws the cases that a model learns from, with what became of them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date

import numpy as np

from knockon.ml.forecast.conditions import Columns, Upstream
from knockon.ml.forecast.inputs import FARTHEST_MIN, Gaps, Records, read_inputs
from knockon.ml.forecast.legs import NEVER, NO_LEG, Cases, Chains
from knockon.ml.forecast.model import Names, day_and_hour

# Ranges of the minutes from the issue to the scheduled departure, and the share of cases in each.
_LEADS = {
    (-720, -240): 0.04,
    (-240, 0): 0.22,
    (0, 1): 0.1,
    (1, 120): 0.22,
    (120, 480): 0.28,
    (480, 1500): 0.1,
    (1500, 2 * FARTHEST_MIN): 0.04,
}
_WITH_A_GAP, _WITHOUT_TAIL = 0.05, 0.2


@dataclass(frozen=True)
class Examples:
    columns: Columns
    codes: np.ndarray
    chains: Chains
    # `departure`, `arrival` and the inbound leg's `landed`, in minutes after they were due; and `cancelled`.
    outcomes: Columns
    places: np.ndarray  # Cases × (origin, dest) × (airport and day, airport and hour).
    flight_id: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)


def outcomes_of(cases: Cases) -> Columns:
    legs, leg = cases.legs, cases.leg
    is_cancelled = legs.cancelled[leg] < NEVER

    def minutes(actual: np.ndarray, due: np.ndarray, counts: np.ndarray) -> np.ndarray:
        return np.where(counts & (actual < NEVER) & (due < NEVER), actual - due, np.nan).astype(np.float32)

    return {
        "departure": minutes(legs.gate_out[leg], legs.due_out[leg], ~is_cancelled),
        "arrival": minutes(legs.gate_in[leg], legs.due_in[leg], ~is_cancelled),
        "landed": minutes(legs.gate_in[cases.inbound], legs.due_out[leg], cases.inbound != NO_LEG),
        "cancelled": np.where(is_cancelled | (legs.gate_out[leg] < NEVER), is_cancelled, np.nan).astype(np.float32),
    }


def legs_between(records: Records, first: date, last: date) -> np.ndarray:
    return np.flatnonzero(records.legs.rows["flight_date"].is_between(first, last).to_numpy())


def draw_examples(
    records: Records, flights: np.ndarray, rate: float, names: Names, upstream: Upstream, random: np.random.Generator
) -> Examples:
    """`rate` instants for each of these legs. They follow from the schedule alone, so none hints at the outcome."""
    leg = random.choice(flights, max(round(rate * len(flights)), 100))
    ranges = np.array(list(_LEADS))[random.choice(len(_LEADS), len(leg), p=list(_LEADS.values()))]
    issue = records.legs.due_out[leg] - random.integers(*ranges.T)
    cases = Cases.of(records.legs, leg, issue, random.random(len(leg)) < _WITHOUT_TAIL)
    # The cases of one instant share their gaps, as an aircraft's legs would in a feed.
    luck = random.random((4, 1440))[:, cases.issue % 1440]
    since = np.where(luck[0] < _WITH_A_GAP, cases.issue - 1440 * luck[1], 0).astype(np.int64)
    columns = read_inputs(records, cases, upstream, Gaps(since, luck[2] < 2 * _WITH_A_GAP, luck[3] < _WITH_A_GAP))
    legs, outcomes = records.legs, outcomes_of(cases)
    # An earlier leg is a case only because it has an aircraft, which says that it is seldom cancelled.
    outcomes["cancelled"][~cases.is_asked] = np.nan
    codes, due = names.codes(cases), np.stack([legs.due_out[cases.leg], legs.due_in[cases.leg]], axis=1)
    slots = np.stack(day_and_hour(due), axis=2).astype(np.int64)
    places = (slots << 16) + codes[:, 1:, None]
    columns = {name: values.clip(-60_000, 60_000).astype(np.float16) for name, values in columns.items()}
    return Examples(columns, codes, cases.chains, outcomes, places, legs.rows["flight_id"].to_numpy()[cases.leg])


def joined(parts: Sequence[Examples]) -> Examples:
    """It empties the parts, so that their columns are never held twice."""
    firsts = np.cumsum([0, *map(len, parts)])

    def stacked(each: list[Columns]) -> Columns:
        names = dict.fromkeys(name for columns in each for name in columns)
        return {
            name: np.concatenate(
                [
                    columns.pop(name) if name in columns else np.full(len(part), np.nan, np.float16)
                    for part, columns in zip(parts, each, strict=True)
                ]
            )
            for name in names
        }

    chains = stacked([{field.name: getattr(part.chains, field.name) for field in fields(Chains)} for part in parts])
    chains["parent"] += np.repeat(firsts[:-1], np.diff(firsts)) * (chains["parent"] != NO_LEG)
    return Examples(
        stacked([part.columns for part in parts]),
        np.concatenate([part.codes for part in parts]),
        Chains(**chains),
        stacked([part.outcomes for part in parts]),
        np.concatenate([part.places for part in parts]),
        np.concatenate([part.flight_id for part in parts]),
    )
