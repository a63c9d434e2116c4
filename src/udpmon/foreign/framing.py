"""What the far end expects in each datagram."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from udpmon.base.errors import InputError
from udpmon.foreign.legacy.engine import Settings
from udpmon.model.modes import VTP_BYTES
from udpmon.model.spec import Spec

RECORDER_PORT = 2630
MOST_THREADS = 1024


class Framing(NamedTuple):
    threads: int = 1
    vtp: bool = True

    def applied_to(self, spec: Spec) -> Spec:
        """The spec with the size that is really sent. A misfit raises InputError."""
        mode = spec.mode
        if self.threads != 1 and not (mode and mode.format == "vdif"):
            raise InputError("--threads goes with a VDIF mode")
        if mode is None:
            if not self.vtp:
                raise InputError("--no-vtp goes with a mode")
            return spec
        shares = [
            threads
            for threads in range(1, MOST_THREADS + 1)
            if mode.channels % threads == 0 and mode.frames_per_second % threads == 0
        ]
        if self.threads not in shares:
            raise InputError(
                f"--threads must divide the {mode.channels} channels and the"
                f" {mode.frames_per_second} frames a second of {mode.name}:"
                f" give one of {', '.join(map(str, shares))}"
            )
        return spec if self.vtp else replace(spec, packet_size=spec.packet_size - VTP_BYTES)

    def settings(self, spec: Spec) -> Settings:
        if spec.mode is None:
            return {"payload": "udpmon"}
        return {
            "threads": self.threads,
            "frames-per-second": spec.mode.frames_per_second // self.threads,
            "log2-channels": (spec.mode.channels // self.threads).bit_length() - 1,
            "bare": not self.vtp,
        }

    @property
    def qualifiers(self) -> str:
        """For the series."""
        return f"+threads={self.threads}" * (self.threads > 1) + "+no-vtp" * (not self.vtp)
