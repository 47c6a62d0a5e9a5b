"""Reads a typed line into a command, for the command line and for the lines in knockon.toml alike."""

import inspect
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import MISSING
from typing import Annotated, Any

import typer

from knockon.flows.declaring import Command, Parameter, Step, commands
from knockon.warehouse.errors import KnockonError, WrongCall

Handler = Callable[..., None]  # Takes Typer's context, the command, and the values of any extra parameters.
_GROUPS = {"simulate": "Write raw files with a known truth."}


def new_app(**options: Any) -> typer.Typer:
    # Rich's help would double the time that `--help` takes.
    return typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False, **options)


def add_commands(
    app: typer.Typer, declared: Iterable[type[Command]], handle: Handler, extra: Sequence[inspect.Parameter] = ()
) -> None:
    """A name of two words goes into a group, which can itself be a command."""
    named = {command.command: _function(command, handle, extra) for command in declared}
    groups = {name.split()[0]: new_app() for name in named if " " in name}
    for name, group in groups.items():
        app.add_typer(
            group,
            name=name,
            help=named[name].__doc__ if name in named else _GROUPS.get(name),
            no_args_is_help=name not in named,
        )
    for name, function in named.items():
        first, _, second = name.partition(" ")
        if name in groups:
            groups[name].callback(invoke_without_command=True)(function)
        else:
            groups.get(first, app).command(second or name)(function)


def parse_line(line: str) -> Step:
    app, found = new_app(), []
    listable = (command for command in commands().values() if issubclass(command, Step) and command.can_be_listed)
    add_commands(app, listable, lambda context, command: found.append(command))
    try:
        typer.main.get_command(app).main(shlex.split(line), "knockon", standalone_mode=False)
    except (typer.TyperException, ValueError, WrongCall) as error:
        cause = error.format_message() if isinstance(error, typer.TyperException) else error
        raise KnockonError(f"knockon.toml lists the job {line!r}, which is a wrong call: {cause}") from error
    if not found:
        raise KnockonError(f"knockon.toml lists {line!r}, which is no job.")
    return found[0]


def _function(command: type[Command], handle: Handler, extra: Sequence[inspect.Parameter]) -> Callable[..., None]:
    parameters = [parameter for parameter in command.parameters() if parameter.option.is_typed]

    def call(context: typer.Context, **values: Any) -> None:
        extras = [values.pop(parameter.name) for parameter in extra]
        given = {each.name: values[each.name] for each in parameters if values[each.name] not in (None, each.default)}
        if context.invoked_subcommand is None:
            handle(context, command(**given), *extras)
        elif given or any(extras):
            raise WrongCall(f"Put the options of `{context.invoked_subcommand}` after it.")

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    call.__signature__ = inspect.Signature([context, *map(_as_typer, parameters), *extra])  # type: ignore[attr-defined]
    call.__annotations__, call.__doc__ = {}, inspect.getdoc(command)
    return call


def _as_typer(parameter: Parameter) -> inspect.Parameter:
    option, default = parameter.option, parameter.default
    kind = list[str] if option.is_repeatable else str if option.parse else parameter.type
    described: dict[str, Any] = {"help": option.help, "metavar": option.metavar}
    flags = [parameter.flag, *option.aliases]
    if kind in (bool, bool | None) and default is not False:
        flags = [f"{parameter.flag}/--no-{parameter.flag[2:]}"]
    declared = typer.Argument(**described) if parameter.is_positional else typer.Option(*flags, **described)
    return inspect.Parameter(
        parameter.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if default is MISSING else None if option.parse else default,
        annotation=Annotated[kind, declared],
    )
