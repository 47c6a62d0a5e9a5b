"""Failures that the user can mend."""


class UserError(Exception):
    """Shown as one message, without a traceback."""


class UnreadableFile(UserError):
    """Says what is wrong with a file; whoever knows its path adds that."""
