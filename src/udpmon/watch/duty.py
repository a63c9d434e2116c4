"""When a station should be sending, and in which mode."""

from __future__ import annotations

import bisect
import enum
from dataclasses import dataclass
from functools import lru_cache
from typing import Iterator, NamedTuple

from udpmon.model.modes import Mode
from udpmon.network import vex
from udpmon.watch.feeds import Shape


@dataclass(frozen=True, eq=False)
class Wanted:
    """The mode of --mode, which is exact, or a schedule's, which may leave things open."""

    name: str
    setup: vex.Setup
    exact: bool = False

    @classmethod
    def of_mode(cls, mode: Mode) -> Wanted:
        rate, frames = (mode.data_bps, mode.channels, mode.bits), (mode.legacy, mode.payload_bytes)
        return cls(mode.name, vex.Setup(*rate, mode.complex, mode.format, *frames), exact=True)


class Fit(enum.Enum):
    RIGHT = enum.auto()
    DOUBTFUL = enum.auto()  # The rate is right, but the channels or the frames are not.
    WRONG = enum.auto()


@lru_cache(maxsize=1024)
def fit(shape: Shape, wanted: Wanted) -> Fit:
    """Nothing is held against a station that the schedule does not state."""
    mode, setup = shape.mode, wanted.setup
    vdif = mode.format == "vdif"  # Mark5B headers state no channels or bits.
    rates = {setup.data_bps}
    if setup.assumed_bits:
        rates = {setup.data_bps / setup.bits * bits for bits in ((mode.bits,) if vdif else (1, 2))}
    other_frames = setup.payload_bytes not in (None, mode.payload_bytes)
    if setup.format not in (None, mode.format):
        return Fit.WRONG
    if wanted.exact and (other_frames or mode.legacy != setup.legacy):
        return Fit.WRONG
    if mode.data_bps not in rates:
        return Fit.DOUBTFUL if setup.assumed_sample_rate else Fit.WRONG
    other_bits = mode.bits != setup.bits and not setup.assumed_bits
    doubtful = vdif and (other_frames or other_bits or mode.channels != setup.channels)
    return Fit.DOUBTFUL if doubtful else Fit.RIGHT


class Scan(NamedTuple):
    name: str
    start: float
    end: float
    wanted: Wanted | None


class Duty:
    """A station's recorded scans. Where two overlap, the later begins when the earlier ends."""

    def __init__(self, station: vex.ScheduledStation) -> None:
        modes = {
            setup: Wanted(setup.mode.name if setup.mode else "its scheduled mode", setup)
            for setup in station.setups
        }
        self.scans: list[Scan] = []
        for scan in (each for each in station.scans if each.recorded):
            start = max(scan.start, self.scans[-1].end) if self.scans else scan.start
            if scan.end > start:
                wanted = modes[scan.setup] if scan.setup else None
                self.scans.append(Scan(scan.name, start, scan.end, wanted))
        self._ends = [scan.end for scan in self.scans]

    def at(self, time: float) -> Scan | None:
        index = bisect.bisect_right(self._ends, time)
        inside = index < len(self.scans) and self.scans[index].start <= time
        return self.scans[index] if inside else None

    def during(self, start: float, end: float) -> Iterator[tuple[float, float, Scan]]:
        """Each scan in this time, after the beginning and the end of its part in it."""
        for index in range(bisect.bisect_right(self._ends, start), len(self.scans)):
            scan = self.scans[index]
            if scan.start >= end:
                return
            yield max(start, scan.start), min(end, scan.end), scan

    def rests(self, start: float, end: float) -> bool:
        """Whether some of this time is in no scan."""
        return sum(last - first for first, last, _ in self.during(start, end)) < end - start - 1e-3
