"""The tests of a circuit that is up, in the order of ITU-T Y.1564."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Callable, Iterator, NamedTuple

from udpmon.analysis.verdict import needed_to_pass
from udpmon.base.errors import InputError
from udpmon.base.formatting import format_duration, format_percent, format_rate, format_time
from udpmon.base.jsonio import Json, lookup
from udpmon.base.units import iso_duration
from udpmon.circuits import arrival
from udpmon.circuits.arrival import Arrival
from udpmon.circuits.check import Check, has_code, reasons, state_of
from udpmon.circuits.promise import Follower, Promise
from udpmon.dispatch import Dispatcher
from udpmon.model.finding import Finding, fail, finding, idle, inconclusive, note, passed, warn
from udpmon.model.spec import ip_overhead, wire_overhead
from udpmon.model.state import State
from udpmon.views.phrases import fill

ETHERNET_MTU = 1500
ATTEMPTS = 3  # At full capacity a sender may not catch up, so one stall can spoil a run.
RAMP_S, STREAM_S = 30, 120
# A default length grows, up to this, until a slow circuit has had enough packets to pass.
_LONGEST_DEFAULT_S = 900


class Options(NamedTuple):
    grace_s: float
    patience_s: float
    ramp_s: Fraction | None = None
    stream_s: Fraction | None = None
    mtu: int | None = None
    overload: bool = False


@dataclass
class Acceptance:
    promise: Promise
    began: float
    seen: Arrival
    checks: list[Check]
    notes: list[Finding] = field(default_factory=list)

    @property
    def state(self) -> State:
        return max(check.state for check in self.checks)


def accept(
    follower: Follower,
    dispatcher: Dispatcher,
    options: Options,
    say: Callable[[str], None],
    keep: Callable[[Json], None],
) -> Acceptance:
    """Waits for the circuit and tests it. `keep` gets each run that is worth an archive."""
    if not follower.promise.capacity:
        raise InputError(f"{follower.promise.name} has no capacity to test; add it to the list")
    _Sequence(follower.promise, dispatcher, options, 4, say, keep).rehearse()
    began = time.time()
    seen = arrival.wait(follower, _unarchived(dispatcher), options.patience_s, say)
    promise = follower.promise
    outcome = Acceptance(promise, began, seen, [arrival.check(seen, promise, options.grace_s)])
    if seen.up_at and seen.probe:
        say(f"{promise.name} is up")
        version = lookup(seen.probe, "offered.ip-version") or 4
        outcome.checks += _Sequence(promise, dispatcher, options, version, say, keep).checks()
        _heed_changes(outcome, follower)
    elif any(not end.circuit_address for end in (promise.sender, promise.receiver)):
        outcome.notes += [note("control-on-circuit")] * (outcome.state is State.INCONCLUSIVE)
    if follower.trouble:
        outcome.notes.append(note("provider-silent", why=follower.trouble))
    return outcome


def _unarchived(dispatcher: Dispatcher) -> Dispatcher:
    """For probes, which are too short to pass and would only clutter an archive."""
    return replace(dispatcher, settings=replace(dispatcher.settings, archives={}))


def _heed_changes(outcome: Acceptance, follower: Follower) -> None:
    """A circuit that was released or cut down during the tests cannot be blamed for them."""
    before, now = outcome.promise, time.time()
    circuit = follower.ask()
    if not circuit or now >= before.window[1]:
        return
    change = arrival.gone(follower, circuit, now)
    if not change and follower.promise.capacity != before.capacity:
        change = inconclusive("circuit-changed", rate=follower.promise.capacity)
    if not change:
        return
    if change.state is not State.FAIL:
        outcome.checks[1:] = [
            check._replace(finding=check.finding.at(min(check.state, State.INCONCLUSIVE)))
            for check in outcome.checks[1:]
        ]
    measured = f"{circuit.state(now)} at {format_time(now)}"
    outcome.checks.append(Check("booking", "Booking", "unchanged", measured, change))


class _Sequence:
    def __init__(
        self,
        promise: Promise,
        dispatcher: Dispatcher,
        options: Options,
        ip_version: int,
        say: Callable[[str], None],
        keep: Callable[[Json], None],
    ) -> None:
        self._promise, self._dispatcher, self._options = promise, dispatcher, options
        self._say, self._keep = say, keep
        self._capacity = promise.capacity or 0
        self._headers = ip_overhead(ip_version)
        self._overhead = wire_overhead(ip_version, promise.vlan is not None)
        self._mtu, self._mtu_promised = self._wanted_mtu()
        self._size = self._mtu - self._headers  # It shrinks to what has passed.

    def _wanted_mtu(self) -> tuple[int, str]:
        stated = self._options.mtu or self._promise.mtu
        if stated:
            return stated, f"{stated} bytes"
        mode = max(self._promise.modes, key=lambda mode: mode.datagram_bytes, default=None)
        if mode and mode.datagram_bytes + self._headers > ETHERNET_MTU:
            needed = mode.datagram_bytes + self._headers
            return needed, f"none; {mode.name} needs {needed} bytes"
        return ETHERNET_MTU, f"none; Ethernet has {ETHERNET_MTU} bytes"

    def rehearse(self) -> None:
        """Raises InputError now for a spec that would be refused after hours of waiting."""
        for keys in (self._ramp_keys(), self._stream_keys()):
            self._dispatcher.spec([self._promise.path], keys)

    def checks(self) -> Iterator[Check]:
        ways = (False,) if self._promise.one_way else (False, True)
        yield from map(self._packet_size, ways)
        ramps = list(map(self._steps, ways))
        yield from ramps
        # As in Y.1564, a service that fails its steps is not tested for longer.
        carries = ramps[0].state is not State.FAIL
        yield self._stream(carries)
        if self._options.overload:
            yield self._overload(carries)

    def _title(self, what: str, reverse: bool = False) -> str:
        ends = (self._promise.sender.name, self._promise.receiver.name)
        return f"{what}, {' to '.join(ends[::-1] if reverse else ends)}"

    def _run(self, title: str, keys: Json, reverse: bool = False, probe: bool = False) -> Json:
        dispatcher = _unarchived(self._dispatcher) if probe else self._dispatcher
        spec = dispatcher.spec([self._promise.path], {**keys, "reverse": True} if reverse else keys)
        for _ in range(ATTEMPTS):
            if not dispatcher.stop():
                self._say(title if probe else f"{title}, for {format_duration(spec.duration)}")
            result = dispatcher.run(spec)
            if not probe and lookup(result, "packets.sent"):
                self._keep(result)
            if probe or dispatcher.stop() or not _is_spoilt(result):
                break
        return result

    def _packet_size(self, reverse: bool) -> Check:
        title = self._title("MTU", reverse)
        keys = {"packet-size": self._mtu - self._headers, "spacing": 100_000, "count": 2}
        result = self._run(title, keys, reverse, probe=True)
        largest = lookup(result, "probes.largest-size")
        if lookup(result, "probes.full-size"):
            measured, found = f"{self._mtu} bytes or more", passed("mtu-passed", mtu=self._mtu)
        elif largest and has_code(result, "mtu"):
            self._size, mtu = min(self._size, largest), largest + self._headers
            hosts = [lookup(result, f"hosts.{end}.mtu") for end in ("sender", "receiver")]
            measured, found = f"{mtu} bytes", fail("circuit-mtu", mtu=mtu, wanted=self._mtu)
            if mtu in hosts:
                found = inconclusive("host-mtu", mtu=mtu, wanted=self._mtu)
        else:
            state = max(state_of(result), State.INCONCLUSIVE)
            measured, found = "", finding(state, "run-said", why=reasons(result))
        return _check("mtu", title, self._mtu_promised, measured, found, result)

    @property
    def _packet_rate(self) -> Fraction:
        return Fraction(self._capacity, 8 * (self._size + self._overhead))

    def _length(self, given: Fraction | None, usual_s: int) -> str:
        needed = needed_to_pass(self._dispatcher.spec([self._promise.path], {}))
        enough_s = min(math.ceil(2 * needed / self._packet_rate), _LONGEST_DEFAULT_S)
        return iso_duration(given or max(usual_s, enough_s))

    def _ramp_keys(self) -> Json:
        length = self._length(self._options.ramp_s, RAMP_S)
        return {"measurement": "ramp", "packet-size": self._size, "duration": length}

    def _stream_keys(self) -> Json:
        return {
            "bandwidth": math.floor(8 * self._size * self._packet_rate),
            "packet-size": self._size,
            "duration": self._length(self._options.stream_s, STREAM_S),
        }

    def _steps(self, reverse: bool) -> Check:
        title = self._title("Capacity", reverse)
        result = self._run(title, self._ramp_keys(), reverse)
        found, limit = _verdict(result), lookup(result, "ramp.limit")
        if limit == "path" and found.state is State.FAIL:
            found = fail("circuit-undersized", why=reasons(result))
        measured = {
            "ceiling": "{wire-rate:rate}",
            "path": "{wire-rate:rate} passed",
            "host": "{wire-rate:rate} or more",
            "loss": "{packets.loss:percent} lost",
        }.get(limit, "")
        promised = format_rate(self._capacity)
        return _check("capacity", title, promised, fill(measured, result), found, result)

    def _stream(self, worth_it: bool) -> Check:
        title, keys = self._title("Stream"), self._stream_keys()
        limit = self._dispatcher.spec([self._promise.path], keys).loss_warn
        promised = f"{format_rate(self._capacity)}, losing at most {format_percent(limit)}"
        if not worth_it:
            return _check("stream", title, promised, "", idle("left-out"))
        result = self._run(title, keys)
        counts = "{packets.lost:count} of {packets.sent:count} lost in {duration-s:s}"
        measured = ", ".join(filter(None, (fill("{wire-rate:rate}", result), fill(counts, result))))
        return _check("stream", title, promised, measured, _verdict(result), result)

    def _overload(self, worth_it: bool) -> Check:
        title, promised = self._title("Overload"), f"held to {format_rate(self._capacity)}"
        if not worth_it:
            return _check("overload", title, promised, "", idle("left-out"))
        result = self._run(title, {**self._ramp_keys(), "overload": True})
        rate, policed = lookup(result, "ramp.overload-wire-rate"), lookup(result, "ramp.policed")
        if policed is None:
            found = inconclusive("overload-unjudged", why=reasons(result))
        else:
            found = passed("policed", rate=rate) if policed else warn("not-policed", rate=rate)
        measured = fill("{ramp.overload-wire-rate:rate} arrived", result)
        return _check("overload", title, promised, measured, found, result)


def _is_spoilt(result: Json) -> bool:
    """Whether a host fell behind, and so left the circuit unjudged."""
    behind = lookup(result, "pacing.held") is False or lookup(result, "ramp.limit") == "host"
    return behind and state_of(result) is State.INCONCLUSIVE


def _verdict(result: Json) -> Finding:
    return finding(state_of(result), "run-said", why=reasons(result))


def _check(
    name: str, title: str, promised: str, measured: str, found: Finding, result: Json | None = None
) -> Check:
    return Check(name, title, promised, measured, found.within("in-check", title=title), result)
