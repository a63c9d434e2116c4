"""How to run udpmon, each peer and the bare loop, and how to read what they delivered."""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, NamedTuple

from bench.testbed import (
    NETWORK,
    PATIENCE_S,
    PORT,
    RECEIVER,
    SMALL_BUFFER,
    BenchError,
    Testbed,
    bytes_arrived,
    wait_until,
)

if TYPE_CHECKING:
    from bench.testbed import Process

    Watcher = Callable[[Process, Process], None]

OURS = "udpmon"
BEYOND_ANY_HOST = 400e9  # bit/s


class Stream(NamedTuple):
    size: int
    seconds: float
    rate: float | None = None  # bit/s of UDP payload; None is flat out
    buffer: int = SMALL_BUFFER


class Delivery(NamedTuple):
    rate: float
    loss: float


@dataclass(frozen=True)
class Contender:
    name: str
    program: str
    flags: tuple[str, ...] = ()

    def commands(self, stream: Stream) -> tuple[list[object], list[object]]:
        """Of the sender and of the receiver."""
        raise NotImplementedError

    def delivery(self, printed: str, receiver: Process) -> Delivery:
        """From the sender's output, or the receiver's."""
        raise NotImplementedError

    def await_sender(self, sender: Process, stream: Stream) -> str:
        printed, complaint = sender.communicate(timeout=stream.seconds + PATIENCE_S)
        if not printed:
            raise BenchError(f"{self.name} failed: {complaint.strip()}")
        return printed

    def send(self, bed: Testbed, stream: Stream, watcher: Watcher | None = None) -> str:
        with bed.ends(*self.commands(stream)) as (sender, receiver):
            if watcher:
                watcher(sender, receiver)
            return self.await_sender(sender, stream)

    def deliver(self, bed: Testbed, stream: Stream) -> Delivery:
        with bed.ends(*self.commands(stream)) as (sender, receiver):
            return self.delivery(self.await_sender(sender, stream), receiver)


class Ours(Contender):
    """The whole product: `udpmon run` against `udpmon serve`."""

    def commands(self, stream: Stream) -> tuple[list[object], list[object]]:
        udpmon = [self.program, "-m", "udpmon"]
        run = (
            f"run --json --no-progress --dest {RECEIVER} --single-ended-port {PORT}"
            f" --buffer-size {stream.buffer} --packet-size {stream.size}"
            f" --duration {stream.seconds}s --bandwidth {stream.rate or BEYOND_ANY_HOST:.0f}"
        )
        serve = f"serve --listen {RECEIVER} --port {PORT} --allow {NETWORK}"
        return [*udpmon, *run.split(), *self.flags], [*udpmon, *serve.split()]

    def delivery(self, printed: str, receiver: Process) -> Delivery:
        result = measured(printed)
        return Delivery(result["throughput"], result["packets"]["loss"])


def measured(printed: str) -> Any:
    result = json.loads(printed)
    if "throughput" not in result:
        raise BenchError(f"udpmon measured nothing: {' '.join(result['verdict']['reasons'])}")
    return result


class Iperf3(Contender):
    def commands(self, stream: Stream) -> tuple[list[object], list[object]]:
        client = (
            f"-c {RECEIVER} -p {PORT} -u -J -i 0 -w {stream.buffer} -l {stream.size}"
            f" -t {stream.seconds:.0f} -b {stream.rate or 0:.0f}"
        )
        return [self.program, *client.split(), *self.flags], [self.program, "-s", "-1", "-p", PORT]

    def delivery(self, printed: str, receiver: Process) -> Delivery:
        report = json.loads(printed)
        if "error" in report:
            raise BenchError(f"{self.name} failed: {report['error']}")
        sent, received = report["end"]["sum_sent"], report["end"]["sum_received"]
        return Delivery(received["bits_per_second"], 1 - received["bytes"] / sent["bytes"])


class Iperf2(Contender):
    def commands(self, stream: Stream) -> tuple[list[object], list[object]]:
        both = [self.program, *f"-u -p {PORT} -w {stream.buffer} -l {stream.size}".split()]
        client = f"-c {RECEIVER} -t {stream.seconds} -b {stream.rate:.0f} --no-udp-fin"
        return [*both, *client.split()], [*both, "-s"]


class Nuttcp(Contender):
    def commands(self, stream: Stream) -> tuple[list[object], list[object]]:
        assert stream.rate
        client = (
            f"-u -P{PORT} -p{PORT + 1} -w{stream.buffer // 1024} -l{stream.size} -T{stream.seconds}"
            f" -Ri{stream.rate / 1000:.0f} {RECEIVER}"
        )
        return [self.program, *client.split()], [self.program, "-1", "--nofork", f"-P{PORT}"]


class Original(Contender):
    """UDPmon's udpmon_send, and the udpmon_recv beside it."""

    def commands(self, stream: Stream) -> tuple[list[object], list[object]]:
        both = f"-q -u {PORT} -S {stream.buffer}".split()
        spacing_us = 8e6 * stream.size / stream.rate if stream.rate else 0
        send = f"-d {RECEIVER} -p {stream.size} -w {spacing_us} -l 2 -t {stream.seconds:.0f}"
        receiver = Path(self.program).with_name("udpmon_recv")
        return [self.program, *both, *send.split()], [receiver, *both]

    def await_sender(self, sender: Process, stream: Stream) -> str:
        """It sleeps for three seconds after its last packet, so watch the interface instead."""
        before = bytes_arrived()
        wait_until(lambda: bytes_arrived() > before + 10 * stream.size, f"{self.name} to send")
        time.sleep(stream.seconds + 0.1)
        return ""

    def delivery(self, printed: str, receiver: Process) -> Delivery:
        receiver.send_signal(signal.SIGINT)  # It prints its figures, and carries on.
        time.sleep(0.1)
        receiver.send_signal(signal.SIGTSTP)  # It ends.
        table = receiver.communicate(timeout=PATIENCE_S)[0]
        names, values = ([x.strip() for x in row.split(";")] for row in _last_rows(table))
        received, lost, mbit_s = (
            float(values[names.index(name)])
            for name in ("num_recv", "num_lost", "recv_user_data_rate Mbit")
        )
        return Delivery(mbit_s * 1e6, lost / (received + lost))


def _last_rows(table: str) -> list[str]:
    rows = [row for row in table.splitlines() if row.count(";") > 10]
    if len(rows) < 2:
        raise BenchError(f"udpmon_recv printed no figures: {table.strip()}")
    return rows[-2:]


class Bare(Contender):
    def commands(self, stream: Stream) -> tuple[list[object], list[object]]:
        both = [RECEIVER, PORT, stream.size, stream.seconds, stream.buffer, stream.rate or 0]
        return [self.program, "send", *both], [self.program, "receive", *both]

    def delivery(self, printed: str, receiver: Process) -> Delivery:
        received, seconds = map(float, receiver.communicate(timeout=PATIENCE_S)[0].split())
        return Delivery(8 * received / seconds, 1 - received / float(printed.split()[0]))


def _said(program: str, flag: str) -> str:
    done = subprocess.run([program, flag], capture_output=True, text=True, timeout=PATIENCE_S)
    return done.stdout + done.stderr


def find(bare: Path) -> tuple[dict[str, Contender], list[str]]:
    """Those that this host has, by name, and a line on the version of each peer."""
    found = [
        Ours(OURS, sys.executable),
        Ours(f"{OURS} --no-offload", sys.executable, ("--no-offload",)),
        Bare("bare loop", str(bare)),
    ]
    versions = []
    for kind, name, command, version_flag, variants in (
        (Original, "UDPmon", "udpmon_send", "-V", ()),
        (Iperf3, "iperf3", "iperf3", "-v", ("--gsro", "--pacing-timer 10", "--skip-rx-copy")),
        (Iperf2, "iperf", "iperf", "-v", ()),
        (Nuttcp, "nuttcp", "nuttcp", "-V", ()),
    ):
        variable = f"UDPMON_BENCH_{command.upper()}"
        program = shutil.which(os.environ.get(variable) or command)
        if not program and os.environ.get(variable):
            raise BenchError(f"{variable} names {os.environ[variable]}, which is not a program")
        if not program:
            versions.append(f"{name}: not found; put {command} on the PATH or in {variable}")
            continue
        version = re.search(r"\d+(\.\d+)+", _said(program, version_flag))
        versions.append(f"{name} {version[0] if version else '(no version)'}")
        found.append(kind(name, program))
        for flags in variants:
            if flags.split()[0] in _said(program, "-h"):
                found.append(kind(f"{name} {flags}", program, tuple(flags.split())))
            else:
                versions[-1] += f", which has no {flags}"
    return {contender.name: contender for contender in found}, versions
