"""The source that asks recorders for their own counts. It sends them nothing but queries."""

from __future__ import annotations

import queue
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Callable, Iterator, NamedTuple, Sequence

from udpmon.base.errors import InputError, UdpmonError, quoted
from udpmon.base.hosts import canonical_node
from udpmon.model.finding import Finding, inconclusive, note
from udpmon.model.modes import VTP_BYTES, Mode, parse_mode
from udpmon.model.result import Result
from udpmon.model.spec import Spec
from udpmon.views.sentences import sentence
from udpmon.watch.feeds import Beat, Blindness, Counter, Feed, Pulse, Shape, Source

CONTROL_PORT = 2620
PERIOD_SECONDS = 0.5
PATIENCE_SECONDS = 3.0
_HEAD_START_SECONDS = 0.15  # of the questions before each pulse
_LONGEST_REPLY = 4096
_UNNUMBERED = ("pudp", "tcp", "rtcp", "itcp", "unix")
_BLIND_TO_ORDER = "udpsnor"
_STRAGGLERS = 10  # packets that may come late, just after an answer
_MOST_PACKETS_A_SECOND = 10**7  # if its mode is unknown


class Reading(NamedTuple):
    time: float
    total: int
    lost: int  # It falls when a late packet comes, and below zero with duplicates.
    reordered: int
    mode: Mode | None
    protocol: str


class Connection:
    """It never asks `tstat?`, whose answer to every other client would change."""

    def __init__(self, host: str, port: int) -> None:
        self._socket = socket.create_connection((host, port), PATIENCE_SECONDS)
        self._unread = b""

    def close(self) -> None:
        self._socket.close()

    def ask(self, keyword: str) -> list[str]:
        """The fields after the return code, or none if the query was refused."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        self._socket.sendall(f"{keyword}?;\n".encode())
        while b";" not in self._unread and len(self._unread) < _LONGEST_REPLY:
            self._socket.settimeout(max(deadline - time.monotonic(), 1e-3))
            more = self._socket.recv(_LONGEST_REPLY)
            if not more:
                raise ConnectionError("it closed the connection")
            self._unread += more
        reply, _, self._unread = self._unread.partition(b";")
        text = reply.decode("ascii", "replace").strip()
        match = re.fullmatch(rf"! *{keyword} *[?=] *(\d+)\s*(?::(.*))?", text, re.DOTALL)
        if not match:
            raise ConnectionError(f"it answered {quoted(text)}, which jive5ab would not")
        return [each.strip() for each in (match[2] or "").split(":")] if match[1] == "0" else []

    def read(self) -> Reading:
        fields = self.ask("evlbi")
        now, named = time.time(), dict(zip(fields[::2], fields[1::2]))
        counts = [
            re.match(r"-?\d{1,20}\b", named.get(k, "")) for k in ("total", "loss", "out-of-order")
        ]
        if not all(counts):
            raise ConnectionError(
                f"it has no counts in its answer to evlbi?: {quoted(':'.join(fields))}"
            )
        total, lost, reordered = ((int(each[0]) + 2**63) % 2**64 - 2**63 for each in counts if each)
        mode = None
        with suppress(InputError, IndexError):
            mode = parse_mode(self.ask("mode")[0])
        return Reading(now, total, lost, reordered, mode, "".join(self.ask("net_protocol")[:1]))


@dataclass
class Recorder:
    host: str
    port: int
    sender: str | None = None  # whose stream it records, if that is known
    code: str | None = None

    @classmethod
    def at(cls, node: str) -> Recorder:
        match = re.fullmatch(r"\[?(.*?)\]?(?::(\d+))?", canonical_node(node))
        assert match
        return cls(match[1], int(match[2] or CONTROL_PORT))

    @property
    def name(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return self.host if self.port == CONTROL_PORT else f"{host}:{self.port}"


class _Follower:
    """Asks one recorder on a thread of its own, so that a dead one delays no other."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder, self.address = recorder, recorder.sender or recorder.name
        self.first: Reading | None = None
        self.fault = "it did not answer in time"
        self._failing = self._said = False
        self.counted = False
        self.feed = self._new_feed()
        self._readings: queue.SimpleQueue[Reading] = queue.SimpleQueue()
        self._previous: Reading | None = None
        self._told = 0.0  # The pulses have spoken for the time up to here.

    def _new_feed(self) -> Feed:
        return Feed(self.address, self.recorder.host, self.recorder.code, 0, Counter.RECORDER)

    def ask_until(self, over: threading.Event) -> None:
        while not over.is_set():
            try:
                connection = Connection(self.recorder.host, self.recorder.port)
                try:
                    while not over.is_set():
                        self._readings.put(connection.read())
                        self._failing = False
                        over.wait(-(time.time() + _HEAD_START_SECONDS) % PERIOD_SECONDS)
                finally:
                    connection.close()
            except OSError as error:
                self.fault, self._failing = error.strerror or str(error), True
                over.wait(PERIOD_SECONDS)

    def report(self, pulse: Pulse) -> None:
        said, self._said = self._said, self._failing
        if self._said and not said:
            pulse.remarks.append(sentence(_unreached(self)))
        while not self._readings.empty():
            reading = self._readings.get()
            self.first = self.first or reading
            self._compare(self._previous or reading, reading, pulse)
            self._previous, self._told = reading, reading.time
        told = self._told or pulse.now - PERIOD_SECONDS
        if pulse.now - (self._previous.time if self._previous else 0) > PERIOD_SECONDS:
            pulse.blind.append(Blindness(told, pulse.now, pulse.now - told, address=self.address))
            self._told = pulse.now

    def _compare(self, before: Reading, after: Reading, pulse: Pulse) -> None:
        reset = after.total < before.total or after.reordered < before.reordered
        if reset:
            # When a sender starts its numbers again, jive5ab keeps its count of reordering.
            kept = before.reordered if after.reordered >= before.reordered else 0
            before = before._replace(total=0, lost=0, reordered=kept)
        if reset and self.feed.packets:
            self.feed.ended, self.feed = True, self._new_feed()
            pulse.found.append(self.feed)
        feed, mode, numbered = self.feed, after.mode, after.protocol not in _UNNUMBERED
        feed.counter = Counter.RECORDER if numbered else Counter.RECORDER_WITHOUT_NUMBERS
        feed.sees_order = after.protocol != _BLIND_TO_ORDER
        if mode != (feed.shape and feed.shape.mode):
            feed.shape = Shape(self.address, mode, mode.packet_rate) if mode else None
        feed.size = mode.datagram_bytes - VTP_BYTES * (not numbered) if mode else 0
        received = after.total - before.total
        if received > 0:
            sent, first, last = received + after.lost - before.lost, before.time, after.time
            reordered = min(after.reordered - before.reordered, received)
            beat = Beat(feed, feed.shape, first, first, last, sent, received, reordered=reordered)
            if _numbers_jumped(beat):
                beat.sent = beat.unnumbered = received
            pulse.beats.append(beat)
            feed.first, feed.last = min(feed.first, first), last
            feed.packets += received
            self.counted = True


def _numbers_jumped(beat: Beat) -> bool:
    """With udpsnor, loss is the span of the numbers less the packets, even after a restart."""
    if beat.feed.sees_order:
        return False
    rate = 4 * beat.shape.packet_rate if beat.shape else _MOST_PACKETS_A_SECOND
    most = max(rate * (beat.last - beat.feed.last + 1), 2 * beat.received)
    return not beat.received // 2 - _STRAGGLERS <= beat.sent <= most


class Recorders(Source):
    def __init__(self, spec: Spec, recorders: Sequence[Recorder], wait_s: float | None) -> None:
        self._followers = list(map(_Follower, recorders))
        self._duration = float("inf") if spec.open_ended else float(spec.duration)
        self._wait_s = wait_s or float("inf")
        self._seconds = 0.0
        self.name = "the jive5ab at " + ", ".join(each.name for each in recorders)

    def pulses(self, stop: Callable[[], object]) -> Iterator[Pulse]:
        over, began, last = threading.Event(), time.monotonic(), False
        for follower in self._followers:
            threading.Thread(target=follower.ask_until, args=(over,), daemon=True).start()
        try:
            yield Pulse(time.time(), [follower.feed for follower in self._followers])
            heard = False
            while not last:
                # After the order to stop, each is asked once more.
                last = bool(stop()) or self._seconds >= min(
                    self._duration, self._wait_s if not heard else self._duration
                )
                time.sleep(PERIOD_SECONDS - time.time() % PERIOD_SECONDS + PERIOD_SECONDS * last)
                pulse, self._seconds = Pulse(time.time()), time.monotonic() - began
                for follower in self._followers:
                    follower.report(pulse)
                heard |= bool(pulse.beats)
                yield pulse
        finally:
            over.set()
        if not any(follower.first for follower in self._followers):
            raise UdpmonError(" ".join(map(sentence, map(_unreached, self._followers))))

    def complete(self, result: Result) -> list[Finding]:
        found = []
        for each in self._followers:
            name = each.recorder.name
            if not each.first:
                found.append(_unreached(each))
                continue
            if not each.counted:
                found.append(inconclusive("recorder-idle", recorder=name, seconds=self._seconds))
            if each.first.total:
                total, lost = each.first.total, max(each.first.lost, 0)
                result.notes.append(note("counted-before", recorder=name, packets=total, lost=lost))
        result.notes.append(note("recorders-own-counts"))
        return found


def _unreached(follower: _Follower) -> Finding:
    recorder = follower.recorder
    return inconclusive("no-recorder", host=recorder.host, port=recorder.port, why=follower.fault)
