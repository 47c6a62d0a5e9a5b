"""The `boarding` job."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from knockon.flows.declaring import Job
from knockon.flows.findings import Listing, Wording
from knockon.flows.ledger.run import Run
from knockon.flows.options import Option, Seed
from knockon.flows.progress import say
from knockon.flows.session import Session


@dataclass(frozen=True, kw_only=True)
class Boarding(Job):
    """Simulate boarding an A320, and forecast its end."""

    runs: Annotated[int, Option("Boardings for each of the six strategies.", least=100, most=250_000)] = 25_000
    seed: Seed = 0

    command = "boarding"
    writes = {"boarding_strategies": None, "boarding_errors": None}
    headlines = ("range",)
    wording = Wording(
        range="Boarding takes from {least_min:.1f} minutes ({best}) to {most_min:.1f} ({worst}).",
        strategies=Listing(
            "Over {runs:,} runs each:", {"Strategy": "{strategy}", "Mean (s)": "{mean_s:.0f}", "SD (s)": "{sd_s:.0f}"}
        ),
        errors=Listing("The LSTM's forecast of the end:", {"Seen (s)": "{seen_s}", "Mean error (s)": "{mae_s:.0f}"}),
        baselines="The strategy's mean alone misses by {mean_mae_s:.0f} s; the paper reports about {paper_mae_s} s.",
    )

    @property
    def needs_data(self) -> bool:
        return False

    def run(self, session: Session) -> None:
        from knockon.ml.boarding.job import run_boarding

        session.record(Run(self, "A320", is_simulated=True), partial(run_boarding, self.runs, self.seed, say))
