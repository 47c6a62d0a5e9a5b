"""The `retime` job."""

from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Annotated

from knockon.flows.declaring import Job
from knockon.flows.findings import Listing, Wording
from knockon.flows.ledger.run import Run
from knockon.flows.options import Option, Seed, Texts, day, texts
from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.warehouse.errors import WrongCall

if TYPE_CHECKING:
    from knockon.ml.results import JobResult

MOST_DAYS = 366
_FLIGHTS = "{carrier}'s {flights:,} flights from {first} to {last}"
_GAIN = (
    "inherited delay goes from {inherited_before_min:,.0f} to {inherited_after_min:,.0f} min, a cut of {inherited_cut:z.1%}, "
    "and on-time arrivals move by {on_time_points:+z.1f} points. The gains are replayed, not observed. "
    "Crews and connections are not modelled, nor are slots and gates."
)


@dataclass(frozen=True, kw_only=True)
class Retime(Job):
    """Propose shifts of up to 15 minutes that move a schedule's buffers to where they pay."""

    carrier: Annotated[str, Option("The carrier.", "CODE")]
    from_: Annotated[date | str, Option("First date of the schedule.", "YYYY-MM-DD", day)]
    to: Annotated[date | str, Option("Last date, inclusive.", "YYYY-MM-DD", day)]
    extra_ground_min: Annotated[
        float, Option("Ground time that may be added, in minutes a flight.", least=0, most=30)
    ] = 0.0
    pin: Annotated[
        Texts | None,
        Option("A flight, or an airport whose flights, keep their times; repeatable.", "DL123|LGA", texts, True),
    ] = None
    seed: Seed = 0

    command = "retime"
    writes = {"retimed_flights": None, "retiming_gains": None, "turn_gains": None}
    wording = Wording(
        shifts=f"Shift {{shifted_flights:,}} of {_FLIGHTS}, with {{added_ground_min:+z.1f}} min of ground time a flight.",
        no_shifts=f"No shift of {_FLIGHTS} saves more than it costs, within this budget.",
        replayed="Replayed on those days' own delays, " + _GAIN,
        drawn="These days have yet to be flown. Replayed on delays drawn from earlier days, " + _GAIN,
        learned="It learned from {days:#day}, {first} to {last}.",
        budgets=Listing(
            "\nWith more ground time, in minutes a flight:",
            {
                "Budget": "{budget_min:g}",
                "Flights shifted": "{shifted_flights:,}",
                "Inherited min saved": "{saved_min:z,.0f}",
                "Cut": "{inherited_cut:z.1%}",
                "Cut by even padding": "{even_padding_cut:z.1%}",
                "On-time points": "{on_time_points:+z.1f}",
            },
        ),
        unspent="A plan can use only {added_ground_min:z.1f} of those {budget_min:g} min. Even padding ignores pins and limits.",
        first_shifts=Listing(
            "\nThe largest shifts, in local time; retimed_flights has them all:",
            {
                "Flight": "{flight}",
                "Route": "{origin}-{dest}",
                "Leaves": "{departure:%H:%M}",
                "New time": "{new_departure:%H:%M}",
                "Shift": "{shift_min:+}",
                "Days": "{days}",
            },
        ),
        turns=Listing(
            "\nThe turns where five more minutes buy most, on earlier days' delays:",
            {
                "At": "{airport}",
                "In": "{inbound_flight} from {inbound_origin}",
                "Out": "{flight} to {dest}",
                "Ground min": "{scheduled_ground_min:.0f}",
                "Needs": "{needed_ground_min:.0f}",
                "Turns": "{turns}",
                "Min saved": "{saved_min:,.0f}",
                "Each turn": "{saved_per_turn_min:.1f}",
            },
        ),
    )
    headlines = ("shifts", "no_shifts", "replayed", "drawn")

    @staticmethod
    def settings_model() -> type:
        from knockon.ml.retime.settings import RetimeSettings

        return RetimeSettings

    def check(self) -> None:
        if day(self.from_) > day(self.to):
            raise WrongCall("--from is after --to")
        if (day(self.to) - day(self.from_)).days >= MOST_DAYS:
            raise WrongCall(f"A schedule to retime can have up to {MOST_DAYS} days")

    def run(self, session: Session) -> None:
        from knockon.flows.inputs.names import airport_code, carrier_code, flight_name

        connection, settings, first, last = (
            session.draft.reader(),
            self.settings(session),
            day(self.from_),
            day(self.to),
        )
        carrier = carrier_code(connection, self.carrier)
        pinned = sorted(flight_name(connection, pin) or airport_code(connection, pin) for pin in texts(self.pin or ()))

        def work() -> JobResult:
            from knockon.flows.inputs.schedule import read_records
            from knockon.ml.retime.job import retime

            records = read_records(session, carrier, first, last, settings.history_days)
            return retime(records, float(self.extra_ground_min), pinned, settings, self.seed)

        parameters = settings.model_dump() | {"extra_ground_min": self.extra_ground_min, "pinned": pinned}
        session.record(Run(self, carrier, parameters, Period(first, last)), work)
