"""One run of a job."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from knockon.flows.declaring import Job
from knockon.flows.findings import Finding
from knockon.flows.period import ALL_DAYS, Period

if TYPE_CHECKING:
    from knockon.ml.results import JobResult

Work = Callable[[], "JobResult"]


@dataclass(frozen=True)
class Run:
    job: Job
    subject: str = ""  # `latest` shows one run of each job and subject.
    parameters: dict[str, Any] | None = None  # All that its results depend on, beside the data. Default: the options.
    period: Period = ALL_DAYS
    experiments: Sequence[str] = ()
    stage: str = ""  # For a job that runs in stages, such as a forecast after training.
    unread: Sequence[str] = ()  # Those of the job's input models that this run does without.
    outside_digest: str | None = None  # For a run whose inputs are not in the warehouse.
    is_simulated: bool = False
    reads_later_days: bool = False  # Whether days after its period are among its inputs.
    is_replay: bool = False  # Whether it is as of an instant before the data ends.

    @property
    def name(self) -> str:
        return f"{self.job.command} {self.stage}".strip()

    @property
    def variant(self) -> str:
        ordinary = "replay" if self.is_replay else "default" if self.period == ALL_DAYS else "period"
        return "+".join(self.experiments) or ordinary

    @property
    def title(self) -> str:
        return f"{self.name} {self.subject}".strip()


class Recorded(NamedTuple):
    run_id: str | None  # None if it failed.
    is_new: bool
    findings: list[Finding]
