"""The hold: a file that keeps every test off this host at stated times."""

from __future__ import annotations

import os
import stat
import time
from contextlib import suppress
from typing import Iterable

from udpmon.base import jsonfile, windows
from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.jsonio import dumps
from udpmon.base.times import iso_time, parse_time
from udpmon.base.windows import Window

SYSTEM_PATH = "/var/lib/udpmon/hold/hold.json"
NOW = 0.0  # The start of a hold that began when it was placed, whatever the clock does since.


def path() -> str:
    return os.environ.get("UDPMON_HOLD") or SYSTEM_PATH


def active(now: float | None = None) -> str | None:
    """A sentence that says why this host is held, or None. An unreadable file counts as a hold."""
    try:
        held = _read()
    except (OSError, ValueError, InputError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        return (
            f"The host counts as held, because {path()} cannot be read: {cause}."
            " 'udpmon hold --release' clears it."
        )
    now = time.time() if now is None else now
    until = next((end for start, end in held if start <= now < end), None)
    return (
        None if until is None else f"The host is held for an observation until {iso_time(until)}."
    )


def booked(now: float) -> list[Window]:
    """The holds that have not ended. An unreadable file has none that could be kept."""
    try:
        return [window for window in _read() if window[1] > now]
    except (OSError, ValueError, InputError):
        return []


def _read() -> tuple[Window, ...]:
    try:
        record = jsonfile.read_strictly(path())
    except FileNotFoundError:
        return ()
    if not isinstance(record, dict) or record.get("schema") != 1 or "until" not in record:
        raise ValueError("it is not a hold of schema 1")
    if "windows" in record:
        return windows.union(windows.parse_windows(str(record["windows"])))
    return ((NOW, parse_time(str(record["until"]))),)


def place(until: float) -> None:
    """Hold the host from now. That takes the place of a hold under way, but not of later ones."""
    now = time.time()
    write([(NOW, until), *(window for window in booked(now) if window[0] > now)])


def write(held: Iterable[Window]) -> None:
    """The file is replaced atomically, and every user can read it."""
    import tempfile

    merged = windows.union(held)
    # A release that knows no windows reads `until` alone, and so errs on the side of holding.
    record = {"schema": 1, "until": iso_time(merged[-1][1])}
    if merged != ((NOW, merged[-1][1]),):
        record["windows"] = windows.iso_windows(merged)
    folder = os.path.dirname(os.path.abspath(path()))
    previous_umask = os.umask(0o022)
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".new-") as scratch:
            draft = os.path.join(scratch, "hold")
            with open(draft, "w", encoding="ascii") as file:
                file.write(dumps(record) + "\n")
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
