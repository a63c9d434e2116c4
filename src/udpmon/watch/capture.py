"""The source that counts packets: the engine, reading interfaces or a capture file."""

from __future__ import annotations

import math
import os
import re
import select
from dataclasses import dataclass
from typing import Callable, Iterator, Sequence

from udpmon.analysis.passive_findings import clock_offset
from udpmon.analysis.passive_streams import Stream, station_modes, station_name
from udpmon.base.errors import UdpmonError
from udpmon.base.records import Event
from udpmon.host import cpus
from udpmon.model.finding import Finding
from udpmon.model.observation import Outage
from udpmon.model.passive import Origin, SeenStream, StreamCounts
from udpmon.model.result import Result
from udpmon.model.spec import Spec
from udpmon.run.engine import Engine, Settings, nanoseconds
from udpmon.run.events import EngineError
from udpmon.run.receiver import histogram_settings
from udpmon.watch import refusals
from udpmon.watch.detail import Detail
from udpmon.watch.events import Began, Ending, EnginePulse
from udpmon.watch.feeds import Beat, Blindness, Feed, Pulse, Shape, Source
from udpmon.watch.ledger import SLACK_SECONDS

# The kernel keeps about 250 bytes for each packet: over a second at 10 Gbit/s of large frames.
BUFFER_BYTES = 64 * 2**20
_FLOWING_NS = 10**9  # as the engine has it
_LIFETIME_SECONDS = 2**31 - 1
_POLL_SECONDS = 0.2
PATIENCE_SECONDS = 60  # with an engine that says nothing

Ports = Sequence["tuple[int, int]"]


@dataclass(frozen=True)
class Tap:
    """Which packets to count. With no interfaces, they are in the file."""

    interfaces: Sequence[str]
    file: str | None
    ports: Ports  # ranges
    local: str | None
    peer: str | None
    wait_s: float | None

    @property
    def filter(self) -> str:
        """Only a first fragment has a port, and Linux takes only the outer VLAN tag off."""
        ports = " or ".join(f"dst portrange {first}-{last}" for first, last in self.ports)
        return (
            f"(udp and ({ports})) or (ip proto 17 and ip[6:2] & 0x1fff != 0)"
            " or (ip6 and (ip6[6] = 0 or ip6[6] = 43 or ip6[6] = 44 or ip6[6] = 60))"
            " or ether proto 0x8100 or ether proto 0x88a8 or ether proto 0x9100"
        )


@dataclass
class _Followed:
    origin: Origin
    feed: Feed
    announced: bool = False
    last_ns: int = 0


class Capture(Source):
    def __init__(self, spec: Spec, tap: Tap) -> None:
        self._spec, self._tap = spec, tap
        self.live = not tap.file
        self.name = tap.file or ", ".join(tap.interfaces)
        self._detail = Detail(spec, tap.interfaces, tap.file, tap.ports)
        self._followed: dict[int, _Followed] = {}
        self._over: list[int] = []
        self._previous = EnginePulse(0, 0)
        self._engine: Engine | None = None

    def _settings(self) -> Settings:
        spec, tap = self._spec, self._tap
        # Each row of the timeline is a whole number of pulses.
        pulse = spec.interval / math.ceil(spec.interval * (2 if self.live else 1))
        return {
            "interfaces": ",".join(tap.interfaces) or None,
            "filter": tap.filter if self.live else None,
            "file": _as_the_engine_finds(tap.file) if tap.file else None,
            "ports": ",".join(f"{first}-{last}" for first, last in tap.ports),
            "local": tap.local,
            "peer": tap.peer,
            "ip-version": spec.ip_version,
            "buffer": spec.buffer_size or BUFFER_BYTES,
            "expected-frames-per-second": spec.mode.frames_per_second if spec.mode else None,
            "patience-ns": nanoseconds(tap.wait_s) if tap.wait_s else None,
            "duration-ns": None if spec.open_ended else nanoseconds(float(spec.duration)),
            "interval-ns": nanoseconds(float(pulse)),
            **histogram_settings(spec),
        }

    def pulses(self, stop: Callable[[], object]) -> Iterator[Pulse]:
        engine = self._engine = Engine("watch", self._settings(), b"", _LIFETIME_SECONDS)
        try:
            if self._spec.receiver_cpu is not None:
                cpus.place(engine.pid, self._spec.receiver_cpu, None)
            yield from self._follow(engine, stop)
        finally:
            engine.close()

    def _follow(self, engine: Engine, stop: Callable[[], object]) -> Iterator[Pulse]:
        stopping, quiet_polls = False, 0
        while not self._detail.ending:
            if not stopping and stop():
                stopping = True
                engine.order("quit")
            heard = select.select([engine], [], [], _POLL_SECONDS)[0]
            # A pipe may have nothing to give for as long as it likes.
            quiet_polls = 0 if heard or not (self.live or stopping) else quiet_polls + 1
            if quiet_polls * _POLL_SECONDS > PATIENCE_SECONDS:
                raise UdpmonError("The engine stopped answering, and was ended.")
            for event in engine.events():
                pulse = self._take(event)
                if pulse:
                    yield pulse
                if event.kind == "pulse" and not self.live:
                    engine.order("more")
            if engine.exited and not self._detail.ending:
                raise UdpmonError(f"The engine {engine.close()} before the watch was over.")
        refusals.check_ending(self._tap.file, self._detail.ending, self._detail.found)

    def end(self, feed: Feed) -> None:
        for number, each in self._followed.items():
            if each.feed is feed and self._engine:
                self._engine.order("end", {"stream": number, "last-ns": each.last_ns})

    def refresh(self) -> None:
        if self._engine:
            self._engine.order("describe")

    def complete(self, result: Result) -> list[Finding]:
        return self._detail.complete(result, self._previous)

    def _take(self, event: Event) -> Pulse | None:
        if event.kind == "pulse":
            return self._pulse(event.read(EnginePulse))
        if event.kind == "error":
            raise refusals.explained(event.read(EngineError), self._tap.interfaces, self._tap.file)
        if event.kind == "began":
            began = event.read(Began)
            self._previous = EnginePulse(
                began.now_ns, began.utc_offset_ns, drops_at_ns=began.now_ns
            )
            self._detail.began_ns = began.now_ns
            return Pulse((began.now_ns + began.utc_offset_ns) / 1e9)
        if event.kind == "found":
            origin = event.read(Origin)
            feed = Feed(origin.address, origin.local, _code(origin.station), origin.size)
            self._followed[origin.stream] = _Followed(origin, feed)
            self._detail.add(origin)
        elif event.kind in ("shape", "stream"):
            self._describe(event.read(StreamCounts), over=event.kind == "stream")
        elif event.kind == "outage":
            self._detail.add_outage(event.read(Outage))
        elif event.kind == "end":
            self._detail.ending = event.read(Ending)
        return None

    def _describe(self, counts: StreamCounts, over: bool) -> None:
        followed = self._followed[counts.stream]
        origin, feed = followed.origin, followed.feed
        self._detail.update(counts)
        if over:
            self._over.append(counts.stream)
        if counts.threads and origin.format == "vdif":
            feed.code = feed.code or _code(counts.threads[0].station)
        stream = Stream(SeenStream(origin, counts), counts, None)
        stream.threads = [t for t in counts.threads if counts.last_ns - t.last_ns < _FLOWING_NS]
        modes = station_modes([stream])
        if len(modes) == 1:
            threads = (origin.address, origin.local_port, *(t.thread for t in stream.threads))
            if not feed.shape or (feed.shape.threads, feed.shape.mode) != (threads, modes[0].mode):
                feed.shape = Shape(threads, modes[0].mode, modes[0].packet_rate)
        elif not over:
            feed.shape = None

    def _pulse(self, news: EnginePulse) -> Pulse | None:
        if not news.now_ns:
            return None  # The file had no packet.
        offset = news.utc_offset_ns
        pulse = Pulse((news.now_ns + offset) / 1e9)
        for learner in news.learning:
            followed = self._followed[learner.stream]
            feed, followed.last_ns = followed.feed, learner.last_ns
            feed.first, feed.last = (
                (learner.first_ns + offset) / 1e9,
                (learner.last_ns + offset) / 1e9,
            )
            feed.packets, feed.learning = learner.datagrams, True
            pulse.uncounted_since = min(pulse.uncounted_since, feed.first)
        pulse.beats = [self._beat(row, offset) for row in news.beats]
        for each in self._followed.values():
            # A stream that begins with invalid frames shows only later whose it is.
            waits = (
                each.feed.learning and each.origin.format == "vdif" and each.origin.station is None
            )
            if not each.announced and not waits and each.feed.packets:
                each.announced = True
                pulse.found.append(each.feed)
        pulse.blind = list(self._blindness(news))
        while self._over:
            self._followed.pop(self._over.pop()).feed.ended = True
        self._previous = news
        return pulse

    def _beat(self, row: Sequence[int], utc_offset_ns: int) -> Beat:
        number, first_ns, last_ns, dated_ns, sent, received, *rest = row
        followed = self._followed[number]
        feed, first, last = (
            followed.feed,
            (first_ns + utc_offset_ns) / 1e9,
            (last_ns + utc_offset_ns) / 1e9,
        )
        if feed.learning:
            feed.learning, feed.packets, followed.last_ns = False, 0, 0
        beat = Beat(feed, feed.shape, first, first, last, sent, received, *rest)
        pause = (first_ns - followed.last_ns) / 1e9
        if (
            followed.last_ns
            and pause > SLACK_SECONDS
            and sent - received < pause * feed.packet_rate / 200
        ):
            beat.since = first - pause
        if dated_ns:
            beat.clock_offset = clock_offset(
                (dated_ns - utc_offset_ns) / 1e9, followed.origin.format
            )
        followed.last_ns = max(followed.last_ns, last_ns)
        feed.first, feed.last = min(feed.first, first), max(feed.last, last)
        feed.packets += max(sent, 1)
        return beat

    def _blindness(self, news: EnginePulse) -> Iterator[Blindness]:
        """A full buffer drops every stream's packets, so their rate tells for how long it was."""
        before, joined = self._previous, max(news.most_joined, 1)
        start, end = ((each.drops_at_ns + news.utc_offset_ns) / 1e9 for each in (before, news))
        self.missed = news.drops * joined
        if not self.live:
            self.undated = self.missed
            return
        if news.deaf:
            yield Blindness(start, end, end - start)
        feeds = (each.feed for each in self._followed.values())
        rate = sum(feed.packet_rate for feed in feeds if feed.last > start - 1)
        for at_interface, drops in (
            (False, news.drops - before.drops),
            (True, news.interface_drops - before.interface_drops),
        ):
            if drops:
                seconds = 1.1 * drops * joined / rate + SLACK_SECONDS if rate else end - start
                yield Blindness(start, end, seconds, drops * joined, at_interface)


def _as_the_engine_finds(path: str) -> str:
    """It inherits none of our open files, which a shell's pipe or <(...) would name."""
    own = re.fullmatch(
        r"/(?:dev|proc/self)/fd/(\d+)", "/dev/fd/0" if path in ("-", "/dev/stdin") else path
    )
    return f"/proc/{os.getpid()}/fd/{own[1]}" if own else path


def _code(station: int | None) -> str | None:
    return station_name(station) if station else None
