"""The `network` job: reads the series, finds the network, writes it back."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from knockon.flows.declaring import PaperJob
from knockon.flows.findings import Listing, Wording
from knockon.flows.inputs.present import finished_days
from knockon.flows.ledger.run import Recorded, Run, Work
from knockon.flows.options import AnyPath, DateOrder, Encoding, Frame, Option, checked, day, path_or_frame
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.warehouse.digests import sha256_of
from knockon.warehouse.errors import KnockonError, WrongCall, naming

if TYPE_CHECKING:
    from knockon.ml.network.job import Recipe

_ROUTES = """
    with routes as (
        select origin as cause, dest as effect, count(*) as route_flights, count(tail_number) as tails
        from marts.flights where flight_date between $first and $last and origin <> dest group by all
    ),
    carried as (
        select cause, effect, sum(inherited_delay_min)::bigint as minutes
        from marts.rotation_flows where flight_date between $first and $last group by all
    )
    select cause, effect, route_flights, case when tails > 0 then coalesce(minutes, 0) end as carried_delay_min
    from routes left join carried using (cause, effect)
"""


_ERRORS = (
    "its RMSE is {dtcn_rmse:.2f}, against {persistence_rmse:.2f} for persistence and {time_of_day_mean_rmse:.2f} for "
    "the usual value at that time of day."
)
_LINK = {"From": "{cause}", "To": "{effect}", "After (min)": "{lag_min:g}", "After (steps)": "{lag_steps}"}
_WORDING = Wording(
    too_little_data="Too little data to find a network: {shortfall}. No links are reported.",
    links="{method} found {links:#link} among {count} {noun} over {length:,} {unit}.",
    placebo="Placebo: {links:,.0f} links, with each series moved by whole days so that none can be real.",
    no_placebo="Placebo: the period is too short to move any two series further apart than the model looks back.",
    untrusted="That is too many to trust this network.",
    on_route="{share:.0%} of the links lie on a flown route, which discovery does not see; of all pairs, "
    "{share_of_pairs:.0%}.",
    off_route="The links follow flown routes no more than chance would, so suspect shared weather or airspace.",
    most_carried="Aircraft carry the most from {cause} to {effect}: {carried_delay_min:,} minutes, with a lag of "
    "{lag_min:.0f} minutes.",
    left_out="Left out for too few values, or values that never vary: {count} {noun}.",
    copies="Left out, as each repeats the series in brackets, whose links may as well be its own: {copies}.",
    weather="Loaded weather is a condition at {airports:#airport}.",
    shared_cause="{pairs:,} more pairs move together no more than one weather would make them, and are not counted.",
    twins="{pairs:,} more pairs are explained by a twin of the cause or by a hidden driver, and are not counted.",
    spreaders="Top spreaders, with the minutes of delay a day that follow theirs elsewhere: {minutes:,.0f}.",
    causes="Top causes, with their links: {links}.",
    largest_links=Listing(
        "Largest links, with 95% intervals:",
        {
            **_LINK,
            "10 more minutes bring": "{effect_per_10_min:.1f} ({effect_lower_per_10_min:z.1f} to {effect_upper_per_10_min:.1f})",
            "Minutes spread": "{spread_delay_min:,.0f}",
            "Carried by aircraft": "{carried_delay_min:,}",
        },
    ),
    strongest_links=Listing("Strongest links:", {**_LINK, "Strength": "{strength:.2f}"}),
    compared=Listing(
        "The other period has {links:#link}, of which {shared:,} are in both. Of all {total:,}, {clear:,} differ beyond "
        "their 95% interval, as one in twenty would by chance. The largest changes, from that period to this:",
        {
            "From": "{cause}",
            "To": "{effect}",
            "10 minutes brought": "{effect_before_per_10_min:z.1f}",
            "Now bring": "{effect_after_per_10_min:z.1f}",
            "Minutes a day": "{spread_change_min_a_day:+,.0f}",
        },
    ),
    other_untrusted="The other period's placebo has too many links to trust its network.",
    search="The search chose {layers} layers and a kernel of {kernel}.",
    error=f"One step ahead on the later days, {_ERRORS}",
    error_in_sample=f"One step ahead on the days it trained on, {_ERRORS}",
    windows=Listing(
        "Each window is a run in results.runs, and its links are in results.causal_edges.",
        {"From": "{first}", "To": "{last}", "Links": "{links:,.0f}", "Placebo": "{placebo:,.0f}", "Run": "{outcome}"},
    ),
)


def _days(value: int | str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,4})d?", str(value))):
        raise ValueError("write a number of days, such as 90d")
    return int(match[1])


def _period(text: str) -> str:
    first, slash, last = str(text).partition("/")
    if not slash or day(first) > day(last):
        raise ValueError("write it as 2024-01-01/2024-03-31")
    return f"{day(first)}/{day(last)}"


@dataclass(frozen=True, kw_only=True)
class Network(PaperJob):
    """Find which airports pass delay to which, and how fast."""

    method: Annotated[Literal["pcmci", "dtcn"], Option("How links are found.")] = "pcmci"
    series: Annotated[
        AnyPath | Frame | None,
        Option("Use a wide table, one column a series, in place of the flights.", "FILE", path_or_frame),
    ] = None
    delay: Annotated[Literal["departure", "arrival"], Option("Which delay the series hold.")] = "departure"
    window: Annotated[int | str | None, Option("Find a network in each window, such as 90d.", "DAYS", _days)] = None
    step: Annotated[int | str | None, Option("Days between windows.", "DAYS", _days)] = None
    compare: Annotated[
        str | None, Option("Compare the network of --from and --to with that of these days.", "FROM/TO", _period)
    ] = None
    sweep: Annotated[
        bool, Option("PCMCI: sweep pc_alpha and parents. DTCN: search its size.", aliases=("--search",))
    ] = False
    nonlinear: Annotated[
        Literal["cmiknn", "gpdc"] | None, Option("Also test the strongest links with this nonlinear test.")
    ] = None
    date_order: DateOrder = None
    encoding: Encoding = None

    command = "network"
    writes = {
        "causal_edges": None,
        "edge_candidates": None,
        "network_airports": None,
        "network_shape": None,
        "network_changes": None,
        "network_chains": None,
        "network_predictions": 3,
        "pcmci_sweep": None,
        "dtcn_search": None,
    }
    wording = _WORDING
    headlines = (
        "too_little_data",
        "links",
        "placebo",
        "no_placebo",
        "untrusted",
        "off_route",
        "most_carried",
        "spreaders",
        "causes",
    )

    @staticmethod
    def settings_model() -> type:
        from knockon.ml.network.settings import NetworkSettings

        return NetworkSettings

    @property
    def needs_data(self) -> bool:
        return self.series is None

    def check(self) -> None:
        super().check()
        if self.step and not self.window:
            raise WrongCall("--step needs --window")
        if self.series is not None and (self.window or self.compare or self.delay != "departure"):
            raise WrongCall("--window, --compare and --delay apply to loaded flights, not to --series")
        if self.compare:
            both = [period.bounds for period in (self.period, self._other_period)]
            if self.window or max(each["first"] for each in both) <= min(each["last"] for each in both):
                raise WrongCall("--compare needs --from or --to for a period that does not overlap it, and no --window")

    @property
    def _other_period(self) -> Period:
        return Period(*map(day, (self.compare or "").split("/")))

    def run(self, session: Session) -> None:
        if self.series is not None:
            return self._run_on_series(session)
        [(first, last)] = session.query(
            "select min(flight_date), max(flight_date) from marts.flights where flight_date between $first and $last",
            finished_days(session, self.period).bounds,
        ).rows()
        if first is None:
            raise KnockonError("No finished day of flights lies in that period. `knockon status` shows what is loaded.")
        if self.window is None:
            run, prepare = self._plan(session, self.period)
            return _compare_methods(session, session.record(run, lambda: prepare()()))
        length, days = int(self.window), (last - first).days + 1
        if length > days:
            raise KnockonError(f"A window of {length} days is longer than the {days} days of flights.")
        starts = (first + timedelta(offset) for offset in range(0, days - length + 1, int(self.step or length)))
        return self._run_on_windows(session, [Period.around(start, 0, length - 1) for start in starts])

    def _run_on_windows(self, session: Session, windows: list[Period]) -> None:
        from knockon.flows.ledger.recording import record_each

        runs, rows = record_each(session, [self._plan(session, window) for window in windows]), []
        for window, recorded in zip(windows, runs, strict=True):
            _compare_methods(session, recorded)
            figures = dict(
                session.query("select name, value from results.metrics where run_id = ?", [recorded.run_id]).rows()
            )
            outcome = "failed" if recorded.run_id is None else "new" if recorded.is_new else "up to date"
            kinds = {finding.kind for finding in recorded.findings}
            outcome = (
                "too little data"
                if "too_little_data" in kinds
                else "not to be trusted"
                if "untrusted" in kinds
                else outcome
            )
            counts = {"links": figures.get("edges"), "placebo": figures.get("placebo_edges")}
            rows.append({**vars(window), **counts, "outcome": outcome, "run_id": recorded.run_id})
        session.findings += [each for recorded in runs for each in recorded.findings if each.kind == "simulated"][:1]
        session.findings.append(self.wording("windows", rows))

    def _plan(self, session: Session, period: Period) -> tuple[Run, Callable[[], Work]]:
        settings = self.settings(session)

        def prepare() -> Work:
            from knockon.flows.inputs.series import read_series
            from knockon.ml.network.job import find_and_compare, find_network

            rest = settings, self._recipe(), session.query(_ROUTES, finished_days(session, period).bounds), say
            series = read_series(session, period, self.delay, self.as_published)
            if self.compare:
                other = read_series(session, self._other_period, self.delay, self.as_published)
                return partial(find_and_compare, other, series, *rest)
            return partial(find_network, series, *rest)

        unread = [] if settings.use_weather and not self.as_published else ["weather_hourly"]
        return replace(
            self._describe(session), period=period, unread=unread, reads_later_days=bool(self.compare)
        ), prepare

    def _run_on_series(self, session: Session) -> None:
        from knockon.ml.network.job import find_network
        from knockon.ml.network.series import general_series
        from knockon.warehouse.ingest.frames import as_file, label_of
        from knockon.warehouse.ingest.readers.wide import read_wide
        from knockon.warehouse.settings import FileHints

        hints = checked(FileHints, date_order=self.date_order, encoding=self.encoding)
        with as_file(session.workspace, self.series, "series") as file:
            with naming(label_of(session.workspace, file)):
                wide, times = read_wide(file, hints)
            run = replace(self._describe(session), outside_digest=sha256_of(file) + hints.model_dump_json())
        if self.period != ALL_DAYS:
            if times is None:
                raise KnockonError("--from and --to need times in the first column of the series.")
            is_inside = times.dt.date().is_between(*self.period.bounds.values())
            wide, times = wide.filter(is_inside), times.filter(is_inside)
        work = partial(find_network, settings=self.settings(session), recipe=self._recipe(), say=say)
        _compare_methods(session, session.record(run, lambda: work(general_series(wide, times))))

    def _recipe(self) -> Recipe:
        from knockon.ml.network.job import Recipe

        return Recipe(self.method, self.as_published, self.seed, self.sweep, self.nonlinear)

    def _describe(self, session: Session) -> Run:
        experiments = {
            "series": self.series is not None,
            "as-published": self.as_published,
            "arrival": self.delay == "arrival",
            "window": self.window is not None,
            "comparison": self.compare is not None,
        }
        parameters = self.settings(session).model_dump(exclude=set() if self.method == "dtcn" else {"dtcn"})
        parameters |= {
            name: getattr(self, name) for name in ("method", "as_published", "seed", "sweep", "nonlinear", "delay")
        }
        parameters |= {"compare": self.compare} if self.compare else {}
        parameters["series"] = self.series if isinstance(self.series, Path | None) else "a frame"
        return Run(self, self.method, parameters, self.period, [name for name, is_so in experiments.items() if is_so])


def _compare_methods(session: Session, recorded: Recorded) -> None:
    """Mark, in this run and in the other method's newest on the same data, the links that both found."""
    if not recorded.is_new:
        return
    run_id = recorded.run_id
    other = session.query(
        """
        select other.run_id from results.runs as this join results.runs as other using (job, variant, input_digest)
        where this.run_id = ? and other.subject <> this.subject and other.status = 'success'
            and json_extract(this.parameters, ['from', 'to']) = json_extract(other.parameters, ['from', 'to'])
        order by other.started_at_utc desc limit 1
        """,
        [run_id],
    )
    for other_id in other["run_id"]:
        for marked, compared in ((run_id, other_id), (other_id, run_id)):
            session.draft.writer().execute(
                "update results.causal_edges as edges set is_found_by_other_method = exists ("
                " from results.causal_edges as other"
                " where other.run_id = ? and other.cause = edges.cause and other.effect = edges.effect"
                ") where run_id = ?",
                [compared, marked],
            )
