"""The `copula` jobs: fit, score planned flights, try scenarios."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from knockon.flows.declaring import Dated, Job, PaperJob
from knockon.flows.findings import Listing, Wording
from knockon.flows.jobs.forecast import Forecast
from knockon.flows.ledger.models import StoredModel, models_of, stored_models
from knockon.flows.ledger.run import Recorded, Run
from knockon.flows.options import (
    AnyPath,
    DateOrder,
    Encoding,
    Frame,
    Moment,
    Option,
    assignments,
    checked,
    instant,
    path_or_frame,
)
from knockon.flows.period import ALL_DAYS
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.warehouse.digests import sha256_of
from knockon.warehouse.errors import KnockonError, WrongCall

if TYPE_CHECKING:
    from knockon.flows.inputs.legs import Present
    from knockon.ml.results import JobResult
    from knockon.warehouse.settings import FileHints

_SCENARIO_FLIGHTS = 20_000
_LOCAL_LAG = timedelta(hours=12)  # The most that a local date lags behind UTC.
_CUT = "Only flights from {first} on are used: max_flights under [copula] is {most:,}."


@dataclass(frozen=True, kw_only=True)
class Copula(PaperJob):
    """Fit the joint model of departure and arrival delay."""

    command = "copula"
    writes = {
        "copula_fits": None,
        "copula_coefficients": None,
        "copula_effects": None,
        "copula_calibration": None,
        "flight_delay_predictions": 3,
    }
    headlines = ("arriving_late", "usual_rate_won")
    wording = Wording(
        cut=_CUT,
        fit="To {purpose}: {family} (dependence: {dependence}) has the best BIC of {fits} fits on {flights:,} flights; "
        "Kendall's tau is {kendall_tau:.2f}.",
        held_out="  On {flights:,} held-out flights, its log-likelihood is {log_likelihood:.3f} a flight, against "
        "{independent:.3f} for independent margins.",
        not_converged="  Did not converge, and so not used: {fits}.",
        no_weather="  No weather is loaded for these flights, so it is fitted without.",
        dropped_terms="  Dropped terms: {terms}.",
        effects=Listing(
            "Largest other effects on the chance of arriving late:",
            {"Term": "{term}", "Change": "{change}", "Points": "{points:+.1f}"},
        ),
        weather=Listing(
            "Weather's whole effect on the flights that met it, in points, beside flights at the same airport and hour:",
            {
                "At": "{end}",
                "Weather": "{change}",
                "Arrives late, modelled": "{arrival_late_points:+z.1f}",
                "Matched": "{matched_arrival_late_points:+z.1f}",
                "Cancelled or diverted, matched": "{matched_cancelled_points:+z.1f}",
            },
        ),
        margins="The margins to predict are from {margins}. Log-likelihoods on validation days: {scores:.3f}.",
        usual_rate_won="No model beat the usual rate on validation days, so every flight gets that: {scores:.3f}.",
        arriving_late="  Arriving late on later days: {predicted:.1%} predicted and {observed:.1%} observed; log loss "
        "{log_loss:.3f}, against {usual:.3f} for the training days' rate.",
    )

    @staticmethod
    def settings_model() -> type:
        from knockon.ml.copula.settings import CopulaSettings

        return CopulaSettings

    def run(self, session: Session) -> None:
        self.fit(session)

    def fit(self, session: Session, is_replay: bool = False) -> Recorded:
        def work() -> JobResult:
            from knockon.flows.inputs.copula_features import Features
            from knockon.ml.copula.job import fit_copulas

            features = Features.of(session, self.period)
            return features.noted_in(
                fit_copulas(features.all, features.record, self.settings(session), self.as_published, self.seed, say)
            )

        run = Run(self, "", self.chosen_settings(session), self.period, self.experiments, is_replay=is_replay)
        return session.record(run, work)

    def chosen_settings(self, session: Session) -> dict[str, Any]:
        """`weather` tells a model apart from one that learned from cells, whose coefficients do not suit stations."""
        return self.settings(session).model_dump(exclude={"scenarios"}, exclude_unset=True) | {"weather": "stations"}


def _fitted(session: Session, purpose: str, as_of: datetime | None = None) -> StoredModel:
    """The stored model. It is fitted again, on its own period, if its days or its settings have changed."""
    before = as_of and (as_of - _LOCAL_LAG).date()
    if not (stored := stored_models(session, "copula", "", purpose)):
        raise KnockonError("There is no fitted model yet. Run `knockon copula` first.")
    period = stored[0].period.before(before)
    job = Copula(from_=period.first, to=period.last, seed=stored[0].seed) if period.has_days else None
    options = dict.fromkeys(Copula().settings(session).model_dump()) | Copula().chosen_settings(session)
    for model in stored_models(session, "copula", "", purpose, before) if before else stored[:1]:
        if model.has_options(options) and model.has_its_data(session):
            return model
    if job is None:
        raise KnockonError(
            f"The model learned from {period.first} on, which is after --as-of. Fit one on earlier days."
        )
    say("Fitting again, as the stored model's days or settings do not hold")
    if not (fitted := models_of(session, job.fit(session, is_replay=as_of is not None).run_id)):
        raise KnockonError(f"The model had to be fitted again, which failed. {session.failures.pop()}")
    return fitted[purpose]


@dataclass(frozen=True)
class Predict(Job):
    """Score the flights in a file that have yet to arrive, from the day so far."""

    file: Annotated[AnyPath | Frame, Option("Planned flights, in any layout that `load` reads.", "FILE", path_or_frame)]
    _: KW_ONLY
    date_order: DateOrder = None
    encoding: Encoding = None
    as_of: Annotated[
        Moment | None, Option("Use only what was known then. Default: all that is loaded.", "INSTANT", instant)
    ] = None

    command = "copula predict"
    writes = {"flight_delay_predictions": 3}
    headlines = ("scored",)
    is_live = True
    wording = Wording(
        scored="Scored {flights:#flight}: {late:,.0f} are expected to arrive late ({share:.0%}).",
        finished="Left out, as they have arrived, are cancelled or are over 12 hours overdue: {flights:#flight}.",
        after_the_data="{flights:,} leave over a day after the loaded data ends, so their chances rest on the schedule and "
        "the last weeks' record.",
        new_carrier="{flights:,} have a carrier that the model has not seen, and are scored like an average one.",
        new_airport="{flights:,} have an airport that it has not seen, and are scored like an average one.",
        riskiest=Listing(
            "Likeliest to arrive late:",
            {
                "Date": "{flight_date}",
                "Flight": "{flight}",
                "Route": "{origin}-{dest}",
                "Chance (99% is 99% or more)": "{arrival_late_probability:.0%}",
            },
        ),
        rejected="{rows:,} rows could not be scored. Line {line}: {reason}.",
    )

    def run(self, session: Session) -> None:
        from knockon.flows.inputs.legs import Present
        from knockon.warehouse.ingest.frames import as_file
        from knockon.warehouse.settings import FileHints

        as_of = instant(self.as_of) if self.as_of else None
        hints = checked(FileHints, date_order=self.date_order, encoding=self.encoding)
        with as_file(session.workspace, self.file, None) as given:
            file = given.resolve()
            if not file.is_file():
                raise KnockonError(f"{file} is no file.")
            fitted = _fitted(session, "predict", as_of)
            present = Present.of(session, as_of)
            if (forecaster := Forecast().model(session, present, is_borrowing=True)) is None:
                raise KnockonError(f"It needs the forecast's model, which failed. {session.failures.pop()}")
            parameters: dict[str, Any] = {"file": file, "sha256": sha256_of(file), "as_of": as_of}
            parameters |= {"model": fitted.run_id, "forecast_model": forecaster.run_id}
            parameters |= hints.model_dump(exclude_none=True)
            run = Run(self, "", parameters, is_replay=present.is_replay)
            session.record(run, lambda: self._score(session, file, hints, fitted, forecaster, present))

    def _score(
        self,
        session: Session,
        file: Path,
        hints: FileHints,
        fitted: StoredModel,
        forecaster: StoredModel,
        present: Present,
    ) -> JobResult:
        import numpy as np
        import polars as pl

        from knockon.flows.inputs.planned import read_planned
        from knockon.ml.copula.applying import score_planned
        from knockon.ml.copula.likelihood import THRESHOLDS_MIN
        from knockon.ml.copula.model import MARGINS
        from knockon.ml.copula.scoring import Scorer
        from knockon.ml.forecast import issuing
        from knockon.ml.forecast.model import Model
        from knockon.ml.forecast.outlook import HORIZON_MIN

        planned = read_planned(session, file, hints, present, instant(self.as_of) if self.as_of else None)
        model = Model.from_bytes(forecaster.content(session))
        forecast = issuing.Forecast.of(model, planned.records, planned.legs, planned.issue, seed=0)
        cases = forecast.cases
        at_least = [[forecast.chance_of_at_least(event, least) for least in THRESHOLDS_MIN] for event in MARGINS]
        ids = cases.legs.rows.select(pl.col("flight_id").gather(cases.leg[cases.is_asked]))
        result = score_planned(
            Scorer.from_json(fitted.content(session)),
            ids.join(planned.features, "flight_id", "left", maintain_order="left"),
            np.array(at_least)[..., cases.is_asked],
            model.names.carriers,
            model.names.airports,
        )
        if far := int((cases.chains.now[cases.is_asked] < -HORIZON_MIN).sum()):
            result.find("after_the_data", flights=far)
        finished = len(planned.features) - len(ids)
        result.measure("predict", "forecast", rejected_rows=len(planned.rejected), finished_flights=finished)
        if finished:
            result.find("finished", flights=finished)
        if len(planned.rejected):
            result.find("rejected", rows=len(planned.rejected), **planned.rejected.row(0, named=True))
        return result


@dataclass(frozen=True, kw_only=True)
class Scenarios(Job, Dated):
    """Try weather scenarios with the stored model."""

    route: Annotated[str | None, Option("Only this route.", "JFK-LAX")] = None
    airport: Annotated[str | None, Option("Only flights from or to this airport.")] = None
    carrier: Annotated[str | None, Option("Only this carrier's flights.")] = None
    set: Annotated[
        Mapping[str, float] | None,
        Option("A scenario of your own; repeatable.", "TERM=VALUE", assignments, is_repeatable=True),
    ] = None

    command = "copula scenarios"
    writes = {"copula_scenarios": None}
    headlines = ("selection", "range")
    wording = Wording(
        cut=_CUT,
        selection="These chances are for {selection}, averaged over {flights:,} that flew, with the same traffic.",
        scenarios=Listing(
            "Other weather and earlier delays follow what is set. The last three columns are for loaded flights in weather at "
            "least as bad, which are matched with others at the same airport and hour.",
            {
                "Scenario": "{scenario}",
                "Leaves late": "{departure_late_probability:.1%}",
                "Arrives late": "{arrival_late_probability:.1%}",
                "Points": "{arrival_late_points:+z.1f}",
                "Loaded flights": "{alike_flights:,}",
                "Points, matched": "{matched_arrival_late_points:+z.1f}",
                "Cancelled or diverted": "{cancelled_or_diverted_share:.1%}",
            },
        ),
        not_modelled="“{scenario}” is unknown: the model learned without {term}.",
        extrapolated="No flight in such weather is loaded, so these are extrapolation: {scenarios}.",
        range="The modelled chance of arriving late runs from {least:.0%} in “{calmest}” to {most:.0%} in “{worst}”.",
    )

    def check(self) -> None:
        super().check()
        if self.route and not re.fullmatch(r"\w+-\w+", self.route):
            raise WrongCall("write --route as JFK-LAX")
        for name, value in (self.set or {}).items():
            if name.endswith(("_mph", "_mm", "_mi", "_pct")) and (value < 0 or (name.endswith("_pct") and value > 100)):
                raise WrongCall(f"--set {name} cannot be {value:g}")

    def run(self, session: Session) -> None:
        import polars as pl

        from knockon.flows.inputs.copula_features import Features
        from knockon.ml.copula.applying import PAPER_SCENARIOS, SCENARIOS, try_scenarios
        from knockon.ml.copula.scoring import Scorer

        fitted = _fitted(session, "explain")
        scorer = Scorer.from_json(fitted.content(session))
        scenarios = (
            PAPER_SCENARIOS | SCENARIOS | self.settings(session).scenarios | ({"as set": self.set} if self.set else {})
        )
        tests = {
            "origin": "origin = $origin",
            "dest": "dest = $dest",
            "airport": "$airport in (origin, dest)",
            "carrier": "carrier = $carrier",
        }
        values = (*(self.route or "-").split("-"), self.airport, self.carrier)
        chosen: dict[str, object] = {name: value.upper() for name, value in zip(tests, values, strict=True) if value}
        subject = ", ".join(f"{name} {value}" for name, value in chosen.items()) or "all flights"

        def work() -> JobResult:
            columns = [*scorer.columns, "route_cells"]
            features = Features.of(session, ALL_DAYS)
            history = features.sample(columns, 10 * _SCENARIO_FLIGHTS, [], {})
            flights, record = history.head(_SCENARIO_FLIGHTS), features.record()
            if chosen or self.period != ALL_DAYS:
                features = Features.of(session, self.period)
                flights = features.sample(columns, _SCENARIO_FLIGHTS, [tests[name] for name in chosen], chosen)
            if flights.is_empty():
                raise KnockonError("None of these flights has both of its delays and its weather loaded.")
            result = try_scenarios(scorer, flights, scenarios, record, history)
            result.tables["copula_scenarios"] = result.tables["copula_scenarios"].with_columns(
                selection=pl.lit(subject)
            )
            result.find_first("selection", selection=subject, flights=len(flights))
            return features.noted_in(result)

        parameters = {"scenarios": scenarios, "model": fitted.run_id}
        session.record(Run(self, subject, parameters, self.period, reads_later_days=True), work)
