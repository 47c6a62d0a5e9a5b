"""From the columns of marts.copula_features to a model's terms."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Any

import numpy as np
import polars as pl

from knockon.ml.copula.families import INDEPENDENT
from knockon.ml.copula.likelihood import MARGIN_INDICES, bins_of
from knockon.ml.copula.model import CONSTANT, MARGINS, Flights, Model, Parameter
from knockon.ml.copula.settings import Terms
from knockon.ml.results import UnusableInput

_FACTOR = re.compile(r"ln\((\w+)\)|(\w+)(?: ?> ?(-?\d+(?:\.\d+)?))?")
# A term that fewer flights have than this cannot be estimated, so such levels are pooled.
_LEAST_FLIGHTS, _LEAST_SHARE = 50, 0.002
_OTHER = "other"


def columns_of(terms: Iterable[str]) -> list[str]:
    """The columns that these terms read, each once."""
    return list(dict.fromkeys(match[1] or match[2] for term in terms if term != CONSTANT for match in _factors(term)))


def evenly(rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """At most so many, evenly spaced, so that every day and airport has its share."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def _factors(term: str) -> list[re.Match[str]]:
    matches = [_FACTOR.fullmatch(factor.strip()) for factor in term.split("*")]
    if not all(matches):
        raise UnusableInput(f"{term!r} is no term. Write a column, ln(column), column>number, or a product of those.")
    return list(filter(None, matches))


@dataclass(frozen=True)
class Encoder:
    """What the training flights say of each column: a number's mean, or a category's levels with the base first."""

    means: dict[str, float]
    levels: dict[str, list[str]]
    seen: dict[str, list[str]]
    expansions: dict[str, list[str]]  # The names of the model's terms for each of the user's.

    def expression(self, name: str) -> pl.Expr:
        if name == CONSTANT:
            return pl.lit(1.0)
        if name.endswith(" unknown"):
            return pl.col(name.removesuffix(" unknown")).is_null()
        column, is_level, level = name.partition("=")
        if is_level:
            is_kept = pl.col(column).is_in([kept for kept in self.levels[column] if kept != _OTHER]).fill_null(False)
            return ~is_kept if level == _OTHER else (pl.col(column) == level).fill_null(False)
        return _number(name).fill_null(self.means[name])

    def flights(self, rows: pl.DataFrame, names: list[str]) -> Flights:
        columns = rows.select(
            *(self.expression(name).cast(pl.Float32).alias(str(i)) for i, name in enumerate(names)),
            pl.first().alias("_"),
        )
        terms = columns.drop("_").to_numpy(order="fortran", writable=True).T
        delays = [rows[f"{margin}_lateness_min"].fill_null(0).to_numpy() for margin in MARGINS]
        clusters = rows["cluster"].to_numpy() if "cluster" in rows.columns else np.zeros(len(rows), dtype=int)
        return Flights(names, terms, bins_of(np.array(delays)), clusters)


def _number(term: str) -> pl.Expr:
    def factor(match: re.Match[str]) -> pl.Expr:
        value = pl.col(match[1] or match[2]).cast(pl.Float64)
        return value.clip(0).log1p() if match[1] else (value - float(match[3])).clip(0) if match[3] else value

    return reduce(mul, map(factor, _factors(term)))


def learn_encoder(rows: pl.DataFrame, terms: list[str]) -> Encoder:
    encoder, least = Encoder({}, {}, {}, {CONSTANT: [CONSTANT]}), max(_LEAST_FLIGHTS, _LEAST_SHARE * len(rows))
    for term in (term for term in terms if term != CONSTANT):
        columns = rows.select(columns_of([term]))
        column = next(
            (column for column in columns if column.dtype in (pl.String, pl.Categorical)), columns.to_series()
        )
        if column.dtype.is_numeric() or column.dtype == pl.Boolean:
            encoder.means[term] = rows.select(_number(term).mean()).item() or 0.0
            is_often_unknown = "*" not in term and least <= column.null_count() <= len(rows) - least
            encoder.expansions[term] = [term, *([f"{column.name} unknown"] if is_often_unknown else [])]
            continue
        if term != column.name:
            raise UnusableInput(f"{column.name} is a category, so the term {term!r} has no meaning.")
        counts = column.drop_nulls().cast(pl.String).value_counts().sort("count", term, descending=[True, False])
        levels = [level for level, count in counts.iter_rows() if count >= least and level != _OTHER]
        pooled = len(rows) - counts.filter(pl.col(term).is_in(levels))["count"].sum()
        encoder.levels[term], encoder.seen[term] = levels + [_OTHER] * bool(pooled >= least), counts[term].to_list()
        encoder.expansions[term] = [f"{term}={level}" for level in encoder.levels[term][1:]]
    return encoder


@dataclass(frozen=True)
class Design:
    """Each equation's usable terms, and the names of those that were dropped, with why."""

    equations: dict[str, list[str]]
    shared: list[str]
    dropped: dict[str, str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.equations.values() for name in names))

    def model(self, family: str, *, varies: bool = False, shares: bool = True, draws: int = 32) -> Model:
        """`varies` lets the dependence differ by flight. Without `shares`, the margins have nothing in common."""
        equations = dict(self.equations)
        equations["dependence"] = [] if family == INDEPENDENT else equations["dependence"][: None if varies else 1]
        if not shares:
            equations["both_random"] = []
        places: dict[Any, list[tuple[str, str]]] = {}
        for equation, names in equations.items():
            prefix = {"departure": "origin_", "arrival": "dest_"}.get(equation)
            for name in names:
                common = name.replace(prefix, "", 1) if prefix and shares else ""
                is_shared = common and not name.endswith(" unknown") and common.partition("=")[0] in self.shared
                places.setdefault(common if is_shared else (equation, name), []).append((equation, name))
        return Model(family, tuple(Parameter(tuple(own)) for own in places.values()), draws=draws)


def choose_terms(rows: pl.DataFrame, terms: Terms, encoder: Encoder) -> Design:
    """Expand the user's terms, and drop those that are constant or that the ones before them explain."""
    wanted = terms.model_dump(exclude={"shared", "thresholds"})
    wanted |= {f"{margin}_{index}": terms.thresholds for margin in MARGINS for index in MARGIN_INDICES[2:]}
    everything = list(dict.fromkeys(name for names in encoder.expansions.values() for name in names))
    sample = encoder.flights(rows.sample(min(len(rows), 100_000), seed=0), everything).terms.astype(float)
    gram = sample @ sample.T
    dropped = {term: "constant" for term, names in encoder.expansions.items() if not names}
    equations = {}
    for equation, chosen in wanted.items():
        kept = [] if equation.endswith("_random") else [0]
        for name in dict.fromkeys(name for term in chosen for name in encoder.expansions[term]):
            index = everything.index(name)
            left = gram[index, index] - gram[index, kept] @ np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, index])
            if left > 1e-7 * gram[index, index]:
                kept.append(index)
            elif name != CONSTANT:
                dropped[name] = "constant" if np.ptp(sample[index]) == 0 else "collinear"
        equations[equation] = [everything[index] for index in kept]
    return Design(equations, terms.shared, dropped)
