"""Other equipment's streams: their flows, their pace, and the modes that their frames show."""

from __future__ import annotations

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, Sequence

from udpmon.model.finding import note
from udpmon.model.modes import MARK5B_PAYLOAD_BYTES, Mode
from udpmon.model.observation import FlowSeen
from udpmon.model.pairing import Flow
from udpmon.model.passive import PassiveReceiving, SeenStream, StreamCounts, Thread
from udpmon.model.progress import Progress

# A stream is in real time if its frames span as long as their arrivals, to within one of these.
REAL_TIME_SHARE = 0.001
REAL_TIME_SECONDS = 0.05


def span_seconds(part: StreamCounts | Thread) -> float:
    return (part.last_ns - part.first_ns) / 1e9


def station_name(number: int) -> str:
    letters = number.to_bytes(2, "big")
    return letters.decode() if re.fullmatch(b"[A-Za-z][A-Za-z0-9]", letters) else str(number)


class _Sequence(NamedTuple):
    """A numbered stream, or one thread of a bare one."""

    part: StreamCounts | Thread
    seen: FlowSeen
    stated_rate: int  # packets a second, or 0 if the frames do not show it


class Stream:
    def __init__(self, seen: SeenStream, counts: StreamCounts, expected: Mode | None) -> None:
        self.origin, self.counts, self.threads = seen.origin, counts, counts.threads
        origin, threads = self.origin, self.threads
        self.wanted = seen.is_of(expected)
        self.legacy = bool(seen.legacy)
        self.payload_bytes = origin.payload_bytes(self.legacy)
        self.bare = origin.format == "vdif" and not origin.vtp
        halves = origin.format == "mark5b" and origin.frame_bytes < MARK5B_PAYLOAD_BYTES
        self.datagrams_per_frame = 2 if halves else 1
        self.stations = sorted(
            {station_name(t.station) for t in threads if origin.format == "vdif"}
        )
        self.mistimed = sum(thread.mistimed for thread in threads)
        self.rate_open = any(thread.rate_open for thread in threads)
        # Without VTP, an invalid frame that fills no thread's gap is in no flow.
        headless = counts.invalid + counts.unread
        self.unplaced = headless - sum(t.invalid for t in threads) if self.bare else 0

        # By how many seconds of one thread the frames sent exceed those of the known threads.
        self.surplus_s: float | None = None
        self.hides_threads = False  # it has threads of which no valid frame arrived
        rates = [thread.frames_per_second for thread in threads]
        if threads and not self.mistimed and all(t.counts and t.frames_per_second for t in threads):
            nominal_s = max(t.counts.expected / t.frames_per_second for t in threads if t.counts)
            self.surplus_s = (counts.valid_span - sum(rates) * nominal_s) / min(rates)
            self.hides_threads = self.surplus_s > nominal_s / 2

        whole_rate = sum(rates) * self.datagrams_per_frame * (all(rates) and not self.hides_threads)
        parts: Sequence[tuple[StreamCounts | Thread, int]] = (
            list(zip(threads, rates)) if self.bare else [(counts, whole_rate)]
        )
        sequences = [
            _Sequence(part, part.counts, rate)
            for part, rate in parts
            if part.counts and part.counts.received
        ]
        self.speed = 1.0 if self.mistimed or self.rate_open else _speed(sequences)
        self.flows = list(map(self._flow, sequences))
        self.first_ns_of_flow = {each.seen.flow: each.part.first_ns for each in sequences}

    def _flow(self, sequence: _Sequence) -> Flow:
        """It has no delays if the frames' times are not when they were sent."""
        part, seen, stated_rate = sequence
        timely = self.speed == 1 and not self.mistimed and not self.rate_open
        if not (timely and seen.delay):
            seen = replace(seen, delay=None, jitter_ns=None)
        seen_rate = max(seen.expected - 1, 1) / max(span_seconds(part), 1e-9)
        return Flow(seen.flow, seen.expected, 0, seen, stated_rate * timely or seen_rate)

    @property
    def received(self) -> int:
        return sum(flow.received for flow in self.flows) + self.unplaced


def _speed(sequences: Sequence[_Sequence]) -> float:
    """1 in real time, or where the packets state no rate; less if they came too slowly."""
    stated = [each for each in sequences if each.stated_rate]
    if not stated:
        return 1
    part, seen, rate = max(stated, key=lambda each: each.seen.expected)
    nominal, real = (seen.expected - 1) / rate, span_seconds(part)
    if abs(nominal - real) <= max(REAL_TIME_SHARE * real, REAL_TIME_SECONDS):
        return 1
    return nominal / max(real, 1e-9)


def streams_of(seen: PassiveReceiving, expected: Mode | None) -> list[Stream]:
    """Those that have figures, once the start of their timeline is known."""
    known = seen.streams if seen.port.start_ns else []
    return [Stream(each, each.counts, expected) for each in known if each.counts]


def restarted(streams: Sequence[Stream]) -> list[Stream]:
    """The streams after whose end their sender began another."""
    senders = [(stream.origin.address, *stream.stations) for stream in streams]
    newest = dict(zip(senders, streams))
    return [
        stream
        for sender, stream in zip(senders, streams)
        if newest[sender] is not stream and newest[sender].counts.first_ns >= stream.counts.last_ns
    ]


def stated_name(mode: Mode) -> str:
    """As much of a mode's name as its frames state."""
    return f"Mark5B-{mode.data_bps / 10**6}" if mode.format == "mark5b" else mode.name


class StationMode(NamedTuple):
    """One station's frames, which may come in several streams: from a port for each thread, say."""

    address: str
    station: int
    mode: Mode  # of Mark5B, with no channels or bits: its headers state neither
    streams: list[Stream]

    @property
    def name(self) -> str:
        return stated_name(self.mode)

    @property
    def packet_rate(self) -> int:
        return self.mode.frames_per_second * self.streams[0].datagrams_per_frame


def station_modes(streams: Sequence[Stream]) -> list[StationMode]:
    """Those that the frames leave in no doubt."""
    groups: dict[tuple[object, ...], list[tuple[Stream, Thread]]] = {}
    for stream in streams:
        if stream.counts.untracked or stream.rate_open or stream.hides_threads:
            continue
        for t in (each for each in stream.threads if each.frames_per_second):
            alike = (t.station, t.frames_per_second, t.bits, t.legacy, t.complex)
            key = (stream.origin.address, stream.origin.size, *alike)
            groups.setdefault(key, []).append((stream, t))
    return list(map(_station_mode, groups.values()))


def _station_mode(members: Sequence[tuple[Stream, Thread]]) -> StationMode:
    stream, first = members[0]
    channels = {thread.thread: thread.channels for _, thread in members}
    mode = Mode(
        format=stream.origin.format,
        legacy=first.legacy,
        complex=first.complex,
        payload_bytes=stream.payload_bytes,
        channels=sum(channels.values()),
        bits=first.bits,
        data_bps=Fraction(8 * stream.payload_bytes * first.frames_per_second * len(channels)),
    )
    streams = list(dict.fromkeys(stream for stream, _ in members))
    return StationMode(stream.origin.address, first.station, mode, streams)


def progress(seen: PassiveReceiving, expected: Mode | None) -> Progress | None:
    """None until there is a stream."""
    streams = streams_of(seen, expected)
    if not streams:
        return None
    flows = [flow for stream in streams if stream.wanted for flow in stream.flows]
    missing = sum(flow.lost for flow in flows)
    silent_s = (seen.port.now_ns - max(stream.counts.last_ns for stream in streams)) / 1e9
    state = note("missing-so-far", packets=missing)
    if silent_s > 1:
        state = note("nothing-lately", seconds=silent_s)
    elif not flows:
        state = note("learning" if any(each.wanted for each in streams) else "not-as-expected")
    names = tuple(dict.fromkeys(each.name for each in station_modes(streams)))[:2]
    datagrams = sum(stream.counts.datagrams for stream in streams)
    return Progress(
        step=0,
        packet_size=sum(each.origin.size * each.counts.datagrams for each in streams) // datagrams,
        received=datagrams,
        seconds=(seen.port.now_ns - seen.port.start_ns) / 1e9,
        missing=missing,
        remark=state.within("in-modes", modes=names) if names else state,
    )
