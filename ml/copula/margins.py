"""Which margins a fit has. To predict, the usual rate, the terms and a neural network compete on held-out days."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from knockon.ml.copula.design import Design, Encoder, choose_terms, columns_of, evenly, learn_encoder
from knockon.ml.copula.families import INDEPENDENT
from knockon.ml.copula.fitting import Fit, fit
from knockon.ml.copula.model import LEARNED, Flights
from knockon.ml.copula.ranking import MOST_AT_ONCE
from knockon.ml.copula.settings import PREDICT, SCHEDULE_COLUMNS, Terms
from knockon.ml.results import JobResult

if TYPE_CHECKING:
    from knockon.ml.copula.learned import Learned

# The held-out days are in another season than most that it learns from.
NETWORK_COLUMNS = sorted({*columns_of(PREDICT.used()), *SCHEDULE_COLUMNS} - {"season"})
_FLIGHTS_FOR_A_NETWORK, _FLIGHTS_FOR_TERMS = 10_000, 50_000  # Between these, either can be the better.
_HELD_OUT_EVERY = 8  # Days. Not seven, which would hold out one weekday.


@dataclass(frozen=True)
class Margins:
    encoder: Encoder
    design: Design
    learned: Learned | None = None

    @classmethod
    def of(cls, rows: pl.DataFrame, terms: Terms) -> Margins:
        encoder = learn_encoder(sample := evenly(rows, MOST_AT_ONCE), terms.used())
        return cls(encoder, choose_terms(sample, terms, encoder))

    @classmethod
    def of_network(cls, rows: pl.DataFrame, learned: Learned, dependence: list[str]) -> Margins:
        plain = cls.of(rows, Terms(dependence=dependence))
        plain.encoder.means.update(dict.fromkeys(LEARNED.values(), 0.0))
        equations = plain.design.equations | {equation: [term] for equation, term in LEARNED.items()}
        return cls(plain.encoder, Design(equations, [], plain.design.dropped), learned)

    def prepared(self, rows: pl.DataFrame) -> pl.DataFrame:
        return self.learned.added_to(rows) if self.learned else rows

    def fixed(self, flights: Flights) -> Fit | None:
        """A network's margins are taken as they are."""
        if self.learned is None:
            return None
        model = self.design.model(INDEPENDENT)
        values = np.ones(len(model.parameters))
        return Fit(model, values, model.evaluate(values, flights)[0], True, len(flights))

    def score(self, training: pl.DataFrame, validation: pl.DataFrame) -> float:
        """The log-likelihood of a held-out flight."""
        flights = self.encoder.flights(self.prepared(validation), self.design.names)
        fitted = self.fixed(flights) or fit(
            self.design.model(INDEPENDENT), self.encoder.flights(training, self.design.names), penalty=1
        )
        return fitted.model.evaluate(fitted.values, flights)[0] / len(flights)


def choose_margins(result: JobResult, rows: pl.DataFrame, terms: Terms, has_own_terms: bool, seed: int) -> Margins:
    """With terms of the user's own, no network competes."""
    days_left = rows.select(pl.col("flight_date").rank("dense", descending=True) - 1).to_series().to_numpy()
    # A single day has only its airports to hold out.
    is_held_out = days_left % _HELD_OUT_EVERY == 0 if days_left.any() else rows["cluster"].to_numpy() % 4 == 0
    if is_held_out.all():
        is_held_out = np.arange(len(rows)) % 4 == 0
    candidates = {"the usual rate": Margins.of(rows, Terms(dependence=terms.dependence))}
    if has_own_terms or len(rows) < _FLIGHTS_FOR_TERMS:
        candidates["terms"] = Margins.of(rows, terms)
    if not has_own_terms and len(rows) >= _FLIGHTS_FOR_A_NETWORK:
        from knockon.ml.copula.learned import learn_margins

        learned = learn_margins(rows, is_held_out, NETWORK_COLUMNS, seed)
        candidates["a neural network"] = Margins.of_network(rows, learned, terms.dependence)
    places = (np.flatnonzero(part) for part in (~is_held_out, is_held_out))
    training, validation = (rows[part[:: len(part) // _FLIGHTS_FOR_TERMS + 1]] for part in places)
    scores = {name: margins.score(training, validation) for name, margins in candidates.items()}
    for name, score in scores.items():
        result.measure(name, "validation", log_likelihood_per_flight=score)
    best = max(scores, key=scores.__getitem__)
    result.find("usual_rate_won" if best == "the usual rate" else "margins", margins=best, scores=scores)
    return candidates[best]
