"""Observing modes, in jive5ab's spelling, and the stream that each one implies."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Iterator

from udpmon.base.errors import InputError

RECORDER_PORT = 2630  # where jive5ab listens for frames
VTP_BYTES = 8
MAX_DATAGRAM_BYTES = 65507
MARK5B_PAYLOAD_BYTES = 10000

_N = r"\d{1,12}"
_GRAMMAR = (
    rf"(?:VDIF(?P<flags>LC|CL|L|C|)(?:_(?P<payload>{_N}))?|(?P<mark5b>MARK5B))"
    rf"-(?P<rate>{_N})(?:/(?P<divisor>{_N}))?-(?P<channels>{_N})-(?P<bits>{_N})"
    rf"(?:/(?P<decimation>{_N}))?"
)
_EXAMPLE = "VDIF_8000-1024-16-2"


class ModeError(InputError):
    """A mode that cannot be sent. ``code`` names the rule that it breaks."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Mode:
    format: str  # "vdif" or "mark5b"
    legacy: bool
    complex: bool
    payload_bytes: int  # of one frame
    channels: int
    bits: int
    data_bps: Fraction  # samples alone, over all channels

    @property
    def name(self) -> str:
        """The standard spelling."""
        tail = f"-{self.data_bps / 10**6}-{self.channels}-{self.bits}"
        if self.format == "mark5b":
            return "Mark5B" + tail
        return f"VDIF{'L' * self.legacy}{'C' * self.complex}_{self.payload_bytes}{tail}"

    @property
    def header_bytes(self) -> int:
        return 16 if self.legacy or self.format == "mark5b" else 32

    @property
    def frames_per_second(self) -> int:
        return self.data_bps // (8 * self.payload_bytes)

    @property
    def datagrams_per_frame(self) -> int:
        """A Mark5B frame is too large for a 9000 MTU, so it travels in halves."""
        return 2 if self.format == "mark5b" else 1

    @property
    def packet_rate(self) -> int:
        """Datagrams in a second."""
        return self.frames_per_second * self.datagrams_per_frame

    @property
    def datagram_bytes(self) -> int:
        """UDP payload, with the VTP sequence number."""
        return (self.header_bytes + self.payload_bytes) // self.datagrams_per_frame + VTP_BYTES


def parse_mode(text: str) -> Mode:
    match = re.fullmatch(_GRAMMAR, text, re.ASCII | re.IGNORECASE)
    if not match:
        if re.match(r"MKIV\d|VLBA\d|NONE$", text, re.IGNORECASE):
            raise _error("unsupported_format", text, "only VDIF and Mark5B can be sent")
        rule = (
            "write VDIF_<payload bytes>-<Mbit/s>-<channels>-<bits> or"
            " Mark5B-<Mbit/s>-<channels>-<bits>, with 12.8 Mbit/s as 64/5"
        )
        raise _error("syntax", text, rule)
    if any(value and value.isdigit() and not int(value) for value in match.groups()):
        raise _error("zero_field", text, "no number may be zero")
    flags = (match["flags"] or "").upper()
    mode = Mode(
        format="mark5b" if match["mark5b"] else "vdif",
        legacy="L" in flags,
        complex="C" in flags,
        payload_bytes=MARK5B_PAYLOAD_BYTES if match["mark5b"] else int(match["payload"] or 8000),
        channels=int(match["channels"]),
        bits=int(match["bits"]),
        data_bps=Fraction(int(match["rate"]) * 10**6, int(match["divisor"] or 1)),
    )
    if not match["mark5b"] and not match["payload"]:
        raise _error("missing_payload_size", text, "a VDIF mode needs its payload size", mode)
    for code, rule in _broken_rules(mode):
        raise _error(code, text, rule, mode)
    return mode


def _broken_rules(mode: Mode) -> Iterator[tuple[str, str]]:
    mark5b = mode.format == "mark5b"
    frames = mode.data_bps / (8 * mode.payload_bytes)
    sample_bits = mode.channels * mode.bits * (2 if mode.complex else 1)
    if mode.payload_bytes % 8:
        yield "payload_not_multiple_of_8", "the payload must be a multiple of 8 bytes"
    if mode.datagram_bytes > MAX_DATAGRAM_BYTES:
        yield (
            "datagram_too_large",
            f"a frame and its VTP number must fit {MAX_DATAGRAM_BYTES} bytes",
        )
    if mode.channels != _power_of_2(mode.channels):
        yield "channels_not_power_of_2", "the number of channels must be a power of 2"
    if mark5b and mode.bits > 2:
        yield "bad_bits_per_sample", "Mark5B has 1 or 2 bits in a sample"
    if mode.bits > 32 or (mode.channels > 1 and mode.bits != _power_of_2(mode.bits)):
        yield "bad_bits_per_sample", "a sample has 1 to 32 bits, a power of 2 with several channels"
    if 8 * mode.payload_bytes % sample_bits:
        yield "partial_sample_in_frame", f"a frame must hold whole samples of {sample_bits} bits"
    if frames.denominator != 1:
        rule = f"a second must hold whole frames, and this makes {float(frames):.10g}"
        yield "frames_per_second_not_integer", rule
    number_bits = 15 if mark5b else 24
    if frames > 2**number_bits:
        rule = f"the frame number has {number_bits} bits, too few for {int(frames)} frames a second"
        yield "frame_number_overflow", rule


def _power_of_2(number: int) -> int:
    """The largest that is not above the number."""
    return 1 << (number.bit_length() - 1)


def _error(code: str, text: str, rule: str, near: Mode | None = None) -> ModeError:
    working = (mode.name for mode in _neighbours(near) if not any(_broken_rules(mode)))
    return ModeError(code, f"mode {text!a}: {rule}; {next(working, _EXAMPLE)} would work")


def _neighbours(mode: Mode | None) -> Iterator[Mode]:
    """Modes like this one, the likeliest to be meant first."""
    if mode is None:
        return
    yield mode
    mode = replace(
        mode,
        channels=_power_of_2(mode.channels),
        bits=min(_power_of_2(mode.bits), 2 if mode.format == "mark5b" else 32),
    )
    yield mode
    usual = sorted((8000, 8192, 5000, 1280, 1000), key=lambda size: abs(size - mode.payload_bytes))
    standard = min((m.data_bps for m in STANDARD_MODES), key=lambda bps: abs(bps - mode.data_bps))
    for data_bps in (mode.data_bps, standard):
        yield replace(mode, data_bps=data_bps)
        for size in usual:
            yield replace(mode, format="vdif", payload_bytes=size, data_bps=data_bps)


USUAL_PAYLOADS = (8000, 5000, 1280, 1000)
STANDARD_MODES = tuple(
    Mode("vdif", False, False, 8000, channels, 2, Fraction(mbps * 10**6))
    for mbps, channels in (
        (32, 2),
        (64, 4),
        (128, 8),
        (256, 8),
        (512, 8),
        (1024, 16),
        (2048, 16),
        (4096, 32),
        (8192, 32),
        (16384, 64),
        (32768, 64),
    )
)


def standard_modes_within(size: int) -> list[Mode]:
    """The standard rates, in the largest usual frames that fit packets of this size."""
    found = []
    for payload in USUAL_PAYLOADS:
        modes = [replace(mode, payload_bytes=payload) for mode in STANDARD_MODES]
        if modes[0].datagram_bytes <= size:
            for mode in modes:
                with suppress(ModeError):
                    found.append(parse_mode(mode.name))
            break
    return found
