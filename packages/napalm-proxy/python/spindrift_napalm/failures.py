"""Sorts the errors of a dozen vendor libraries, which share no base class."""

import re
import traceback
from collections.abc import Iterator
from typing import Literal

Kind = Literal["passing", "denied", "conflict", "outcome-unknown", "unsupported", "fatal"]

_REFUSED_LOGIN = re.compile(r"Authentication(Exception|Error)|AuthError")
_BROKEN_LINK = re.compile(r"Connect|Timeout|SSHException|TransportError|SessionClose|^OSError$|^EOFError$")


class Failure(Exception):
    """An error whose message is ready for the user. `kind` is one of core's error kinds."""

    def __init__(self, kind: Kind, message: str) -> None:
        super().__init__(message)
        self.kind = kind


class MissingFunction(KeyError):
    """A `KeyError`, as in Salt, whose text is a sentence rather than a quoted key."""

    def __str__(self) -> str:
        return str(self.args[0])


class NotOursError(Exception):
    """Going on would commit, undo or discard someone else's change."""


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(10):
        if error is None:
            return
        yield error
        error = error.__cause__ or error.__context__


def _is_named(error: BaseException, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(kind.__name__) for kind in type(error).__mro__)


def is_refused_login(error: BaseException) -> bool:
    # eAPI reports HTTP 401 as a connection error.
    return any(
        _is_named(each, _REFUSED_LOGIN) or (_is_named(each, _BROKEN_LINK) and "Unauthorized" in str(each))
        for each in _chain(error)
    )


def is_broken_link(error: BaseException) -> bool:
    """Timeouts count: a late reply would be taken for the answer to the next command."""
    return any(_is_named(each, _BROKEN_LINK) for each in _chain(error))


def is_lock_refusal(error: BaseException) -> bool:
    return type(error).__name__ in ("LockError", "SessionLockedException")


def reason(error: BaseException) -> str:
    return str(error).strip() or type(error).__name__


def trace(error: BaseException) -> str:
    """The stack of the underlying error. A refusal of our own has none worth showing."""
    cause = error.__cause__ if isinstance(error, Failure) else error
    return "".join(traceback.format_exception(cause)) if cause else ""
