"""What a station records in one of a schedule's modes, and the stream that this makes."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Iterable, Iterator, Sequence

from udpmon.base.formatting import format_rate
from udpmon.model.modes import MARK5B_PAYLOAD_BYTES, Mode, ModeError, parse_mode
from udpmon.network.vex.syntax import Statement

USUAL_BITS = 2
# The first of these that makes whole frames in a second is assumed.
_PAYLOADS = (8000, 5000, 8192, 4000, 2000, 1280, 1000, 200, 40)
_SAMPLE_RATES = {"Ms/sec": 10**6, "ks/sec": 10**3, "Gs/sec": 10**9}
_BANDWIDTHS = {"MHz": 10**6, "kHz": 10**3, "GHz": 10**9, "Hz": 1}
_COUNT = {"": 1}


@dataclass(frozen=True)
class Setup:
    data_bps: Fraction  # samples alone, over all channels
    channels: int
    bits: int
    complex: bool = False
    format: str | None = None  # vdif or mark5b, if the schedule names a packet format
    legacy: bool = False
    payload_bytes: int | None = None
    format_as_written: str = ""
    assumed_bits: bool = False
    assumed_sample_rate: bool = False

    @property
    def mode(self) -> Mode | None:
        """None only if no frame size at all can carry it."""
        # VDIF frames hold a power of two of channels. Any other number takes several threads.
        in_frame = self.channels & -self.channels
        frames = [("vdif", size) for size in (self.payload_bytes, *_PAYLOADS) if size]
        if self.format == "mark5b":
            frames = [("mark5b", MARK5B_PAYLOAD_BYTES), *frames[1:]]
        for kind, size in frames:
            mode = Mode(kind, self.legacy, self.complex, size, in_frame, self.bits, self.data_bps)
            with suppress(ModeError):
                return parse_mode(mode.name)
        return None

    @property
    def assumptions(self) -> list[str]:
        """A sentence for each thing in the mode that the schedule does not state."""
        mode, found = self.mode, []
        if self.assumed_sample_rate:
            found.append("No sample rate is stated, so twice each channel's width is assumed.")
        if self.assumed_bits:
            found.append(f"No bits per sample are stated, so {self.bits} are assumed.")
        if mode is None:
            return [*found, f"No usual frame holds {format_rate(self.data_bps)} of its samples."]
        outcome = f"so VDIF frames of {mode.payload_bytes} bytes are assumed."
        if not self.format_as_written:
            found.append(f"No format is stated, {outcome}")
        elif not self.format:
            found.append(f"{self.format_as_written} is no packet format, {outcome}")
        elif not self.payload_bytes:
            found.append(f"No frame size is stated, {outcome}")
        elif (mode.format, mode.payload_bytes) != (self.format, self.payload_bytes):
            found.append(f"{self.format_as_written} frames cannot hold this mode, {outcome}")
        if mode.channels != self.channels:
            threads = self.channels // mode.channels
            found.append(f"Its {self.channels} channels are taken to be in {threads} threads.")
        return found

    def as_listed(self, listed: Iterable[Mode]) -> Setup:
        """With what the schedule leaves open taken from the modes that a station list gives."""
        setup, modes = self, list(listed)
        for mode in modes if self.assumed_bits else ():
            samples = mode.data_bps / mode.bits
            if (mode.channels, samples) == (self.channels, self.data_bps / self.bits):
                setup = replace(self, data_bps=mode.data_bps, bits=mode.bits, assumed_bits=False)
        own = setup.mode
        if own and (own.format, own.payload_bytes) == (self.format, self.payload_bytes):
            return setup
        for mode in sorted(modes, key=lambda mode: mode.data_bps != setup.data_bps):
            framed = replace(
                setup,
                format=mode.format,
                legacy=mode.legacy,
                payload_bytes=mode.payload_bytes,
                format_as_written=mode.name,
            )
            sent = framed.mode
            is_vdif_anyway = self.format == "vdif" and mode.format != "vdif"
            if sent and sent.payload_bytes == mode.payload_bytes and not is_vdif_anyway:
                return framed
        return setup

    def fallbacks(self) -> Iterator[Setup]:
        """It with fewer whole channels, the most first. Backends drop them by halves."""
        for power in reversed(range((self.channels - 1).bit_length())):
            share = Fraction(2**power, self.channels)
            fewer = replace(self, channels=2**power, data_bps=self.data_bps * share)
            if fewer.mode:
                yield fewer


def read(statements: Sequence[Statement]) -> Setup | None:
    """From the statements of all the definitions that a mode gives one station, in their order."""

    def keyed(*keys: str) -> list[Statement]:
        return [each for each in statements if each.key in keys]

    if keyed("thread"):
        return _of_threads(keyed("thread"), keyed("datastream"))
    channels, tracks = keyed("chan_def"), keyed("fanout_def", "fanin_def", "stream_def")
    if not channels:
        return None
    formats = [":".join(each.fields()) for each in keyed("track_frame_format")]
    written = "MARK5B" if keyed("stream_def") else (formats or [""])[-1]
    is_complex = re.search(r"(?i)VDIFL?[CD]", written) is not None
    rates = keyed("stream_sample_rate") or keyed("sample_rate")
    widths = {each.fields(5)[4]: each.quantity(each.fields()[3], _BANDWIDTHS) for each in channels}
    rate = rates[-1].quantity(rates[-1].fields()[0], _SAMPLE_RATES) if rates else None
    if len({each.value for each in rates}) > 1 or (is_complex and rate in widths.values()):
        rate = None  # The channels differ, or it counts complex samples. Either way, widths tell.

    recorded = set(_recorded_bits(tracks))
    stated_bits = re.search(r"(?:/\d+/|-\d+-\d+-)([1-9]\d?)(?:/\d+)?$", written)
    bits = int(stated_bits[1]) if stated_bits else USUAL_BITS
    streams = [channel for channel, _ in recorded] or list(widths) * bits
    usual_width = max(widths.values())
    data_bps = sum(rate or 2 * widths.get(channel, usual_width) for channel in streams)
    if not data_bps:
        raise channels[0].fault("the channels have no width or no sample rate")
    count = len(set(streams))
    setup = Setup(
        Fraction(data_bps),
        count,
        bits=-(-len(streams) // count),
        complex=is_complex,
        format_as_written=written,
        assumed_bits=not recorded and not stated_bits,
        assumed_sample_rate=not rates,
    )
    return _framed(setup, written.upper())


def _recorded_bits(tracks: Sequence[Statement]) -> Iterator[tuple[str, str]]:
    """Each channel's sign and magnitude. A bit that is fanned out over tracks counts once."""
    for track in tracks:
        fields = track.fields(3)
        for channel, bit in zip(fields, fields[1:]):
            if channel.startswith("&") and bit.lower() in ("sign", "mag"):
                yield channel, bit.lower()


def _framed(setup: Setup, written: str) -> Setup:
    if re.match("MARK5B|MK5B|KVN5B", written):
        return replace(setup, format="mark5b", payload_bytes=MARK5B_PAYLOAD_BYTES)
    vdif = re.search(r"VDIF([LCD]*)(?:/[\d:]+(?=/\d+/))?[_/]?(\d{1,6})?", written)
    if not vdif:
        return setup
    setup = replace(setup, format="vdif", legacy="L" in vdif[1])
    if not vdif[2]:
        return setup
    # The size may include the header. The one that makes whole frames in a second is meant.
    size = int(vdif[2])
    sizes = [each for each in (size - (16 if setup.legacy else 32), size) if each > 0] or [1]
    whole = [each for each in sizes if setup.data_bps % (8 * each) == 0]
    return replace(setup, payload_bytes=(whole or sizes)[0])


def _of_threads(threads: Sequence[Statement], datastreams: Sequence[Statement]) -> Setup:
    setups = list(map(_of_thread, threads))
    return replace(
        max(setups, key=lambda each: each.data_bps),
        data_bps=sum((each.data_bps for each in setups), Fraction()),
        channels=sum(each.channels for each in setups),
        legacy=any("legacy" in each.fields(2)[1].lower() for each in datastreams),
    )


def _of_thread(thread: Statement) -> Setup:
    _, _, _, count, rate, size, kind, *rest = thread.fields(7)
    channels, bits = (int(thread.quantity(each, _COUNT)) for each in (count, size))
    is_complex = kind.lower() == "complex"
    data_bps = channels * bits * (1 + is_complex) * thread.quantity(rate, _SAMPLE_RATES)
    if not data_bps:
        raise thread.fault("the thread has no channels, no bits or no sample rate")
    return Setup(
        data_bps,
        channels,
        bits,
        is_complex,
        format="vdif",
        payload_bytes=int(thread.quantity(rest[0], _COUNT)) if any(rest[:1]) else None,
        format_as_written="VDIF",
    )
