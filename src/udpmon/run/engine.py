"""The native engine as a child process: orders go to its stdin, and events come back as JSON."""

from __future__ import annotations

import math
import os
import select
import subprocess
from contextlib import suppress
from typing import Iterator, Mapping, Sequence, Union

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import loads
from udpmon.base.records import Event
from udpmon.model.modes import Mode

Settings = Mapping[str, Union[int, str, None]]

_NAME = "udpmon-engine"


def engine_path() -> str:
    named = os.environ.get("UDPMON_ENGINE")
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    checkout = os.path.dirname(os.path.dirname(package))
    folders = [package, "/usr/libexec/udpmon", "/usr/lib/udpmon"]
    if os.path.isfile(os.path.join(checkout, "engine", "Makefile")):
        folders = [os.path.join(checkout, "build", "engine")]
    for path in [named] if named else [os.path.join(folder, _NAME) for folder in folders]:
        if os.access(path, os.X_OK) and os.path.isfile(path):
            return path
    if named:
        raise UdpmonError(f"UDPMON_ENGINE names {named}, which is not a program")
    raise UdpmonError(f"{_NAME} is missing. In a checkout run 'make'; otherwise reinstall udpmon")


def payload_settings(mode: Mode | None, station: str | None = None) -> Settings:
    """How the engine is to build, or find its stamp in, each packet."""
    if mode is None:
        return {"payload": "plain"}
    return {
        "payload": mode.format,
        "frames-per-second": mode.frames_per_second,
        "legacy": mode.legacy,
        "complex": mode.complex,
        "log2-channels": mode.channels.bit_length() - 1,
        "bits": mode.bits,
        "station": int.from_bytes((station or "").encode("ascii"), "big"),
    }


def nanoseconds(seconds: float) -> int:
    return round(seconds * 10**9)


def _words(verb: str, settings: Settings) -> list[str]:
    return [verb] + [
        f"{key}={int(value) if isinstance(value, bool) else value}"
        for key, value in settings.items()
        if value is not None
    ]


class Engine:
    """It dies with the thread that started it, and after its lifetime in any case."""

    def __init__(
        self,
        role: str,
        settings: Settings,
        token: bytes,
        lifetime_s: float,
        files: Sequence[int] = (),
    ) -> None:
        lifetime = max(math.ceil(lifetime_s), 1)
        command = [engine_path(), *_words(role, {**settings, "lifetime-s": lifetime})]
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                pass_fds=files,
                env={**os.environ, "UDPMON_ENGINE_SECRET": f"token={token.hex()}"},
            )
        except OSError as error:
            raise UdpmonError(f"cannot start {command[0]}: {error.strerror}") from None
        assert self._process.stdin and self._process.stdout
        self._orders, self._events = self._process.stdin, self._process.stdout
        self._unfinished = b""
        self.exited = False

    @property
    def pid(self) -> int:
        return self._process.pid

    def fileno(self) -> int:
        return self._events.fileno()

    def order(self, verb: str, settings: Settings | None = None) -> None:
        with suppress(BrokenPipeError):  # Its end is noticed when its events run out.
            self._orders.write(" ".join(_words(verb, settings or {})).encode("ascii") + b"\n")

    def events(self) -> Iterator[Event]:
        """All that have come. After a stall of ours, that includes what the engine held back."""
        patience = 0.0
        while not self.exited and select.select([self], [], [], patience)[0]:
            chunk = os.read(self.fileno(), 1 << 20)
            self.exited = not chunk
            *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
            yield from (Event(loads(line)) for line in lines)
            patience = 0.1 if self._unfinished else 0.0

    def close(self) -> str:
        """Ends it if it still runs, and says how it ended."""
        if self.exited:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(0.2)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        self._orders.close()
        self._events.close()
        status = self._process.returncode or 0
        return f"was killed by signal {-status}" if status < 0 else f"exited with status {status}"
