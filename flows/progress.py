"""What a command says while it works."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from knockon.ml.progress import BARS, Advance

_listeners: ContextVar[tuple[Callable[[str], None], ...]] = ContextVar("listeners", default=())
IS_QUIET: ContextVar[bool] = ContextVar("is_quiet", default=False)  # A flow's log still gets every line.


def say(progress: str) -> None:
    for listener in _listeners.get():
        listener(progress)


@contextmanager
def meanwhile[Value](variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    with meanwhile(_listeners, (*_listeners.get(), listener)):
        yield


@contextmanager
def showing_progress() -> Iterator[None]:
    """On standard error: a line for each step and, on a terminal, a bar for each long loop."""
    with (
        listening(_print),
        meanwhile(BARS, _bar if sys.stderr.isatty() else None),
    ):
        yield


def _print(progress: str) -> None:
    if not IS_QUIET.get():
        print(f"{progress} …", file=sys.stderr, flush=True)


@contextmanager
def _bar(label: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bars:
        task = bars.add_task(escape(label), total=total)
        yield lambda steps: bars.advance(task, steps)
