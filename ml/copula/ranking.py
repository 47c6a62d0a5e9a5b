"""Fits each family, and ranks them by BIC."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import chdtrc

from knockon.ml.copula.design import Design, Encoder
from knockon.ml.copula.families import INDEPENDENT
from knockon.ml.copula.fitting import Fit, fit, refined, standard_errors
from knockon.ml.copula.model import Flights
from knockon.ml.copula.settings import CopulaSettings
from knockon.ml.parallel import spread

MOST_AT_ONCE = 300_000
_RANKING_SAMPLE = 30_000


@dataclass(frozen=True)
class Tried:
    fit: Fit
    dependence: str  # `none`, `separate` (nor any shared coefficient), `constant` or `varying`.
    ranking: Fit  # The same, before it was refined on all flights.
    is_from_sample: bool
    is_selected: bool = False
    errors: np.ndarray | None = None  # Standard errors, for the selected fit and the separate margins.


@dataclass(frozen=True)
class Contest:
    design: Design
    settings: CopulaSettings
    penalty: float
    # A joint fit bends the margins to suit the copula. Where each margin's own chances matter most, they are held.
    holds_margins: bool
    say: Callable[[str], None]

    def ranked(self, flights: Flights, margins: Fit | None = None) -> list[Tried]:
        """Of many flights, a sample estimates each model and all of them judge it. The best is then fitted on all."""
        sample = flights if len(flights) <= 3 * _RANKING_SAMPLE else flights.sample(_RANKING_SAMPLE)

        def judged(own: Fit, dependence: str) -> Tried:
            if own.flights != len(flights):
                own = replace(own, log_likelihood=own.model.evaluate(own.values, flights)[0], flights=len(flights))
            return Tried(own, dependence, own, sample is not flights)

        self.say("independent margins")
        separate, tied = (
            self.design.model(INDEPENDENT, shares=shares, draws=self.settings.draws) for shares in (False, True)
        )
        tried = [judged(margins or fit(separate, sample, penalty=self.penalty), "separate")]
        if tied != separate:
            tried.append(judged(fit(tied, sample, tried[0].fit, penalty=self.penalty), "none"))
        base = len(tried) - 1
        for fits in spread(partial(self._fit_family, sample, tried[base].fit), self.settings.families):
            tried += [judged(own, dependence) for dependence, own in fits.items()]
        best = min(range(len(tried)), key=lambda index: (not tried[index].fit.has_converged, tried[index].fit.bic))
        for index in sorted({0, base * self.holds_margins, best}) if sample is not flights else ():
            own = tried[index].fit
            held = tried[base].fit if own.margins else None
            own = own if index == 0 and margins else fit(own.model, flights, own, held, self.penalty)
            tried[index] = replace(tried[index], fit=own, is_from_sample=False)
        return [replace(each, is_selected=index == best) for index, each in enumerate(tried)]

    def _fit_family(self, flights: Flights, margins: Fit, family: str) -> dict[str, Fit]:
        self.say(family)
        held, model = (
            margins if self.holds_margins else None,
            partial(self.design.model, family, draws=self.settings.draws),
        )
        fits = {"constant": fit(model(), flights, margins, held, self.penalty)}
        if len(self.design.equations["dependence"]) > 1:
            start = fits["constant"] if fits["constant"].has_converged else margins
            fits["varying"] = fit(model(varies=True), flights, start, held, self.penalty)
        return fits


def completed(tried: list[Tried], sample: Flights, encoder: Encoder, rows: pl.DataFrame | None) -> list[Tried]:
    """The selected fit and the separate margins get standard errors, after a step on all `rows` if those are given."""
    shown = [index for index, each in enumerate(tried) if each.fit.has_converged and (index == 0 or each.is_selected)]
    fits, tried = [tried[index].fit for index in shown], tried.copy()
    if rows is None:
        results = [(own, standard_errors(own, sample)) for own in fits]
    else:
        results = refined(fits, sample, (encoder.flights(batch, sample.names) for batch in _whole_clusters(rows)))
        grown = len(rows) / len(sample)
        for index, each in enumerate(tried):
            own = replace(each.fit, log_likelihood=each.fit.log_likelihood * grown, flights=len(rows))
            tried[index] = replace(each, fit=own, is_from_sample=True)
        # The sample is a little luckier or unluckier than all flights, and equally so under every model.
        luck = results[-1][0].log_likelihood - tried[shown[-1]].fit.log_likelihood
        tried = [replace(each, fit=replace(each.fit, log_likelihood=each.fit.log_likelihood + luck)) for each in tried]
    for index, (own, errors) in zip(shown, results, strict=True):
        tried[index] = replace(tried[index], fit=own, errors=errors, is_from_sample=False)
    return tried


def _whole_clusters(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    clusters = rows["cluster"].to_numpy()
    starts = np.unique(np.searchsorted(clusters, clusters[:: MOST_AT_ONCE // 3])).tolist()
    return (rows[first:end] for first, end in zip(starts, [*starts[1:], len(rows)], strict=True))


def fits_table(tried: list[Tried], flights: Flights, held_out: Flights) -> pl.DataFrame:
    """A fit that did not converge is listed as such, without figures."""
    rows, sample = [], flights.sample(20_000)
    independent = [each.ranking for each in tried if each.fit.model.family == INDEPENDENT]
    for position, each in enumerate(tried):
        own = each.fit
        row = {
            "family": own.model.family,
            "dependence": each.dependence,
            "parameters": len(own.values),
            "flights": own.flights,
        }
        row |= {"has_converged": own.has_converged, "is_selected": each.is_selected}
        row["is_from_sample"] = each.is_from_sample
        if own.has_converged:
            tau = own.model.tau(own.values, sample)
            row |= {"log_likelihood": own.log_likelihood, "bic": own.bic, "kendall_tau": tau.mean()}
            row |= {"kendall_tau_low": np.quantile(tau, 0.05), "kendall_tau_high": np.quantile(tau, 0.95)}
            row["held_out_log_likelihood_per_flight"] = own.model.evaluate(own.values, held_out)[0] / len(held_out)
            # Each is tested against the model that it extends, or for shared coefficients, restricts.
            other = {"none": independent[0], "constant": independent[-1], "varying": tried[position - 1].ranking}.get(
                each.dependence
            )
            if other is not None and other.has_converged and (freedom := len(own.values) - len(other.values)):
                statistic = max(2 * (each.ranking.log_likelihood - other.log_likelihood) * np.sign(freedom), 0)
                row |= {
                    "likelihood_ratio": float(statistic),
                    "likelihood_ratio_p_value": chdtrc(abs(freedom), statistic),
                }
        rows.append(row)
    return pl.DataFrame(rows, infer_schema_length=None)
