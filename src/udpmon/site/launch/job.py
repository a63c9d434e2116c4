"""One test that a user has started."""

from __future__ import annotations

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Callable

from udpmon.base.jsonio import Json
from udpmon.model.spec import Spec


@dataclass
class Job:
    """A test under way. Its runner writes it and pages read it; a result or an error ends it."""

    spec: Spec
    user: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    asked: float = field(default_factory=time.time)
    stop: threading.Event = field(default_factory=threading.Event)
    status: str = "Starting the test"
    window: tuple[float, float] | None = None  # when it is expected to run, in Unix seconds
    task_url: str | None = None
    result: Json | None = None
    error: str | None = None
    archive_error: str | None = None

    @property
    def done(self) -> bool:
        return self.result is not None or self.error is not None

    @property
    def ends(self) -> tuple[str, str]:
        """The sender and the receiver."""
        source = self.spec.source or ""
        return (self.spec.dest, source) if self.spec.reverse else (source, self.spec.dest)

    def share_done(self, now: float) -> float | None:
        """How far the test has come by the clock, from 0 to 1, or None before it begins."""
        if self.window is None or now < self.window[0]:
            return None
        return min((now - self.window[0]) / max(self.window[1] - self.window[0], 1), 1)


# Runs a job to its end and returns the result, or raises UdpmonError.
Runner = Callable[[Job], Json]
