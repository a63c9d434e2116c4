"""Failures that reach the user as one message, and the exit statuses."""

import sys
from functools import lru_cache

EXIT_OK = 0
EXIT_FAIL = 1
EXIT_BAD_INPUT = 2
EXIT_NOT_MEASURED = 3

_LONGEST_VALUE = 80
_LONGEST_LINE = 900
_LONGEST_MESSAGE = 20_000


class UdpmonError(Exception):
    """The job could not be done. The message names the cause and the fix."""

    exit_status = EXIT_NOT_MEASURED

    def __str__(self) -> str:
        return abridged(super().__str__())


class InputError(UdpmonError):
    """What the user typed or supplied is wrong."""

    exit_status = EXIT_BAD_INPUT


def quoted(value: str) -> str:
    """A typed value in quotes, for a message. Only the start of a long one is shown."""
    if len(value) <= _LONGEST_VALUE:
        return repr(value)
    return f"{value[: _LONGEST_VALUE // 2]!r}... ({len(value):,} characters)"


def escaped(value: str) -> str:
    """Like ``quoted``, but in ASCII, which shows up a look-alike character in a host or number."""
    return quoted(value).encode("ascii", "backslashreplace").decode()


def abridged(message: str) -> str:
    """The message without the middle of any huge line, where a huge value would be repeated."""
    lines = (_without_middle(line, _LONGEST_LINE) for line in message.split("\n"))
    return _without_middle("\n".join(lines), _LONGEST_MESSAGE)


def _without_middle(text: str, longest: int) -> str:
    kept = longest // 3
    return text if len(text) <= longest else f"{text[:kept]} [...] {text[-kept:]}"


@lru_cache(maxsize=1000)
def warn(message: str) -> None:
    """Say on stderr that input was ignored. A process gives each warning once."""
    print(f"udpmon: warning: {abridged(message)}", file=sys.stderr)
