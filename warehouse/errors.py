"""Failures that the user can mend."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

# The system's words, as DuckDB, dbt, Polars and SQLite pass them on.
_NO_ROOM = ("No space left on device", "Disk quota exceeded", "File too large", "disk is full", "not enough space on")


class KnockonError(Exception):
    """A failure that the user can mend. The message says how."""

    result: Any = None  # The `Result` of what the command did get done, if anything.
    is_noted = False  # Whether the steps that it tells of have their failures on record.


class WrongCall(KnockonError):
    """An option has a value that it cannot take. Nothing was done."""


class MachineError(KnockonError):
    """Something beside the data failed, so the same inputs may succeed next time."""


class PassingError(MachineError):
    """A service, the cluster or another program is in the way, and may not be in a minute."""


class UnreadableFile(KnockonError):
    """Says what is wrong with a file; `naming` adds which."""


def one_message(failures: Iterable[object]) -> str:
    return "\n".join(map(str, failures))


def causes(error: BaseException) -> list[BaseException]:
    """The error, and those that led to it."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) is not None and cause not in chain:
        chain.append(cause)
    return chain


@contextmanager
def naming(path: object) -> Iterator[None]:
    try:
        yield
    except UnreadableFile as error:
        message = f"{path} {error}"
        raise KnockonError(message if message.endswith((".", '"')) else message + ".") from error


@contextmanager
def explaining() -> Iterator[None]:
    """Tell Ctrl-C and a lack of room from faults: libraries wrap both in errors of their own."""
    try:
        yield
    except KnockonError:
        raise
    except Exception as error:
        chain = causes(error)
        text = " ".join(map(str, chain))
        if any(isinstance(cause, KeyboardInterrupt) for cause in chain) or "Query interrupted" in text:
            raise KeyboardInterrupt from error
        if any(words in text for words in _NO_ROOM):
            raise MachineError(
                "The disk is full. The published warehouse is whole. A command needs room for a second copy of it: "
                "free some space and run this one again."
            ) from error
        if "Out of Memory Error" in text:
            raise MachineError("DuckDB ran out of memory. Raise memory_gb in knockon.toml.") from error
        if isinstance(error, OSError):  # Such as a read-only folder.
            raise MachineError(f"{error}. The published warehouse is whole.") from error
        raise
