"""The `boarding` job."""

from dataclasses import dataclass
from functools import partial

from knockon.flows.runs import Run, record
from knockon.flows.session import Session, say
from knockon.ml.boarding.job import run_boarding
from knockon.warehouse.building import build_marts


@dataclass(frozen=True)
class BoardingJob:
    runs: int = 25_000
    seed: int = 0

    def __call__(self, session: Session) -> None:
        if session.draft.is_empty:
            build_marts(session.draft, session.settings, say)
        run = Run("boarding", "A320", {"runs": self.runs}, self.seed, is_simulated=True)
        record(session, run, partial(run_boarding, self.runs, self.seed, say))
