"""A command is declared once, as a dataclass. The Python API, the command line and `refresh` all read that."""

import importlib
import pkgutil
from annotationlib import get_annotations
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from functools import cache, partial
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin, get_type_hints

from knockon.flows.findings import Wording
from knockon.flows.options import AsPublished, From, Option, Seed, To, day
from knockon.flows.period import Period
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.errors import WrongCall
from knockon.warehouse.store.workspace import Workspace


class Parameter(NamedTuple):
    name: str
    type: Any
    default: Any  # MISSING if it must be given.
    is_positional: bool
    option: Option

    @property
    def flag(self) -> str:
        return "--" + self.name.rstrip("_").replace("_", "-")


@dataclass(frozen=True)
class Command:
    """Its docstring is its help, and its fields are its options. Those that are not keyword-only are arguments."""

    command: ClassVar[str]  # As it is typed.
    needs_prefect: ClassVar[bool] = False
    may_update_marts: ClassVar[bool] = False  # Although it is no step: it writes only if the settings have changed.

    def perform(self, workspace: Workspace) -> Result:
        raise NotImplementedError

    def check(self) -> None:
        """Raise WrongCall for options that do not go together."""

    @classmethod
    def identifier(cls) -> str:
        """The name of its method, and of a job's exposure."""
        return cls.command.replace(" ", "_").replace("-", "_")

    @classmethod
    @cache
    def parameters(cls) -> list[Parameter]:
        """The arguments and required options first, then its own, then those that it inherits."""
        hints, found = get_type_hints(cls, include_extras=True), []
        nearest = [name for base in cls.__mro__ for name in get_annotations(base)]
        for field in sorted(
            fields(cls), key=lambda field: (field.default is not MISSING and field.kw_only, nearest.index(field.name))
        ):
            if hasattr(Job, field.name):
                raise TypeError(f"The option {field.name} of {cls.__name__} would hide a method. Give it another name.")
            hint = hints[field.name]
            kind, option = get_args(hint) if get_origin(hint) is Annotated else (hint, Option(""))
            found.append(Parameter(field.name, kind, field.default, not field.kw_only, option))
        return found

    @property
    def line(self) -> str:
        """Much as it would be typed."""
        words = [self.command]
        for parameter in self.parameters():
            value = getattr(self, parameter.name)
            for each in () if value is parameter.default else value if isinstance(value, list) else [value]:
                flag = parameter.flag.replace("--", "--no-") if each is False else parameter.flag
                words += [flag] * (not parameter.is_positional) + [_typed(each)] * (not isinstance(each, bool))
        return " ".join(words)

    def __post_init__(self) -> None:
        for parameter in self.parameters():
            if (value := getattr(self, parameter.name)) is not parameter.default:
                object.__setattr__(self, parameter.name, _accepted(parameter, value))
        self.check()


@dataclass(frozen=True)
class Step(Command):
    """A command that works in a session: under the workspace's lock, on a draft that is published afterwards."""

    can_be_listed: ClassVar[bool] = False  # In knockon.toml, for `refresh`.

    def run(self, session: Session) -> None:
        raise NotImplementedError

    def launch(self, session: Session) -> None:
        session.task(self.line, partial(self.run, session))

    def result_tables(self) -> Sequence[str]:
        return ()

    def perform(self, workspace: Workspace) -> Result:
        from knockon.flows.performing import perform_step

        return perform_step(self, workspace)


@dataclass(frozen=True)
class Job(Step):
    """A step whose runs go into `results`.

    Its inputs are the models that the dbt exposure of its name depends on. dbt's lineage gives the raw tables behind
    those, and a run is stale once one of them has changed.
    """

    can_be_listed = True
    # Its tables, each with how many runs of a subject and variant keep their rows there. None is all.
    writes: ClassVar[Mapping[str, int | None]]
    wording: ClassVar[Wording]
    headlines: ClassVar[Sequence[str]] = ()  # The kinds of finding that the report opens with.
    is_live: ClassVar[bool] = False  # Whether each delivery of a day in progress gives it something new to say.

    @staticmethod
    def settings_model() -> type | None:
        """The pydantic model of its section in knockon.toml."""
        return None

    def settings(self, session: Session) -> Any:
        return getattr(session.settings, self.command.split()[0].replace("-", "_"))

    @property
    def needs_data(self) -> bool:
        return True

    def launch(self, session: Session) -> None:
        session.update_marts(needs_data=self.needs_data)
        super().launch(session)

    def result_tables(self) -> Sequence[str]:
        return list(self.writes)


@dataclass(frozen=True, kw_only=True)
class Dated(Command):
    from_: From = None
    to: To = None

    @property
    def period(self) -> Period:
        return Period(*(day(end) if end else None for end in (self.from_, self.to)))

    def check(self) -> None:
        if not self.period.has_days:
            raise WrongCall("--from is after --to")


@dataclass(frozen=True, kw_only=True)
class PaperJob(Job, Dated):
    """A job that comes from a paper, and can follow its recipe."""

    seed: Seed = 0
    as_published: AsPublished = False

    @property
    def experiments(self) -> list[str]:
        return ["as-published"] * self.as_published


@cache
def commands() -> dict[str, type[Command]]:
    """Every command that a module in `commands` or `jobs` declares, by name."""
    found = {}
    for folder in ("commands", "jobs"):
        package = importlib.import_module(f"knockon.flows.{folder}")
        for module in pkgutil.iter_modules(package.__path__):
            for each in vars(importlib.import_module(f"{package.__name__}.{module.name}")).values():
                if isinstance(each, type) and issubclass(each, Command) and "command" in vars(each):
                    found[each.command] = each
    return dict(sorted(found.items()))


def _accepted(parameter: Parameter, value: Any) -> Any:
    from pydantic import TypeAdapter, ValidationError

    option, name = parameter.option, parameter.name if parameter.is_positional else parameter.flag
    try:
        if value is None and parameter.default is not MISSING:
            return parameter.default
        value = option.parse(value) if option.parse else TypeAdapter(parameter.type).validate_python(value)
        if option.least is not None and not value >= option.least:
            raise ValueError(f"it must be at least {option.least:,}")
        if option.most is not None and value > option.most:
            raise ValueError(f"it must be at most {option.most:,}")
        if isinstance(value, list) and not value and parameter.default is MISSING:
            raise ValueError("give at least one")
        return value
    except (ValueError, TypeError) as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
        raise WrongCall(f"Invalid value for {name}: {cause}") from error


def _typed(value: object) -> str:
    if hasattr(type(value), "__arrow_c_stream__"):
        return "FRAME"
    return f"'{value}'" if " " in str(value) else str(value)
