from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from copula_draws import STATSMODELS, THETAS, TRUTH, design, draw, uniforms
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.stats import kendalltau
from statsmodels.miscmodels.ordinal_model import OrderedModel

from knockon.ml.copula import fitting
from knockon.ml.copula.design import choose_terms, learn_encoder
from knockon.ml.copula.families import FAMILIES
from knockon.ml.copula.fitting import fit, standard_errors
from knockon.ml.copula.likelihood import Likelihood, bins_of, indices_of
from knockon.ml.copula.margins import choose_margins
from knockon.ml.copula.model import Model, Parameter
from knockon.ml.copula.settings import Terms
from knockon.ml.results import JobResult, UnusableInput


def by_place(model, values):
    return {
        place: value for parameter, value in zip(model.parameters, values, strict=True) for place in parameter.places
    }


def test_a_bin_includes_its_lower_end():
    assert bins_of(np.array([-20, 4, 5, 14, 15, 59, 60])).tolist() == [0, 0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("family", STATSMODELS)
def test_copula_values_agree_with_statsmodels(family):
    points = np.random.default_rng(0).random((50, 2))
    ours = FAMILIES[family].surface(*points.T, np.full(50, THETAS[family]))[0]
    np.testing.assert_allclose(ours, STATSMODELS[family](THETAS[family]).cdf(points), atol=1e-8)


@pytest.mark.parametrize("family", FAMILIES)
def test_kendalls_tau_matches_a_sample(family):
    sample = uniforms(family, THETAS[family], 20_000, np.random.default_rng(0))
    assert FAMILIES[family].tau(np.array(THETAS[family])) == pytest.approx(kendalltau(*sample)[0], abs=0.012)


@given(st.sampled_from(list(FAMILIES)), st.integers(0, 10**6), st.sampled_from([1, 10, 100]))
def test_cells_sum_to_one_and_the_likelihood_stays_finite(family, seed, wildness):
    random = np.random.default_rng(seed)
    indices = random.normal(0, wildness, (11, 50)) * np.array([30, 0.3, 1, 1, 1] * 2 + [1])[:, None]
    likelihood, bins = Likelihood(family), random.integers(0, 6, (2, 50))
    cells = likelihood.cells(indices, None)
    np.testing.assert_allclose(cells.sum(axis=(0, 1)), 1, atol=1e-9)
    np.testing.assert_allclose(cells[bins[0], bins[1], range(50)], likelihood.chance(indices, bins, None)[0], atol=1e-9)
    assert all(np.isfinite(part).all() for part in likelihood.log_chance(indices, bins, None))


@pytest.mark.parametrize("family", [*FAMILIES, "independent"])
def test_gradient_and_curvature_agree_with_differences(family):
    terms = {
        "arrival": ["x1"],
        "arrival_shift_15": ["x1"],
        "dependence": ["x2"],
        "both_random": ["constant"],
        "arrival_random": ["x1"],
    }
    model, flights = design(["x1"], **terms).model(family, varies=True, draws=8), draw("gaussian", 200, 0)
    values = fitting._starting_values(model, None) + 0.1
    np.testing.assert_allclose(
        model.evaluate(values, flights)[1],
        approx_fprime(values, lambda v: model.evaluate(v, flights)[0], 1e-6),
        rtol=1e-3,
        atol=1e-3,
    )
    np.testing.assert_allclose(
        model.information(values, flights),
        -approx_fprime(values, lambda v: model.evaluate(v, flights)[1], 1e-6),
        rtol=1e-2,
        atol=1e-2,
    )


def test_a_plain_margin_equals_statsmodels_ordered_model():
    flights = draw("independent", 3000, 1)
    places = [("departure", name) for name in flights.names]
    places += [(f"departure_{index}", "constant") for index in ("scale", "shift_10", "shift_15", "shift_30")]
    ours = fit(Model("independent", tuple(Parameter((place,)) for place in places), margins=1), flights)
    theirs = OrderedModel(flights.bins[0], flights.terms[1:].T.astype(float), distr="logit").fit(
        method="bfgs", disp=False
    )
    assert ours.log_likelihood == pytest.approx(theirs.llf, abs=1e-3)
    np.testing.assert_allclose(ours.values[1:3] / np.exp(ours.values[3]), theirs.params[:2], atol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.slow
def test_the_true_family_wins_and_its_parameters_are_recovered(family):
    flights = draw(family, 15_000, 2)
    # FGM's weak dependence looks like Frank's in any sample that a test can afford.
    fits = {
        name: fit(design().model(name), flights)
        for name in [*FAMILIES, "independent"]
        if (family, name) != ("fgm", "frank")
    }
    assert min(fits, key=lambda name: fits[name].bic) == family
    best = fits[family]
    values, errors = by_place(best.model, best.values), by_place(best.model, standard_errors(best, flights))
    assert best.has_converged
    assert all(abs(values[place] - truth) < 3.5 * errors[place] for place, truth in TRUTH.items())
    assert FAMILIES[family].link(np.array(values["dependence", "constant"]))[0] == pytest.approx(
        THETAS[family], rel=0.1
    )


@pytest.mark.slow
def test_intervals_cover_about_95_percent_even_when_flights_repeat_within_a_day():
    covered, model = [], design().model("joe")
    for seed in range(40):
        flights = draw("joe", 1500, seed).take(np.repeat(np.arange(1500), 2))
        fitted = fit(model, flights)
        values, errors = by_place(model, fitted.values), by_place(model, standard_errors(fitted, flights))
        covered += [abs(values[place] - truth) < 1.96 * errors[place] for place, truth in TRUTH.items()]
    assert 0.91 < np.mean(covered) < 0.985


def test_a_random_parameter_is_recovered():
    model = design(both_random=["constant"]).model("independent", draws=16)
    assert abs(
        by_place(model, fit(model, draw("independent", 8000, 3, shared_spread=20)).values)["both_random", "constant"]
    ) == pytest.approx(20, rel=0.1)


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_STEPS", 1)
    assert not fit(design().model("joe"), draw("joe", 2000, 0)).has_converged


def test_constant_and_collinear_terms_are_dropped_by_name():
    x = np.random.default_rng(0).normal(size=500)
    rows = pl.DataFrame(
        {
            "a": x,
            "b": 2 * x + 1,
            "c": 1.0,
            "kind": ["p", "q"] * 250,
            "departure_lateness_min": 0,
            "arrival_lateness_min": 0,
        }
    )
    terms = Terms(departure=["a", "b", "c", "kind"])
    chosen = choose_terms(rows, terms, learn_encoder(rows, terms.used()))
    assert (chosen.equations["departure"], chosen.dropped) == (
        ["constant", "a", "kind=q"],
        {"b": "collinear", "c": "constant"},
    )


def test_a_product_term_multiplies_its_factors_and_a_missing_one_takes_the_mean():
    rows = pl.DataFrame({"a": [0.0, 3, 8, None], "b": [5.0, 1, 4, 9], "word": ["x", "y", "x", "y"]})
    encoder = learn_encoder(rows, ["ln(a)*b>2"])
    product = 2 * np.log(9)
    np.testing.assert_allclose(rows.select(encoder.expression("ln(a)*b>2")).to_series(), [0, 0, product, product / 3])
    with pytest.raises(UnusableInput, match="word is a category"):
        learn_encoder(rows, ["a*word"])


def test_a_prior_holds_a_term_that_separates_its_flights():
    flights = draw("independent", 3000, 0)
    rare = (flights.bins[0] == 0) & (np.arange(3000) % 40 == 0)
    flights = replace(flights, names=[*flights.names, "rare"], terms=np.vstack([flights.terms, rare]))
    plain = design().model("independent")
    model = replace(plain, parameters=(*plain.parameters, Parameter((("departure", "rare"),))))
    free, held = (fit(model, flights, penalty=penalty) for penalty in (0, 1))
    assert free.values[-1] < -80 < held.values[-1] < 0
    assert standard_errors(held, flights)[-1] > 3


def test_one_step_on_all_flights_reaches_their_maximum():
    flights, model = draw("joe", 24_000, 1), design().model("joe")
    flights = replace(flights, clusters=np.arange(24_000) // 100)
    sample, whole = flights.sample(8000), fit(model, flights)
    batches = (flights.take(slice(first, first + 6000)) for first in range(0, 24_000, 6000))
    [(stepped, errors)] = fitting.refined([fit(model, sample)], sample, batches)
    assert errors == pytest.approx(standard_errors(whole, flights), rel=0.2)
    assert (np.abs(stepped.values - whole.values) < 0.5 * errors).all()
    assert stepped.log_likelihood == pytest.approx(whole.log_likelihood, abs=3)


@given(st.integers(0, 1000))
def test_any_chances_of_the_bins_have_their_indices(seed):
    chances = np.random.default_rng(seed).dirichlet(np.ones(6), (2, 5)).transpose(0, 2, 1)
    cells = Likelihood("independent").cells(np.vstack([indices_of(margin) for margin in chances]), None)
    np.testing.assert_allclose([cells.sum(axis=1), cells.sum(axis=0)], chances, atol=1e-5)


def test_the_usual_rate_is_served_when_the_terms_tell_nothing():
    random, result = np.random.default_rng(0), JobResult()
    numbers = {f"x{index}": random.normal(size=2000) for index in range(20)}
    delays = {f"{end}_lateness_min": random.exponential(20, 2000) for end in ("departure", "arrival")}
    rows = pl.DataFrame(numbers | delays | {"flight_date": np.arange(2000) // 125})
    margins = choose_margins(result, rows, Terms(departure=[*numbers], arrival=[*numbers]), True, 0)
    assert (margins.design.names, result.findings[0].kind) == (["constant"], "usual_rate_won")
