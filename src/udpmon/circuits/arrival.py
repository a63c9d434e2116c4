"""Waits for a circuit, and says how late it came up.

It is up once the provider calls it active and a probe has crossed it. The moment itself is never
seen, only the last time that it was down and the first that it was up, so lateness is a range.
"""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from typing import Callable

from udpmon.base.formatting import format_duration, format_time
from udpmon.base.jsonio import Json, lookup
from udpmon.base.times import parse_time
from udpmon.circuits.check import Check, has_code, reasons
from udpmon.circuits.promise import Follower, Promise
from udpmon.dispatch import Dispatcher
from udpmon.model.finding import Finding, fail, idle, inconclusive, note, passed, warn
from udpmon.network.nsi.circuit import Circuit
from udpmon.run.sender import HELLO_SECONDS
from udpmon.views.sentences import sentence

POLL_S = 1.0
_SLOWEST_POLL_S = 60.0
_CLOCKS_AGREE_S = 5.0
_PROBE = {"packet-size": 64, "spacing": 10_000, "count": 5}


@dataclass
class Arrival:
    """What was seen. The times are Unix seconds, and none is before the circuit's start."""

    down_at: float | None = None  # the last time that it was shown to be down
    active_at: float | None = None  # the first time that the provider called it active
    up_at: float | None = None  # A probe had crossed it by then.
    probe: Json | None = None  # the last one
    obstacle: Finding | None = None  # why the wait ended without it

    def lateness(self, start: float) -> tuple[int, int | None] | None:
        """At least and at most so many seconds. None if it has no start, or nothing was seen."""
        if start == -math.inf or not (self.down_at or self.up_at):
            return None
        least = max(math.floor((self.down_at or start) - start), 0)
        return least, max(math.ceil(self.up_at - start), least) if self.up_at else None


def wait(
    follower: Follower, prober: Dispatcher, patience_s: float, say: Callable[[str], None]
) -> Arrival:
    """It gives up `patience_s` after the start, or after it began to look if that is later."""
    seen, began, said = Arrival(), time.time(), None
    while not prober.stop():
        asked = time.time()
        circuit = follower.ask()
        start, end = follower.promise.window
        seen.obstacle = gone(follower, circuit, asked)
        if seen.obstacle:
            return seen
        if asked < start:
            seen, waiting = Arrival(), _before_the_start(follower.promise)
            pause = min(start - time.time(), _SLOWEST_POLL_S)
        else:
            trouble = _look(seen, follower, circuit, prober, asked)
            if trouble is None:
                return seen
            observing = seen.probe and lookup(seen.probe, "verdict.state") == "idle"
            limit = start + _CLOCKS_AGREE_S if observing else max(start, began) + patience_s
            # A probe that would outlast the circuit is not sent.
            if time.time() >= min(limit, end - 3 * HELLO_SECONDS) and not prober.stop():
                return replace(seen, obstacle=_explained(trouble, follower))
            waiting, pause = f"Not up yet. {sentence(trouble)}", POLL_S
        if waiting.split()[:6] != said:
            said = waiting.split()[:6]
            say(waiting)
        _sleep(pause, prober.stop)
    return replace(seen, obstacle=inconclusive("acceptance-stopped"))


def gone(follower: Follower, circuit: Circuit | None, now: float) -> Finding | None:
    """Why the circuit will not be up, by the provider's word."""
    if circuit is None:
        return None
    if circuit.lifecycle == "Failed":
        return _explained(fail("circuit-failed"), follower)
    if circuit.ending(now):
        return inconclusive("circuit-over", state=circuit.state(now))
    if circuit.provision in ("Released", "Releasing") and now >= follower.promise.window[0]:
        return inconclusive("circuit-not-provisioned")
    return None


def _before_the_start(promise: Promise) -> str:
    ready = not promise.circuit or promise.circuit.provisioned
    warning = "" if ready else " It is not provisioned yet."
    return f"Waiting for {format_time(promise.window[0])}, when the circuit starts.{warning}"


def _look(
    seen: Arrival, follower: Follower, circuit: Circuit | None, prober: Dispatcher, asked: float
) -> Finding | None:
    """Notes what can be seen now, and returns what is wrong if the circuit is not up."""
    if circuit and not circuit.active:
        seen.down_at = asked
        return fail("circuit-inactive", when=format_time(asked))
    if circuit:
        seen.active_at = seen.active_at or time.time()
    probe = seen.probe = prober.run(prober.spec([follower.promise.path], _PROBE))
    if lookup(probe, "probes.answered"):
        seen.up_at = time.time()
        return None
    if not has_code(probe, "path-dead"):
        return inconclusive("circuit-not-probed", why=reasons(probe))
    # The sender asks every 50 ms for that long. The last second is left out, to be safe.
    seen.down_at = min(parse_time(probe["start"]) + HELLO_SECONDS - 1, time.time())
    claim = note("called-active") if circuit else None
    return fail("circuit-dead", when=format_time(seen.down_at), claim=claim, why=reasons(probe))


def _explained(trouble: Finding, follower: Follower) -> Finding:
    words = follower.complaints()
    return trouble.within("provider-says", words=words) if words else trouble


def _sleep(seconds: float, stop: Callable[[], str | None]) -> None:
    until = time.time() + seconds
    while not stop() and time.time() < until:
        time.sleep(max(min(until - time.time(), 0.2), 0))


def check(seen: Arrival, promise: Promise, grace_s: float) -> Check:
    start = promise.window[0]
    promised = "no time" if start == -math.inf else format_time(start)
    late = seen.lateness(start)
    if seen.obstacle:
        measured = f"still down at {format_time(seen.down_at)}" if seen.down_at else ""
        finding = seen.obstacle
    elif not late or late[1] is None:
        measured, finding = "up", idle("start-not-promised")
    elif not seen.down_at and late[1] > grace_s:
        measured = f"up when first probed, {format_duration(late[1])} later"
        finding = idle("start-not-seen", most=late[1])
    else:
        least, most = late[0], late[1]
        measured = f"up within {format_duration(most)}"
        if least:
            measured = f"{format_duration(least)} to {format_duration(most)} late"
        finding = passed("circuit-on-time", most=most, grace=grace_s)
        if (seen.down_at or start) - start > grace_s:
            finding = fail("circuit-late", least=least, most=most, grace=grace_s)
        elif most > grace_s:
            finding = warn("circuit-perhaps-late", least=least, most=most, grace=grace_s)
    return Check("start", "Start", promised, measured, finding, seen.probe)
