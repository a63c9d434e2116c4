"""Two network namespaces joined by veth, with one CPU each. This process is in the receiver's."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Callable, ContextManager, Iterator, NoReturn, Sequence

if TYPE_CHECKING:
    Process = subprocess.Popen[str]

ROOT = Path(__file__).resolve().parents[1]
SENDER, RECEIVER = "198.51.100.1", "198.51.100.2"
NETWORK = "198.51.100.0/24"
STATIONS = [f"198.51.100.{number}" for number in range(11, 26)]  # more of the sender's addresses
SINK = "198.51.100.99"  # Its frames are for no host, so the receiver's kernel drops them at once.
SCRATCH = os.environ.get("UDPMON_BENCH_SCRATCH") or str(ROOT / "build/bench-scratch")
INTERFACE = "bench0"
PORT = 5201
SMALL_BUFFER, LARGE_BUFFER = 4 << 20, 64 << 20
PATIENCE_S = 30
SO_RCVBUFFORCE = 33


class BenchError(Exception):
    """Says what went wrong, for the user."""


def output_of(*words: object, timeout_s: float = PATIENCE_S, given: str = "") -> str:
    command = list(map(str, words))
    done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=timeout_s)
    if done.returncode:
        raise BenchError(f"{' '.join(command)} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def wait_until(condition: Callable[[], bool], what: str, every_s: float = 0.01) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        if time.monotonic() > deadline:
            raise BenchError(f"waited {PATIENCE_S} s for {what}")
        time.sleep(every_s)


@contextmanager
def _started(words: Sequence[object]) -> Iterator[Process]:
    pipe = subprocess.PIPE
    command = ["setpriv", "--pdeathsig", "KILL", *map(str, words)]
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def cpu_seconds(pid: int) -> float:
    """What a process and its living descendants have used."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    clock = ~pid << 3 | 2  # as from clock_getcpuclockid(3)
    return time.clock_gettime(clock) + sum(map(cpu_seconds, children))


def bytes_arrived() -> int:
    rows = [line.split() for line in Path("/proc/net/dev").read_text().splitlines()]
    return next(int(row[1]) for row in rows if row[0] == f"{INTERFACE}:")


def _listening() -> bool:
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6", "udp", "udp6")]
    rows = [line.split() for t in tables if t.exists() for line in t.read_text().splitlines()]
    return any(row[1].endswith(f":{PORT:04X}") and row[3] in ("0A", "07") for row in rows)


@dataclass(frozen=True)
class Testbed:
    sender_pid: int  # of a process in the sender's namespace
    sender_cpu: int
    receiver_cpu: int
    largest_buffer: int  # that a socket is granted

    @property
    def _at_sender(self) -> list[str]:
        return ["nsenter", "--net", "--target", str(self.sender_pid)]

    def connect(self) -> None:
        link = f"name {INTERFACE} mtu 9000"
        output_of("ip", *f"link add {link} type veth peer {link} netns {self.sender_pid}".split())
        for prefix, address in ((self._at_sender, SENDER), ([], RECEIVER)):
            orders = f"address add {address}/24 dev {INTERFACE}\nlink set {INTERFACE} up\n"
            output_of(*prefix, "ip", "-batch", "-", given=orders)
        orders = "".join(f"address add {each}/24 dev {INTERFACE}\n" for each in STATIONS)
        orders += f"neighbour add {SINK} lladdr 02:00:00:00:00:99 dev {INTERFACE}\nlink set lo up\n"
        output_of(*self._at_sender, "ip", "-batch", "-", given=orders)

    @property
    def both_cpus(self) -> str:
        return f"{self.sender_cpu},{self.receiver_cpu}"

    def at_sender(self, words: Sequence[object], cpus: str = "") -> ContextManager[Process]:
        return _started([*self._at_sender, "taskset", "-c", cpus or self.sender_cpu, *words])

    def set_segmentation(self, setting: str) -> None:
        output_of(*self._at_sender, "ethtool", "-K", INTERFACE, "tx-udp-segmentation", setting)

    @contextmanager
    def ends(
        self, sender: Sequence[object], receiver: Sequence[object]
    ) -> Iterator[tuple[Process, Process]]:
        """Starts the receiver, and the sender once that listens."""
        wait_until(lambda: not _listening(), f"port {PORT} to be free")
        with _started(["taskset", "-c", self.receiver_cpu, *receiver]) as far:
            wait_until(lambda: _listening() or far.poll() is not None, f"{receiver[0]} to listen")
            if far.returncode is not None:
                raise BenchError(f"{receiver[0]} ended at once: {''.join(far.communicate())}")
            with self.at_sender(sender) as near:
                yield near, far


def _may_force_buffers() -> bool:
    """Root may, but not a user namespace's root."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, LARGE_BUFFER)
        except PermissionError:
            return False
    return True


def compiled(source: str, target: Path, *flags: str) -> Path:
    compiler = os.environ.get("CC", "cc").split()
    output_of(*compiler, "-O2", "-D_GNU_SOURCE", *flags, "-o", target, ROOT / "bench" / source)
    return target


def _allow_buffers(folder: Path) -> int:
    """Returns the largest buffer that the contenders will be granted."""
    allowed = min(int(Path(f"/proc/sys/net/core/{x}mem_max").read_text()) for x in "rw")
    if allowed >= LARGE_BUFFER or not _may_force_buffers():
        return allowed
    library = compiled("force_buffers.c", folder / "force_buffers.so", "-shared", "-fPIC")
    os.environ["LD_PRELOAD"] = str(library)
    return LARGE_BUFFER


def rerun_in_namespace(arguments: Sequence[str]) -> NoReturn:
    """A user namespace gives an ordinary user the right to make interfaces and to capture."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    needed = ("unshare", "nsenter", "setpriv", "taskset", "ip", "ethtool", "make")
    missing = [name for name in needed if not shutil.which(name)]
    if missing:
        raise BenchError(f"install {', '.join(missing)} (util-linux, iproute2, ethtool, make)")
    unshare = ["unshare", "--net"]
    if not _may_force_buffers():
        unshare += ["--user", "--map-root-user"]
    try:
        output_of(*unshare, "true")
    except BenchError as error:
        raise BenchError(f"{error}. Allow user namespaces on this host, or run as root") from None
    os.execvp("unshare", [*unshare, sys.executable, "-m", "bench", *arguments])


@contextmanager
def testbed(folder: Path) -> Iterator[Testbed]:
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        raise BenchError("it takes two CPUs, one for each end")
    with _started(["unshare", "--net", "sh", "-c", "echo; exec cat"]) as holder:
        assert holder.stdout
        holder.stdout.readline()
        bed = Testbed(holder.pid, cpus[1], cpus[0], _allow_buffers(folder))
        bed.connect()
        os.sched_setaffinity(0, {bed.receiver_cpu})  # Our own waking must not disturb a sender.
        yield bed
