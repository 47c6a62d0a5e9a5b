"""The `forecast` job: every flight that has yet to arrive, and every airport."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from knockon.flows.declaring import Dated, Job
from knockon.flows.findings import Listing, Wording
from knockon.flows.forecasting import FORECAST_WORDING, Retrain, age_of, find_airport
from knockon.flows.inputs.what_ifs import Closed, closure_texts, read_closure, read_holds
from knockon.flows.ledger.models import StoredModel, first_fitting, models_of, stored_models
from knockon.flows.ledger.run import Run
from knockon.flows.options import Moment, Option, Seed, Texts, instant, texts
from knockon.flows.period import Period
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError

if TYPE_CHECKING:
    from knockon.flows.inputs.legs import Coming, Present
    from knockon.ml.forecast.inputs import Records
    from knockon.ml.results import JobResult

_DAY = timedelta(1)
_FLOWN = """
    from marts.flights
    where flight_date between $first and $last and scheduled_departure_utc is not null and status <> 'scheduled'
"""
_FLIGHT = {"Flight": "{flight}", "Route": "{origin}-{dest}", "Due (UTC)": "{scheduled_departure_utc:%d %b %H:%M}"}


@dataclass(frozen=True, kw_only=True)
class Forecast(Job, Dated):
    """Forecast every flight that has not arrived, and every airport, for 24 hours."""

    as_of: Annotated[
        Moment | None, Option("Forecast from then, in UTC. Default: where the data ends.", "INSTANT", instant)
    ] = None
    retrain: Retrain = None
    hold: Annotated[
        Mapping[str, float] | None,
        Option(
            "What if AA100=45 leaves at least 45 min late; repeatable.", "FLIGHT=MIN", read_holds, is_repeatable=True
        ),
    ] = None
    close: Annotated[
        Texts | None,
        Option("What if it is closed then, in UTC; repeatable.", "AIRPORT=FROM/TO", closure_texts, is_repeatable=True),
    ] = None
    seed: Seed = 0

    command = "forecast"
    writes = {"flight_forecasts": 3, "airport_outlook": 3, "what_if_flights": 3}
    headlines = ("error", "expected", "expected_departures")
    is_live = True
    wording = Wording(
        outdated=FORECAST_WORDING["outdated"],
        error="Three hours before departure, forecasts of a flight's arrival miss by {mae_min:.1f} minutes on later days, "
        "against {rule_mae_min:.1f} for the rule that only passes lateness along its aircraft.",
        scores=Listing(
            "From {first} to {last}, before it learned from those days. Lower is better, and intervals should cover 80%:",
            {
                "Issued before": "{lead_h} h",
                "Arrival error, min": "{mae_min:.1f}",
                "The rule's": "{rule_mae_min:.1f}",
                "Log loss, late": "{log_loss:.3f}",
                "The usual rate's": "{usual_log_loss:.3f}",
                "Covered": "{coverage:.0%}",
                "Departure error, min": "{departure_mae_min:.1f}",
            },
        ),
        rule_won="The rule did better than the model on those days, so forecasts are the rule's, with its usual misses.",
        issued="{mode} as of {issue:%Y-%m-%d %H:%M} UTC. That is {age:,g} {unit} ago.",
        issued_at_the_end="Forecast as of {issue:%Y-%m-%d %H:%M} UTC, where the data ends. That is {age:,g} {unit} ago.",
        planned="It covers the 24 hours from {start:%Y-%m-%d %H:%M} UTC, and knows nothing that happened in between.",
        nothing="No loaded flight has yet to arrive as of {issue:%Y-%m-%d %H:%M} UTC, or is due in the 24 hours asked for. "
        "Load a feed or a schedule, or replay a day with --as-of.",
        expected="Of {flights:#flight} yet to arrive, {under_way:,} have left. Expect {late:,.0f} to arrive late, and "
        "{cancelled:,.0f} to be cancelled.",
        expected_departures="Of {flights:#flight}, expect {late_departures:,.0f} to leave late and {cancelled:,.0f} to be "
        "cancelled. Arrivals are not forecast, as the data has none.",
        latest_flights=Listing(
            "Expected to leave latest, in minutes, with 80% intervals:",
            _FLIGHT
            | {
                "Delay": "{departure_delay_min:z.0f} ({departure_lower_min:z.0f} to {departure_upper_min:z.0f})",
                "Inherited": "{inherited_delay_min:z.0f}",
                "Started by": "{root}",
            },
        ),
        worst_airports=Listing(
            "The worst of the next three hours, by mean departure delay:",
            {
                "Airport": "{airport}",
                "Hour (UTC)": "{slot_start_utc:%d %b %H:%M}",
                "Departures": "{departures}",
                "Minutes": "{predicted_min:z.0f} ({lower_min:z.0f} to {upper_min:z.0f})",
            },
        ),
        held="What if {flight} leaves at least {minutes:g} minutes late?",
        closed="What if {airport} is closed from {first:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC?",
        consequences="Arrivals lose {extra_arrival_min:,.0f} more minutes, {extra_inherited_min:,.0f} of them inherited from "
        "earlier legs. That is a minute or more for {flights:#flight}, and {extra_late_arrivals:,.1f} more late arrivals.",
        affected=Listing(
            "Extra minutes. results.what_if_flights has every flight:",
            _FLIGHT
            | {
                "Leaving": "{extra_departure_min:z.0f}",
                "Inherited": "{extra_inherited_min:z.0f}",
                "Arriving": "{extra_arrival_min:z.0f}",
            },
        ),
    )

    @staticmethod
    def settings_model() -> type:
        from knockon.ml.forecast.settings import ForecastSettings

        return ForecastSettings

    def run(self, session: Session) -> None:
        from knockon.flows.inputs.legs import Present, read_coming
        from knockon.flows.ledger.keeping_score import keep_forecast

        as_of = instant(self.as_of) if self.as_of else None
        present, is_what_if = Present.of(session, as_of), bool(self.hold or self.close)
        closures = [read_closure(text) for text in texts(self.close or ())]
        closures = [each._replace(airport=find_airport(session, each.airport).code) for each in closures]
        if (model := self.model(session, present, is_borrowing=is_what_if)) is None:
            return
        present_session = present.seen_by(session)
        if (coming := read_coming(present_session, present, as_of)) is None:
            if is_what_if:
                raise KnockonError(
                    "No loaded flight has yet to arrive, so a what-if changes none. Replay a day with --as-of."
                )
            session.findings.append(self.wording("nothing", issue=present.issue))
            return
        parameters: dict[str, Any] = {
            "model": model.run_id,
            "as_of": coming.start,
            "hold": self.hold,
            "close": closures,
        }
        if is_outdated := self.retrain is False and not model.has_its_data(session):
            parameters["outdated_model"] = True

        def work() -> JobResult:
            result = self._forecast(present_session, model, present, coming, closures)
            mode = "Replay" if present.is_replay else "Forecast"
            kind = "issued" if present.issue < present.end else "issued_at_the_end"
            result.find_first(kind, mode=mode, issue=present.issue, **age_of(present.issue))
            if is_outdated:
                result.find("outdated")
            return result

        run = Run(self, "", parameters, experiments=["what-if"] * is_what_if, is_replay=present.is_replay)
        recorded = session.record(run, work)
        if recorded.run_id and recorded.is_new and not is_what_if:
            keep_forecast(session, recorded.run_id, present)

    def model(self, session: Session, present: Present, is_borrowing: bool) -> StoredModel | None:
        """One that learned from no day after the present. If it is borrowing, its days and seed do not matter."""
        options = self.settings(session).model_dump()
        if not self.retrain and (self.retrain is False or is_borrowing or session.is_refresh):
            before = present.first_open_day(session) if present.issue < present.end else None
            stored = stored_models(session, "forecast training", "", "forecast", before)
            if stored and self.retrain is False:
                return stored[0]
            own = {} if is_borrowing else {"seed": self.seed, "from": self.period.first, "asked_to": self.period.last}
            stored = [each for each in stored if is_borrowing or present.is_replay or each.variant != "replay"]
            if kept := first_fitting(session, stored, options | own):
                return kept
        finished = self.period.before(present.first_open_day(session))
        period, parameters = finished if present.is_replay else self.period, options | {"asked_to": self.period.last}
        run = Run(self, "", parameters, period, stage="training", is_replay=present.is_replay)
        recorded = session.record(run, partial(self._train, present.seen_by(session), finished))
        return models_of(session, recorded.run_id).get("forecast")

    def _train(self, session: Session, period: Period) -> JobResult:
        from knockon.flows.inputs.legs import read_for_training
        from knockon.flows.inputs.series import upstream_airports
        from knockon.ml.forecast.conditions import UPSTREAM_AIRPORTS
        from knockon.ml.forecast.model import Names
        from knockon.ml.forecast.training import train_forecast

        settings = self.settings(session)
        days = session.query(f"select flight_date, count(*) as flights {_FLOWN} group by 1 order by 1", period.bounds)
        days = days.tail(settings.max_days)
        recent = Period(min(days["flight_date"], default=None), period.last)
        routes = session.query(f"select distinct carrier, origin, dest {_FLOWN}", recent.bounds)
        carriers, origins, dests = (column.drop_nulls().unique().sort().to_list() for column in routes)

        def read(first: date, last: date) -> Records:
            records = read_for_training(session, first, last)
            session.draft.close()  # Frees DuckDB's memory.
            return records

        def find_upstream(first: date, last: date) -> dict[str, dict[str, float]]:
            return upstream_airports(session, Period(first, last), UPSTREAM_AIRPORTS)

        return train_forecast(
            days, Names(carriers, sorted({*origins, *dests})), read, find_upstream, settings, self.seed, say
        )

    def _forecast(
        self, session: Session, stored: StoredModel, present: Present, coming: Coming, closures: Sequence[Closed]
    ) -> JobResult:
        from knockon.flows.inputs.legs import minute_of, read_turns
        from knockon.ml.forecast import issuing
        from knockon.ml.forecast.changes import Closure
        from knockon.ml.forecast.model import Model

        start, holds = coming.start, read_holds(self.hold)
        if outside := [each for each in closures if each.end <= present.issue or each.first >= start + _DAY]:
            raise KnockonError(
                f"The closure of {outside[0].airport} lies outside the 24 hours from {start:%Y-%m-%d %H:%M} UTC. "
                "Its times are UTC."
            )
        model, turns = Model.from_bytes(stored.content(session)), read_turns(session, present.issue)
        forecast = issuing.Forecast.of(model, coming.records, coming.legs, minute_of(present.issue), self.seed)
        closed = [Closure(each.airport, minute_of(each.first), minute_of(each.end)) for each in closures]
        result = issuing.forecast_day(forecast, minute_of(start), turns, holds, closed)
        for each in closures:
            result.find_first("closed", **each._asdict())
        for flight, minutes in holds.items():
            result.find_first("held", flight=flight, minutes=minutes)
        if start > present.issue:
            result.find_first("planned", start=start)
        return result
