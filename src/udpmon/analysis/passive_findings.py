"""What other equipment's streams show besides their loss, and what they leave unknown."""

from __future__ import annotations

from collections import Counter
from typing import Iterator, Sequence

from udpmon.analysis.passive_streams import (
    Stream,
    restarted,
    span_seconds,
    station_modes,
    station_name,
)
from udpmon.model.finding import Finding, fail, inconclusive, note, warn
from udpmon.model.modes import Mode
from udpmon.model.passive import StreamCounts, Thread

ABSENT_SECONDS = 1.0
CLOCKS_APART_SECONDS = 0.5  # more than any path's delay
# A Mark5B header has the last three digits of the Modified Julian Date.
_MARK5B_CYCLE_SECONDS = 1000 * 86400
_MJD_OF_1970_SECONDS = 40587 * 86400


def _named(stream: Stream) -> Finding:
    return note("stream-from", address=stream.origin.address, port=stream.origin.port)


def _frames(kind: str, legacy: bool, payload_bytes: int) -> Finding:
    if kind == "mark5b":
        return note("mark5b-frames")
    return note("legacy-vdif-frames" if legacy else "vdif-frames", bytes=payload_bytes)


def against_mode(streams: Sequence[Stream], mode: Mode) -> Iterator[Finding]:
    wanted = [stream for stream in streams if stream.wanted]
    for stream in (each for each in streams if not each.wanted):
        came = note("udpmon-packets", bytes=stream.origin.size)
        if stream.origin.format != "udpmon":
            came = _frames(stream.origin.format, stream.legacy, stream.payload_bytes)
        yield (warn if wanted else fail)(
            "other-frames",
            mode=mode.name,
            expected=_frames(mode.format, mode.legacy, mode.payload_bytes),
            address=stream.origin.address,
            came=came,
            datagrams=stream.counts.datagrams,
        )
    modes = station_modes(wanted)
    for each in modes:
        if each.mode.data_bps != mode.data_bps:
            yield fail("other-rate", address=each.address, sent=each.name, mode=mode.name)
        elif mode.format == "vdif" and each.mode != mode:
            yield warn("other-channels", address=each.address, sent=each.name, mode=mode.name)
    if any(each.hides_threads or each.rate_open or not each.threads for each in wanted):
        yield inconclusive("mode-unconfirmed", mode=mode.name)
    elif wanted and not modes:
        yield inconclusive("no-turn-of-second", mode=mode.name)


def of_stream(stream: Stream, loss_warn: float) -> Iterator[Finding]:
    name, numbered = _named(stream), stream.counts.counts
    if stream.counts.untracked:
        yield inconclusive("too-many-threads", stream=name)
    if stream.speed < 1:
        yield inconclusive("slower-than-stated", stream=name, share=stream.speed)
    if stream.bare and stream.rate_open:
        yield inconclusive("ends-of-seconds-unseen", stream=name)
    if stream.counts.invalid:
        yield warn("invalid-frames", stream=name, frames=stream.counts.invalid)
    threads = [each.counts for each in stream.threads if each.counts and not each.mistimed]
    if numbered and threads:
        missing = sum(each.expected - each.received for each in threads)
        skipped = missing - (numbered.expected - numbered.received)
        if skipped > loss_warn * numbered.expected:
            yield warn("frames-never-numbered", stream=name, frames=skipped)
    yield from _absent_threads(stream)


def _slack_seconds(stream: Stream, part: StreamCounts | Thread) -> float:
    """How long it may be silent without having stopped."""
    packets = (part.counts.received if part.counts else 0) or stream.counts.datagrams
    return max(ABSENT_SECONDS, 3 * span_seconds(stream.counts) / max(packets, 10))


def _absent_threads(stream: Stream) -> Iterator[Finding]:
    for thread in stream.threads:
        late = (thread.first_ns - min(each.first_ns for each in stream.threads)) / 1e9
        early = (max(each.last_ns for each in stream.threads) - thread.last_ns) / 1e9
        absent = max(late, early)
        # Its frames may have come as invalid ones, or be counted as lost by their VTP numbers.
        accounted = stream.surplus_s is not None and -stream.surplus_s < absent / 2
        if absent > _slack_seconds(stream, thread) and not thread.mistimed and not accounted:
            yield inconclusive(
                "thread-began-late" if late > early else "thread-ended-early",
                thread=thread.thread,
                station=station_name(thread.station),
                seconds=absent,
            )


def interruptions(streams: Sequence[Stream], now_ns: int) -> Iterator[Finding]:
    replaced = restarted(streams)
    for address, times in Counter(stream.origin.address for stream in replaced).items():
        often = note("once") if times == 1 else note("times", times=times)
        yield warn("restarted", address=address, often=often)
    for stream in (each for each in streams if each not in replaced):
        silent = (now_ns - stream.counts.last_ns) / 1e9
        if silent > _slack_seconds(stream, stream.counts):
            yield inconclusive("fell-silent", stream=_named(stream), seconds=silent)


def stream_notes(stream: Stream) -> Iterator[Finding]:
    name = _named(stream)
    if stream.bare:
        yield note("numbered-by-time")
    if stream.hides_threads:
        yield note("hidden-threads", stream=name)
    if stream.rate_open:
        yield note("frame-rate-open", stream=name)
    if stream.speed > 1:
        yield note("faster-than-stated", stream=name, times=stream.speed)
    if stream.mistimed:
        yield note("mistimed-frames", stream=name, frames=stream.mistimed)
    elif stream.origin.format == "udpmon" and stream.counts.untimed:
        yield note("untimed-packets", stream=name, packets=stream.counts.untimed)
    elif not all(thread.frames_per_second for thread in stream.threads):
        yield note("frame-rate-unknown", stream=name)


def clock_notes(streams: Sequence[Stream], utc_offset_ns: int) -> Iterator[Finding]:
    """Compares the time in each thread's first frame with when it arrived."""
    offsets: dict[Finding | str, list[float]] = {}
    for stream in streams:
        for thread in (each for each in stream.threads if each.frames_per_second):
            offset = thread.frame_time - (thread.first_ns + utc_offset_ns) / 1e9
            who: Finding | str = stream.origin.address
            if stream.origin.format != "mark5b":
                who = note("station-at", station=station_name(thread.station), address=who)
            offsets.setdefault(who, []).append(clock_offset(offset, stream.origin.format))
    for who, each in offsets.items():
        if max(each) - min(each) >= CLOCKS_APART_SECONDS:
            yield note("threads-dated-apart", who=who, apart=_span(max(each) - min(each)))
        yield from clock_note(who, min(each, key=abs))


def clock_offset(seconds: float, kind: str) -> float:
    """From a frame's time, as the engine reads it, less the time at which it arrived."""
    half = _MARK5B_CYCLE_SECONDS / 2
    if kind == "mark5b":
        return (seconds - _MJD_OF_1970_SECONDS + half) % _MARK5B_CYCLE_SECONDS - half
    return seconds


def clock_note(who: Finding | str, offset: float) -> Iterator[Finding]:
    if abs(offset) >= CLOCKS_APART_SECONDS:
        code = "station-clock-ahead" if offset > 0 else "station-clock-behind"
        yield note(code, who=who, by=_span(abs(offset)))


def _span(seconds: float) -> Finding:
    if seconds >= 2 * 86400:
        return note("days", days=seconds / 86400)
    return note("span", seconds=round(seconds, 1))
