"""The hold: a file that keeps every test off this host until a stated time."""

from __future__ import annotations

import os
import stat
import time
from contextlib import suppress

from udpmon.base import jsonfile
from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.jsonio import dumps
from udpmon.base.times import iso_time, parse_time

SYSTEM_PATH = "/var/lib/udpmon/hold/hold.json"


def path() -> str:
    return os.environ.get("UDPMON_HOLD") or SYSTEM_PATH


def active(now: float | None = None) -> str | None:
    """A sentence that says why this host is held, or None. An unreadable file counts as a hold."""
    try:
        until = _read_until()
    except FileNotFoundError:
        return None
    except (OSError, ValueError, InputError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return (
            f"The host counts as held, because {path()} cannot be read: {cause}."
            " 'udpmon hold --release' clears it."
        )
    if until <= (time.time() if now is None else now):
        return None
    return f"The host is held for an observation until {iso_time(until)}."


def _read_until() -> float:
    record = jsonfile.read_strictly(path())
    if not isinstance(record, dict) or record.get("schema") != 1 or "until" not in record:
        raise ValueError("it is not a hold of schema 1")
    return parse_time(str(record["until"]))


def place(until: float) -> None:
    """Hold the host. The file is replaced atomically, and every user can read it."""
    import tempfile

    folder = os.path.dirname(os.path.abspath(path()))
    previous_umask = os.umask(0o022)
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".new-") as scratch:
            draft = os.path.join(scratch, "hold")
            with open(draft, "w", encoding="ascii") as file:
                file.write(dumps({"schema": 1, "until": iso_time(until)}) + "\n")
                file.flush()
                os.fsync(file.fileno())
            os.replace(draft, path())
    except OSError as error:
        raise _unwritable("no hold was placed", error) from None
    finally:
        os.umask(previous_umask)


def release() -> None:
    try:
        with suppress(FileNotFoundError):
            os.unlink(path())
    except OSError as error:
        raise _unwritable("the hold was not released", error) from None


def _unwritable(outcome: str, error: OSError) -> UdpmonError:
    folder = os.path.dirname(os.path.abspath(path()))
    fix = f". Use sudo, or have root run: install -d -m 775 -g YOUR_GROUP {folder}"
    return UdpmonError(
        f"{outcome}: cannot write {path()}: {error.strerror}"
        + (fix if isinstance(error, PermissionError) else "")
    )


def caveat() -> str | None:
    """A warning if pScheduler's runs would not see the same hold as this process, or None."""
    if os.path.realpath(path()) != os.path.realpath(SYSTEM_PATH):
        return (
            f"UDPMON_HOLD is set, so this is about {path()} alone. pScheduler, and any"
            f" 'udpmon serve' started without that variable, read {SYSTEM_PATH}."
        )
    folder = os.path.realpath(path())
    while folder != "/":
        folder = os.path.dirname(folder)
        with suppress(OSError):
            if not os.stat(folder).st_mode & stat.S_IXOTH:
                return (
                    f"Other users cannot enter {folder}, so pScheduler counts the host as held"
                    f" at all times. Run: chmod o+x {folder}"
                )
    return None
