"""Long loops say how far they are. Whoever runs the job decides whether, and how, that is shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]

BARS: ContextVar[Callable[[str, int | None], AbstractContextManager[Advance]] | None] = ContextVar("bars", default=None)


def bar(label: str | None, total: int | None) -> AbstractContextManager[Advance]:
    show = BARS.get()
    return show(label, total) if show and label and total != 1 else nullcontext(lambda steps: None)


def tracked[Item](items: Iterable[Item], label: str | None, total: int) -> Iterator[Item]:
    with bar(label, total) as advance:
        for item in items:
            yield item
            advance(1)
