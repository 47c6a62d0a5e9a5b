"""The `network` job: reads the series, finds the network, writes it back."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.present import finished_days
from knockon.flows.runs import Recorded, Run, Work, ensure_marts, record, record_each
from knockon.flows.session import Session, say
from knockon.ml.network.job import Geography, Recipe, find_network
from knockon.ml.network.series import Series, airport_series, general_series
from knockon.ml.results import JobResult
from knockon.warehouse.building import build_marts
from knockon.warehouse.errors import UserError, naming
from knockon.warehouse.readers.wide import read_wide
from knockon.warehouse.settings import FileHints
from knockon.warehouse.versions import sha256_of

_SOURCES = ("flights", "airport_ids", "user_airports", "series_settings")
_WEATHER = """
    select
        airport as name,
        hour_utc as time,
        avg(ln(1 + precipitation_mm)) as rain,
        avg(greatest(wind_mph - 15, 0)) filter (where wind_mph is not null) as wind,
        avg(10 - least(visibility_mi, 10)) filter (where visibility_mi is not null) as murk,
        avg(has_thunderstorm::integer) as thunder
    from marts.weather_hourly
    where airport in (select airport from marts.airports where departures > 0)
        and hour_utc between $first::date - 2 and $last::date + 3
    group by all
"""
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


def read_series(session: Session, period: Period, event: str = "departure", as_published: bool = False) -> Series:
    period = finished_days(session, period)
    slots = session.query(
        f"select airport as name, slot_start_utc as time, slot_start_local as local_time, counted_{event}s as flights,"
        f" {'mean_flown_delay_min' if as_published else 'mean_delay_min'} as value"
        f" from marts.{'delay_series' if event == 'departure' else 'arrival_series'}"
        " where slot_start_local::date between $first and $last order by name, time",
        period.bounds,
    )
    use_weather = session.settings.network.use_weather and not as_published
    return airport_series(
        slots, session.settings.series.slot_min, session.query(_WEATHER, period.bounds) if use_weather else None
    )


@dataclass(frozen=True)
class NetworkJob:
    recipe: Recipe = field(default_factory=Recipe)
    period: Period = ALL_DAYS
    delay: Literal["departure", "arrival"] = "departure"
    series_file: Path | None = None
    hints: FileHints = field(default_factory=FileHints)
    window_days: int | None = None
    step_days: int | None = None

    def __call__(self, session: Session) -> None:
        if self.series_file is not None:
            self._run_on_file(session, self.series_file)
            return
        ensure_marts(session)
        [(first, last)] = session.query(
            "select min(flight_date), max(flight_date) from marts.flights where flight_date between $first and $last",
            finished_days(session, self.period).bounds,
        ).rows()
        if first is None:
            raise UserError("No finished day of flights lies in that period. `knockon status` shows what is loaded.")
        if self.window_days is None:
            run, prepare = self._plan(session)
            _compare_methods(session, record(session, run, lambda: prepare()()))
            return
        length, days = self.window_days, (last - first).days + 1
        if length > days:
            raise UserError(f"A window of {length} days is longer than the {days} days of flights.")
        windows = [
            Period(first + timedelta(offset), first + timedelta(offset + length - 1))
            for offset in range(0, days - length + 1, self.step_days or length)
        ]
        runs = record_each(session, [replace(self, period=window)._plan(session) for window in windows])
        for window, recorded in zip(windows, runs, strict=True):
            _compare_methods(session, recorded)
            brief = [line for line in recorded.summary if line.startswith(("SIM", "PCMCI", "DTCN", "Too", "Plac"))]
            outcome = " ".join(brief) or ("up to date." if recorded.run_id else "failed.")
            session.summaries.append(f"{window.first} to {window.last}: {outcome}")
        session.summaries.append("Each window is a run in results.runs, and its links are in results.causal_edges.")

    def _plan(self, session: Session) -> tuple[Run, Callable[[], Work]]:
        settings = session.settings.network

        def prepare() -> Work:
            series = read_series(session, self.period, self.delay, self.recipe.as_published)
            places = session.query("select airport, latitude, longitude from marts.airports")
            geography = Geography(places, session.query(_ROUTES, finished_days(session, self.period).bounds))
            return partial(find_network, series, settings, self.recipe, geography, say)

        sources = (*_SOURCES, "weather") if settings.use_weather and not self.recipe.as_published else _SOURCES
        return replace(self._run(session), sources=sources), prepare

    def _run_on_file(self, session: Session, file: Path) -> None:
        with naming(file):
            wide, times = read_wide(file, self.hints)
        if self.period != ALL_DAYS:
            if times is None:
                raise UserError(f"--from and --to need times in the first column of {file}.")
            is_inside = times.dt.date().is_between(*self.period.bounds.values())
            wide, times = wide.filter(is_inside), times.filter(is_inside)
        if session.draft.is_empty:
            build_marts(session.draft, session.settings, say)

        def work() -> JobResult:
            return find_network(general_series(wide, times), session.settings.network, self.recipe, None, say)

        _compare_methods(session, record(session, replace(self._run(session), outside_digest=sha256_of(file)), work))

    def _run(self, session: Session) -> Run:
        experiments = {
            "series": self.series_file is not None,
            "as-published": self.recipe.as_published,
            "arrival": self.delay == "arrival",
            "window": self.window_days is not None,
        }
        settings = session.settings.network.model_dump(exclude=set() if self.recipe.method == "dtcn" else {"dtcn"})
        parameters = {**settings, **asdict(self.recipe), "delay": self.delay, "series": self.series_file}
        chosen = [name for name, is_chosen in experiments.items() if is_chosen]
        return Run("network", self.recipe.method, parameters, self.recipe.seed, self.period, chosen)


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
