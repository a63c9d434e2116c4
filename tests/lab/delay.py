"""Delay on a link: by netem where the kernel has it, and otherwise by delay_line.c."""

import hashlib
import itertools
import json
import os
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from lab.namespace import LabError, output_of
from lab.planting import DELAY_PRIORITY, Lane, Planted, ingress_chain
from support import live

_SOURCE = Path(__file__).with_name("delay_line.c")
_QUEUE_PACKETS = 100_000
_TAP_PACKETS = 32_767  # Recent kernels allow no more.

_numbers = itertools.count()
_building = threading.Lock()


@dataclass(frozen=True)
class Delay:
    """Adds `round_trip` seconds, half in each direction, to all traffic. It never reorders.

    With `wander`, the delay towards the far host drifts within a band of that many seconds above
    its half. netem has only independent jitter, so a wandering delay always uses the delay line.
    """

    round_trip: float
    wander: float = 0.0
    link: int = 0

    def plant(self, network):
        planted = Planted()
        for reverse, wander in [(False, self.wander), (True, 0.0)]:
            lane = Lane(network, self.link, reverse)
            if wander or not _add_netem(planted, network.wires, lane, self.round_trip / 2):
                _add_line(planted, network.wires, lane, self.round_trip / 2, wander)
        return planted


def _add_netem(planted, wires, lane, seconds):
    """Returns False if the kernel has no netem, or the link has another queue already."""

    def check():
        if any(wires.queue_drops(port.wire) for port in lane.exits):
            raise LabError("netem dropped packets that it was only to delay")

    try:
        for port in lane.exits:
            queue = f"netem delay {seconds * 1e6:.0f}us limit {_QUEUE_PACKETS}"
            planted.add_queue(wires, port.wire, queue)
    except LabError:
        return False
    planted.checks.append(check)
    return True


def _add_line(planted, wires, lane, seconds, wander):
    """Sends the lane's packets out through a TAP device, and on to their exit when they return."""
    tap = f"delay{next(_numbers)}"
    words = [*wires.prefix, _program(), tap, round(seconds * 1e6), round(wander * 1e6)]
    line = planted.undo.enter_context(live.process(words, stdin=subprocess.PIPE))
    live.read_until(line.stdout, "ready")
    wires.ip(f"link set {tap} mtu 65000 txqueuelen {_TAP_PACKETS}")
    wires.run(f"tc qdisc add dev {tap} root pfifo limit {_QUEUE_PACKETS}")
    wires.ip(f"link set {tap} up")
    chains = [
        lane.chain(lane.for_each_exit(f"fwd to {tap}"), DELAY_PRIORITY),
        ingress_chain("delayed", [tap], lane.for_each_exit("fwd to {}"), 0),
    ]
    planted.add_table(wires, "netdev", "\n".join(chains))

    def check():
        if line.poll() is not None:
            raise LabError(f"the delay line ended: {line.stderr.read().decode()}")
        (device,) = json.loads(wires.run(f"ip -statistics -json link show {tap}"))
        lost = device["stats64"]["tx"]["dropped"] + wires.queue_drops(tap)
        if lost:
            raise LabError(f"the delay line lost {lost} packets")

    planted.checks.append(check)


def _program():
    """Builds the delay line, once for each version of its source."""
    name = f"delay-line-{hashlib.sha256(_SOURCE.read_bytes()).hexdigest()[:12]}"
    path = live.ROOT / "build" / "lab" / name
    with _building:
        if not path.exists() and not os.access(live.ROOT, os.W_OK):
            path = Path(tempfile.mkdtemp()) / name
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            fresh = path.with_suffix(f".{os.getpid()}")
            output_of(["cc", "-std=c11", "-D_GNU_SOURCE", "-O2", "-o", fresh, _SOURCE])
            fresh.replace(path)
    return path
