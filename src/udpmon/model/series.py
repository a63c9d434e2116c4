"""The word that tells one kind of traffic from another, in archives and grids."""

from __future__ import annotations

import hashlib
from itertools import zip_longest
from typing import Iterator

from udpmon.base.units import decimal
from udpmon.model.procedure import procedure_named
from udpmon.model.spec import Spec

MAX_LENGTH = 100
WITH = "with="  # It comes before each further sender.
_HASH_DIGITS = 12


def series(spec: Spec) -> str:
    """Archives key on this word, so a spec's word must never change."""
    prefix = "" if spec.measurement == "stream" else f"{spec.measurement}:"
    word = prefix + "+".join([_stream(spec), *_qualifiers(spec)])
    if len(word) <= MAX_LENGTH:
        return word
    digest = hashlib.sha256(word.encode()).hexdigest()[:_HASH_DIGITS]
    return f"{word[: MAX_LENGTH - _HASH_DIGITS - 1]}.{digest}"


def _stream(spec: Spec) -> str:
    if spec.mode:
        return spec.mode.name.replace("/", ":")
    if procedure_named(spec.measurement).seeks_limit and not spec.rate_given:
        # The ceiling follows each station's reservation, yet a grid has one series.
        return f"auto-{spec.packet_size}B"
    return f"{round(spec.packet_rate * spec.packet_size * 8)}bps-{spec.packet_size}B"


def _qualifiers(spec: Spec) -> Iterator[str]:
    if spec.parallel > 1:
        yield f"flows={spec.parallel}"
    if spec.ip_tos:
        yield f"tos={spec.ip_tos}"
    if spec.ip_version == 6:
        yield "ipv6"
    if spec.bidirectional:
        yield "bidirectional"
    if spec.overload:
        yield "overload"
    if not spec.offload:
        yield "no-offload"
    if spec.disks:
        yield f"disk={spec.raw['disk']}"
    if spec.burst_size:
        yield f"burst={spec.burst_size}+gap={decimal(spec.burst_gap)}s"
    if spec.packet_sizes:
        yield "sizes=" + ":".join(map(str, spec.packet_sizes))
    if spec.spacings:
        yield "spacings=" + ":".join(map(decimal, spec.spacings))
    modes = [":" + mode.name.replace("/", ":") for mode in spec.sender_modes[1:]]
    for host, mode in sorted(zip_longest(spec.other_sources, modes, fillvalue="")):
        yield f"{WITH}{host}{mode}"
