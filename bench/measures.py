"""One round of each measure. Contenders take turns, because a host's speed drifts."""

from __future__ import annotations

import itertools
import json
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Callable, Iterator, NamedTuple

from bench import capture
from bench.contenders import OURS, Contender, Delivery, Ours, Stream, measured
from bench.testbed import (
    LARGE_BUFFER,
    ROOT,
    SMALL_BUFFER,
    BenchError,
    Testbed,
    bytes_arrived,
    cpu_seconds,
    output_of,
    wait_until,
)

if TYPE_CHECKING:
    from bench.testbed import Process

JUMBO, STANDARD = 8040, 1472
SPACINGS_NS = (62_500, 15_625)
LOSS_LIMIT = 0.001
RETRIES = 5
FOUR_GBIT_S = 64_000 * 8 * JUMBO  # VDIF_8000-4096-32-2


class Sample(NamedTuple):
    measure: str
    setting: str
    contender: str
    value: float


@dataclass(frozen=True)
class Round:
    number: int
    bed: Testbed
    contenders: dict[str, Contender]
    replay: Path

    def turns(self, *names: str) -> list[Contender]:
        """Those that are installed, with another one first in each round."""
        present = [self.contenders[name] for name in names if name in self.contenders]
        first = self.number % len(present)
        return present[first:] + present[:first]

    @property
    def best_iperf3(self) -> str:
        return "iperf3 --gsro" if "iperf3 --gsro" in self.contenders else "iperf3"


def gap_figures(times: list[int], spacing_ns: int) -> dict[str, float]:
    """A pause among the first few packets marks the end of probes, which are left out."""
    errors = [after - before - spacing_ns for before, after in zip(times, times[1:])]
    start = max((i + 1 for i, error in enumerate(errors[:3]) if error > 500_000), default=0)
    errors = errors[start:]
    return {
        "rate error": 100 * abs(sum(errors)) / (times[-1] - times[start]),
        "gap error": statistics.median(map(abs, errors)) / 1000,
        "even gaps": 100 * sum(abs(error) <= 1000 for error in errors) / len(errors),
    }


def pacing(this: Round) -> Iterator[Sample]:
    this.bed.set_segmentation("off")
    names = (OURS, "UDPmon", "iperf3", "iperf3 --pacing-timer 10", "iperf", "nuttcp")
    for spacing_ns in SPACINGS_NS:
        stream = Stream(JUMBO, 2, 8e9 * JUMBO / spacing_ns)
        count = int(stream.seconds * 1e9 / spacing_ns)
        for contender in this.turns(*names):
            with capture.arrivals(stream.size, 2 * count) as times:
                contender.send(this.bed, stream)
            if len(times) < count / 20:
                raise BenchError(f"{contender.name} sent {len(times):,} of {count:,} packets")
            for measure, value in gap_figures(times, spacing_ns).items():
                yield Sample(measure, f"{spacing_ns / 1000} µs", contender.name, value)


def rates_of(deliver: Callable[[float | None], Delivery]) -> tuple[float, float]:
    """All that a contender delivers flat out, and the most that it delivers with little loss.

    After too much loss it is asked for a tenth less than it delivered. One rule serves all.
    """
    flat_out = delivered = deliver(None)
    for _ in range(RETRIES):
        if delivered.loss < LOSS_LIMIT:
            break
        delivered = deliver(0.9 * delivered.rate)
    return flat_out.rate, delivered.rate if delivered.loss < LOSS_LIMIT else 0


def _rates(bed: Testbed, contender: Contender, size: int, buffer: int) -> tuple[float, float]:
    def deliver(rate: float | None) -> Delivery:
        # Each sends for a second: udpmon gives a sender that is behind half a second more.
        seconds = 0.5 if isinstance(contender, Ours) and not rate else 1
        return contender.deliver(bed, Stream(size, seconds, rate, buffer))

    return rates_of(deliver)


def top(this: Round) -> Iterator[Sample]:
    buffers = [LARGE_BUFFER] * (this.bed.largest_buffer >= LARGE_BUFFER) + [SMALL_BUFFER]
    for buffer, segmentation, size in itertools.product(buffers, ("off", "on"), (JUMBO, STANDARD)):
        this.bed.set_segmentation(segmentation)
        setting = (
            f"{min(buffer, this.bed.largest_buffer) / 2**20:.2g} MiB, {size:,} B, {segmentation}"
        )
        for contender in this.turns(OURS, this.best_iperf3, "bare loop"):
            flat_out, clean = _rates(this.bed, contender, size, buffer)
            yield Sample("top rate", setting, contender.name, clean / 1e9)
            yield Sample("flat out", setting, contender.name, flat_out / 1e9)


def single(this: Round) -> Iterator[Sample]:
    for size in (JUMBO, STANDARD):
        for contender in this.turns(f"{OURS} --no-offload", "UDPmon"):
            flat_out, clean = _rates(this.bed, contender, size, SMALL_BUFFER)
            name = contender.name.split()[0]
            yield Sample("single rate", f"{size:,} B", name, clean / 1e9)
            yield Sample("single flat out", f"{size:,} B", name, flat_out / 1e9)


def cpu_percent(bed: Testbed, contender: Contender, stream: Stream) -> list[float]:
    """Of all the sender's processes and of the receiver's, over a second of the stream; and then
    the bit/s that arrived in that second."""
    figures: list[float] = []
    flowing = bytes_arrived() + (stream.rate or 0) / 8 * 0.2

    def watch(*ends: Process) -> None:
        def totals() -> list[float]:
            return [*(100 * cpu_seconds(end.pid) for end in ends), 8 * bytes_arrived()]

        wait_until(lambda: bytes_arrived() > flowing, f"{contender.name} to send")
        began, before = time.monotonic(), totals()
        time.sleep(1)
        risen = [now - earlier for now, earlier in zip(totals(), before)]
        figures.extend(rise / (time.monotonic() - began) for rise in risen)

    contender.send(bed, stream, watch)
    return figures


def cpu(this: Round) -> Iterator[Sample]:
    this.bed.set_segmentation("off")
    for contender in this.turns(OURS, "iperf3", "iperf3 --gsro", "iperf3 --skip-rx-copy"):
        _, receiver, _ = cpu_percent(this.bed, contender, Stream(JUMBO, 2, FOUR_GBIT_S))
        yield Sample("receiver cpu", "4 Gbit/s", contender.name, receiver)
    sender, _, _ = cpu_percent(this.bed, this.contenders[OURS], Stream(JUMBO, 2, 100e6))
    yield Sample("sender cpu", "100 Mbit/s", OURS, sender)


def counting(this: Round) -> Iterator[Sample]:
    settings = "packets=100000000 lost=44 reordered=381 interval-ns=1000000000"
    figures = json.loads(output_of(this.replay, "run", *settings.split()).splitlines()[-1])
    yield Sample("counting", "from memory", OURS, figures["packets-per-second"] / 1e6)


def memory(this: Round) -> Iterator[Sample]:
    """It does not vary, so one round is enough."""
    if this.number:
        return
    peaks = []
    for seconds in (2, 20):
        result = measured(this.contenders[OURS].send(this.bed, Stream(JUMBO, seconds, FOUR_GBIT_S)))
        peaks.append(max(host["memory-bytes"] for host in result["hosts"].values()) / 2**20)
        yield Sample("memory", f"{seconds} s", OURS, peaks[-1])
    yield Sample("memory growth", "20 s to 2 s", OURS, peaks[1] / peaks[0])


def _seconds(*command: object, given: object) -> float:
    began = time.monotonic()
    output_of(*command, given=json.dumps(given))
    return time.monotonic() - began


def overhead(this: Round) -> Iterator[Sample]:
    spec = {"dest": "correlator.example.net", "mode": "VDIF_8000-1024-16-2"}
    for kind, method, given in (
        ("test", "spec-is-valid", spec),
        ("tool", "can-run", {"type": "udpmon", "spec": spec}),
    ):
        path = ROOT / f"pscheduler-{kind}-udpmon/udpmon/{method}"
        yield Sample("start-up", method, OURS, _seconds(sys.executable, path, given=given))

    began: list[float] = []
    stream = Stream(JUMBO, 1, 1e9)
    this.contenders[OURS].send(this.bed, stream, lambda *_: began.append(time.monotonic()))
    yield Sample("overhead", "udpmon run", OURS, time.monotonic() - began[0] - stream.seconds)


GROUPS: dict[str, Callable[[Round], Iterator[Sample]]] = {
    group.__name__: group for group in (pacing, top, single, cpu, counting, memory, overhead)
}
