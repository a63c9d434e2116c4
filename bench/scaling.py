"""One round of each measure of a whole array: workers, stations, disks, and a packet's cost."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from typing import Callable, Iterator

from bench.contenders import OURS, Ours, Stream, measured
from bench.measures import FOUR_GBIT_S, JUMBO, STANDARD, Round, Sample, cpu_percent
from bench.testbed import NETWORK, PORT, SCRATCH, SINK, STATIONS, Testbed, output_of
from udpmon.run.engine import engine_path

DISK_STREAM = Stream(JUMBO, 2, 12e9)


def _sent_into_sink(bed: Testbed, workers: int) -> float:
    """Gbit/s of two flows. The engine runs alone here, because no receiver takes part."""
    settings = f"blind=1 offload=1 flows=2 lifetime-s=30 peer={SINK} port={PORT} token={'0' * 32}"
    order = f"stream size={JUMBO} count={10**9} spacing-numerator=100 limit-ns={10**9}"
    with bed.at_sender([engine_path(), "send", *settings.split()], bed.both_cpus) as engine:
        assert engine.stdin and engine.stdout
        print(order, f"workers={workers}", file=engine.stdin, flush=True)
        step = next(each for each in map(json.loads, engine.stdout) if each["event"] == "step")
    packets = sum(flow["sent"] - flow["refused"] for flow in step["flows"])
    return float(8 * JUMBO * packets / step["elapsed-ns"])


def _counted(this: Round, workers: int) -> float:
    settings = f"packets=50000000 lost=22 reordered=190 interval-ns=1000000000 workers={workers}"
    printed = output_of("taskset", "-c", this.bed.both_cpus, this.replay, "run", *settings.split())
    return float(json.loads(printed.splitlines()[-1])["all-packets-per-second"] / 1e6)


def workers(this: Round) -> Iterator[Sample]:
    this.bed.set_segmentation("off")
    for name, count in [(OURS, 2), ("one worker", 1)][:: (-1) ** this.number]:
        yield Sample("two sending", "into a sink", name, _sent_into_sink(this.bed, count))
        yield Sample("two counting", "from memory", name, _counted(this, count))


def _receiver_cpu(bed: Testbed, count: int) -> float:
    """Per cent of a core for each Gbit/s that arrives, since the stations share one CPU."""
    others = STATIONS[: count - 1]
    flags = ("--other-sources", ",".join(others)) if others else ()
    with ExitStack() as servers:
        for address in others:
            serve = f"-m udpmon serve --listen {address} --port {PORT} --allow {NETWORK}"
            server = servers.enter_context(bed.at_sender([sys.executable, *serve.split()]))
            assert server.stderr
            server.stderr.readline()  # It listens.
        ours = Ours(OURS, sys.executable, flags)
        _, percent, rate = cpu_percent(bed, ours, Stream(JUMBO, 3, FOUR_GBIT_S / count))
    return percent / rate * 1e9


def stations(this: Round) -> Iterator[Sample]:
    this.bed.set_segmentation("off")
    for name, count in [(OURS, 16), ("one station", 1)][:: (-1) ** this.number]:
        yield Sample("stations", "16 stations", name, _receiver_cpu(this.bed, count))


def _written_by_us(bed: Testbed) -> float:
    stream = DISK_STREAM._replace(buffer=bed.largest_buffer)
    result = measured(Ours(OURS, sys.executable, ("--disk", "receiver")).send(bed, stream))
    return float(result["hosts"]["receiver"]["disk"]["rate"])


def _written_by_fio(bed: Testbed) -> float:
    size = int((DISK_STREAM.rate or 0) * DISK_STREAM.seconds / 8)
    job = f"name=write rw=write bs=4M size={size} direct=1 ioengine=libaio iodepth=8 end_fsync=1"
    # udpmon writes for as long as the stream lasts, and for up to 2 s more.
    options = [f"--{each}" for each in (*job.split(), f"runtime={DISK_STREAM.seconds + 2}")]
    with tempfile.TemporaryDirectory(dir=SCRATCH) as folder:
        printed = output_of(
            "fio", "--output-format=json", f"--directory={folder}", *options, timeout_s=300
        )
    return float(8 * json.loads(printed)["jobs"][0]["write"]["bw_bytes"])


def disk(this: Round) -> Iterator[Sample]:
    os.makedirs(SCRATCH, exist_ok=True)
    this.bed.set_segmentation("on")
    writers = [(OURS, _written_by_us)] + [("fio", _written_by_fio)] * bool(shutil.which("fio"))
    for name, written in writers[:: (-1) ** this.number]:
        yield Sample("disk", "writing", name, written(this.bed) / 1e9)


def cost(this: Round) -> Iterator[Sample]:
    """The figures of src/udpmon/host/cores.py. A sender that is flat out never spins."""
    this.bed.set_segmentation("off")
    for name, how in ((OURS, "batches"), (f"{OURS} --no-offload", "singly")):
        for size in (JUMBO, STANDARD):
            stream = Stream(size, 0.5, None, this.bed.largest_buffer)
            result = measured(this.contenders[name].send(this.bed, stream))
            for end, counted in (("sender", "sent"), ("receiver", "received")):
                seconds = result["hosts"][end]["cpu-load"] * result["duration-s"]
                each = 1e9 * seconds / result["packets"][counted]
                yield Sample("cost", f"{end}, {how}, {size:,} B", OURS, each)


GROUPS: dict[str, Callable[[Round], Iterator[Sample]]] = {
    group.__name__: group for group in (workers, stations, disk, cost)
}
