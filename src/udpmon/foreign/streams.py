"""The foreign streams that the engine found, and the observing modes that their frames show."""

from __future__ import annotations

import re
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple, Sequence

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy.legs import Flow
from udpmon.model.modes import MARK5B_PAYLOAD_BYTES, VTP_BYTES, Mode

# A stream is in real time if its frames span as long as their arrivals, to within one of these.
REAL_TIME_SHARE = 0.001
REAL_TIME_SECONDS = 0.05


class Stream:
    """The engine's "found" event, and its latest figures."""

    def __init__(self, found: Json) -> None:
        self.facts = {"threads": [], "datagrams": 0, "invalid": 0, **found}
        self.number: int = found["stream"]
        self.address: str = found["address"]
        self.format: str = found["format"]
        self.size: int = found["size"]
        self.bare = self.format == "vdif" and not found["vtp"]
        self.frame_bytes: int = self.size - (VTP_BYTES if found["vtp"] else 0)

    @property
    def threads(self) -> list[Json]:
        return list(self.facts["threads"])

    @property
    def stations(self) -> list[str]:
        threads = self.threads if self.format == "vdif" else []
        return sorted({station_name(thread["station"]) for thread in threads})

    @property
    def payload_bytes(self) -> int:
        if self.format == "mark5b":
            return MARK5B_PAYLOAD_BYTES
        return self.frame_bytes - (16 if self.legacy else 32)

    @property
    def legacy(self) -> bool | None:
        """None until a valid frame has come."""
        legacy: bool | None = (self.threads or [self.facts])[0].get("legacy")
        return legacy

    @property
    def unplaced(self) -> int:
        """Invalid frames that are in no flow: without VTP, those that fill no thread's gap."""
        placed = sum(thread["invalid"] for thread in self.threads)
        return int(self.facts["invalid"] - placed) if self.bare else 0

    @property
    def surplus_s(self) -> float | None:
        """How much more was sent than the known threads account for, in seconds of one thread."""
        threads = self.threads
        if not threads or not all(
            each["frames-per-second"] and "counts" in each and not each["mistimed"]
            for each in threads
        ):
            return None
        rates = [each["frames-per-second"] for each in threads]
        return float((self.facts["valid-span"] - sum(rates) * self.nominal_s) / min(rates))

    @property
    def nominal_s(self) -> float:
        return float(max(t["counts"]["expected"] / t["frames-per-second"] for t in self.threads))

    @property
    def hides_threads(self) -> bool:
        """Whether it has threads of which no valid frame arrived."""
        return self.surplus_s is not None and self.surplus_s > self.nominal_s / 2

    @property
    def rate_open(self) -> bool:
        return any(thread["rate-open"] for thread in self.threads)

    @property
    def datagrams_per_frame(self) -> int:
        return 2 if self.format == "mark5b" and self.frame_bytes < MARK5B_PAYLOAD_BYTES else 1

    @property
    def seconds(self) -> float:
        return span_seconds(self.facts)

    @property
    def label(self) -> str:
        return f"The stream from {self.address} port {self.facts['port']}"

    def is_of(self, mode: Mode) -> bool:
        """Whether its frames are of the mode's kind and size."""
        if self.format == mode.format == "vdif" and self.legacy is None:
            return self.frame_bytes == mode.payload_bytes + (16 if mode.legacy else 32)
        own = self.format, bool(self.legacy), self.payload_bytes
        return own == (mode.format, mode.legacy, mode.payload_bytes)

    def counted(self) -> list[tuple[Json, int]]:
        """What holds each flow of its totals, with the packets a second that its frames state."""
        if self.bare:
            holders = [(thread, thread["frames-per-second"]) for thread in self.threads]
        else:
            rates = [thread["frames-per-second"] for thread in self.threads]
            known = all(rates) and not self.hides_threads
            holders = [(self.facts, sum(rates) * self.datagrams_per_frame * known)]
        return [each for each in holders if each[0].get("counts", {}).get("received")]

    def flows(self) -> list[Flow]:
        """Without their delays, if the frames' times are not when they were sent."""
        mistimed = any(thread["mistimed"] for thread in self.threads)
        untimely = self.speed() != 1 or mistimed or self.rate_open
        left_out = ("delay", "jitter-ns") if untimely else ()
        flows = []
        for holder, stated in self.counted():
            counts = {key: value for key, value in holder["counts"].items() if key not in left_out}
            if "delay" not in counts:
                counts.pop("jitter-ns", None)
            seen = max(counts["expected"] - 1, 1) / max(span_seconds(holder), 1e-9)
            rate = stated if stated and not untimely else seen
            flows.append(Flow(counts["flow"], counts["expected"], 0, counts, rate))
        return flows

    def speed(self) -> float:
        """1 in real time, or where the packets state no rate; less if they came too slowly."""
        stated = [(holder, rate) for holder, rate in self.counted() if rate]
        if not stated or self.rate_open or any(thread["mistimed"] for thread in self.threads):
            return 1
        holder, rate = max(stated, key=lambda each: each[0]["counts"]["expected"])
        nominal, real = (holder["counts"]["expected"] - 1) / rate, span_seconds(holder)
        if abs(nominal - real) <= max(REAL_TIME_SHARE * real, REAL_TIME_SECONDS):
            return 1
        return float(nominal / max(real, 1e-9))


def restarts(streams: Sequence[Stream]) -> list[Stream]:
    """The streams after whose end their sender began another."""
    senders = [(stream.address, *stream.stations) for stream in streams]
    newest = dict(zip(senders, streams))
    return [
        stream
        for sender, stream in zip(senders, streams)
        if newest[sender] is not stream
        and newest[sender].facts["first-ns"] >= stream.facts["last-ns"]
    ]


def span_seconds(holder: Json) -> float:
    return float(holder["last-ns"] - holder["first-ns"]) / 1e9


def station_name(number: int) -> str:
    letters = number.to_bytes(2, "big")
    return letters.decode() if re.fullmatch(b"[A-Za-z][A-Za-z0-9]", letters) else str(number)


class Source(NamedTuple):
    """One station's frames, which may come in several streams: from a port for each thread, say."""

    address: str
    station: int
    mode: Mode  # of Mark5B, with no channels or bits: its headers state neither
    streams: list[Stream]

    @property
    def name(self) -> str:
        if self.mode.format == "mark5b":
            return f"Mark5B-{self.mode.data_bps / 10**6}"
        return self.mode.name

    @property
    def packet_rate(self) -> int:
        return self.mode.frames_per_second * self.streams[0].datagrams_per_frame


def sources(streams: Sequence[Stream]) -> list[Source]:
    """Those whose frame rate is known."""
    groups: defaultdict[tuple[object, ...], list[tuple[Stream, Json]]] = defaultdict(list)
    for stream in streams:
        unsure = stream.facts.get("untracked") or stream.rate_open or stream.hides_threads
        for thread in () if unsure else stream.threads:
            alike = [thread[key] for key in ("station", "frames-per-second", "legacy", "complex")]
            if thread["frames-per-second"]:
                groups[(stream.address, stream.size, thread["bits"], *alike)].append(
                    (stream, thread)
                )
    return [_source(members) for members in groups.values()]


def _source(members: Sequence[tuple[Stream, Json]]) -> Source:
    stream, first = members[0]
    channels = {thread["thread"]: thread["channels"] for _, thread in members}
    mode = Mode(
        format=stream.format,
        legacy=first["legacy"],
        complex=first["complex"],
        payload_bytes=stream.payload_bytes,
        channels=sum(channels.values()),
        bits=first["bits"],
        data_bps=Fraction(8 * stream.payload_bytes * first["frames-per-second"] * len(channels)),
    )
    streams = list(dict.fromkeys(stream for stream, _ in members))
    return Source(stream.address, first["station"], mode, streams)
