"""What every pScheduler method shares: JSON in, one answer out, and an exit status.

A plugin is a table of methods. Its executables are links to one launcher, which calls
``main`` with that table; the link's name picks the method.
"""

from __future__ import annotations

import atexit
import gc
import os
import sys
from typing import Any, Callable, Mapping, Sequence

from udpmon import __version__
from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.jsonio import Json, dumps, loads

# Takes the arguments after the method's name. Returns text, which is written as it is; or
# None, having written its own output; or any other value, which is written as JSON.
Method = Callable[[Sequence[str]], Any]


def enumeration(name: str, description: str, extra: Json | None = None) -> Json:
    """The answer to ``enumerate``. pScheduler hides a plugin that adds a key of its own."""
    return {
        "schema": 1,
        "name": name,
        "description": description,
        "version": __version__,
        "maintainer": {"name": "The pscheduler-udpmon maintainers"},
        **(extra or {}),
    }


def read_input() -> Any:
    """The JSON on stdin."""
    try:
        return loads(sys.stdin.buffer.read())
    except ValueError as error:
        raise InputError(f"the input is not JSON: {error}") from None


def read_object() -> Json:
    value = read_input()
    if not isinstance(value, dict):
        raise InputError("the input is not a JSON object")
    return value


def validity(check: Callable[[], object]) -> Json:
    """The answer to an ``-is-valid`` method. Being invalid is an answer, not a failure."""
    try:
        check()
    except InputError as error:
        return {"valid": False, "error": str(error)}
    return {"valid": True}


def main(methods: Mapping[str, Method], argv: Sequence[str] | None = None) -> int:
    """Call the method that argv[0] names, and give the exit status."""
    # Collecting the imported modules at exit would take a seventh of a short method's time.
    atexit.register(gc.freeze)
    program, *arguments = sys.argv if argv is None else argv
    name = os.path.basename(program)
    if name not in methods:
        return _fail(f"{name} is not a method; call this by one of {', '.join(methods)}")
    try:
        answer = methods[name](arguments)
        if answer is not None:
            text = answer if isinstance(answer, str) else dumps(answer)
            # A last line with no newline stops pScheduler's time limit from working.
            sys.stdout.buffer.write(_line(text))
            sys.stdout.buffer.flush()
    except (UdpmonError, OSError) as error:
        return _fail(str(error))
    except Exception as error:
        return _fail(f"{name} met an internal error: {error!r}")
    return 0


def _line(text: str) -> bytes:
    """The text as a line of ASCII, since pScheduler decodes it in whatever locale it has."""
    return (text.rstrip("\n") + "\n").encode("ascii", "backslashreplace")


def _fail(message: str) -> int:
    sys.stderr.buffer.write(_line(message))
    return 1
