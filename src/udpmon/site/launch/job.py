"""One test that a user has started."""

from __future__ import annotations

import secrets
import time
from dataclasses import dataclass, field
from typing import Callable, NamedTuple

from werkzeug.datastructures import MultiDict

from udpmon.base.jsonio import Json
from udpmon.base.windows import Window
from udpmon.model import plan
from udpmon.model.spec import Spec
from udpmon.network.model import Mesh


class Form(NamedTuple):
    """A form as it was sent."""

    endpoint: str
    choices: MultiDict[str, str]
    token: str  # Each page that is served has its own.


class Stop(NamedTuple):
    why: str  # a sentence for those who are logged in
    public: str  # One for the result. Anyone can read that, so it has no login name.


@dataclass
class Job:
    """A test under way. Its runner writes it and pages read it; a result or an error ends it."""

    spec: Spec
    mesh: Mesh  # as it stood at the start
    form: Form
    user: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    asked: float = field(default_factory=time.time)
    stopped: Stop | None = None
    status: str = "Starting the test"
    window: Window | None = None  # when it is expected to run
    task_url: str | None = None
    result: Json | None = None
    error: str | None = None
    refused: bool = False  # The error came before anything was sent.
    archive_error: str | None = None

    @property
    def done(self) -> bool:
        return self.result is not None or self.error is not None

    @property
    def ends(self) -> tuple[str, str]:
        """The sender and the receiver."""
        source = self.spec.source or ""
        return (self.spec.dest, source) if self.spec.reverse else (source, self.spec.dest)

    def stop(self, why: str, public: str | None = None) -> None:
        """Ask the runner to stop. The first reason stands."""
        if not (self.done or self.stopped):
            self.stopped = Stop(why, public or why)

    def stop_reason(self) -> str | None:
        return self.stopped.public if self.stopped else None

    def time_left(self, now: float) -> Window:
        """When it may still send."""
        start = self.window[0] if self.window else now
        return max(start, now), max(start + plan.build(self.spec).slot_seconds, now)

    def share_done(self, now: float) -> float | None:
        """How far the test has come by the clock, from 0 to 1, or None before it begins."""
        if self.window is None or now < self.window[0]:
            return None
        return min((now - self.window[0]) / max(self.window[1] - self.window[0], 1), 1)


# Runs a job to its end and returns the result, or raises UdpmonError.
Runner = Callable[[Job], Json]
