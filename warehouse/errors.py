"""Failures that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Shown as one message, without a traceback."""


class UnreadableFile(UserError):
    """Says what is wrong with a file; `naming` adds which."""


@contextmanager
def naming(path: object) -> Iterator[None]:
    try:
        yield
    except UnreadableFile as error:
        message = f"{path} {error}"
        raise UserError(message if message.endswith((".", '"')) else message + ".") from error
