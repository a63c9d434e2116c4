"""`udpmon watch` beside tcpdump: on an interface, from a capture, and over a replayed day."""

from __future__ import annotations

import json
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Iterator

from bench.contenders import OURS
from bench.measures import JUMBO, Round, Sample
from bench.testbed import (
    INTERFACE,
    PATIENCE_S,
    PORT,
    RECEIVER,
    BenchError,
    Testbed,
    _started,
    bytes_arrived,
    compiled,
    cpu_seconds,
    wait_until,
)

if TYPE_CHECKING:
    from bench.testbed import Process

UDPMON = (sys.executable, "-m", "udpmon")
WATCH = (*UDPMON, "watch", "--json")
# A sender that is held up now and then still gives over 10 Gbit/s.
MODE, FRAMES_A_SECOND = "VDIF_8000-12288-16-2", 192_000
STATIONS = 16  # as watch_capture.c has it
HOUR_S, DAY_PATIENCE_S = 3600, 900
# It holds the port, as a recorder does, but leaves the CPU to the contender.
IDLE_RECORDER = (
    "import socket, sys; port = socket.socket(type=socket.SOCK_DGRAM);"
    f" port.bind(('', {PORT})); sys.stdin.read()"
)


def _turns(this: Round) -> list[str]:
    names = [OURS, "tcpdump"] if shutil.which("tcpdump") else [OURS]
    return names[::-1] if this.number % 2 else names


def _result(printed: str, complaint: str) -> Any:
    if not printed:
        raise BenchError(f"udpmon gave no result: {complaint.strip()}")
    return json.loads(printed)


def _follow(bed: Testbed, follower: Process) -> tuple[float, float, int]:
    """The rate and the follower's share of a core over two seconds, and the packets sent."""
    send = [*UDPMON, "send", "--json", "-d", RECEIVER, "--data-port", PORT, "--mode", MODE, "-t3s"]
    flowing = bytes_arrived() + FRAMES_A_SECOND * JUMBO // 5
    with bed.ends(send, [sys.executable, "-c", IDLE_RECORDER]) as (sender, _):
        wait_until(lambda: bytes_arrived() > flowing, "udpmon to send")
        before = time.monotonic(), bytes_arrived(), cpu_seconds(follower.pid)
        time.sleep(2)
        after = time.monotonic(), bytes_arrived(), cpu_seconds(follower.pid)
        sent = _result(*sender.communicate(timeout=PATIENCE_S))["packets"]["sent"]
    seconds, arrived, used = (late - early for early, late in zip(before, after))
    return 8 * arrived / seconds, used / seconds, sent


def watching(this: Round) -> Iterator[Sample]:
    this.bed.set_segmentation("off")
    commands = {
        OURS: [*WATCH, "--interface", INTERFACE, "--data-port", PORT],
        "tcpdump": f"tcpdump -i {INTERFACE} -s160 -B65536 -Zroot -w/dev/null port {PORT}".split(),
    }
    for name in _turns(this):
        with _started(commands[name]) as follower:
            assert follower.stderr
            said = follower.stderr.readline()
            if "listening" not in said and name == OURS:
                raise BenchError(f"udpmon watch did not start: {said.strip()}")
            if "listening" not in said:  # In a user namespace it may fail to change its groups.
                print(f"left out: {said.strip()}", file=sys.stderr)
                continue
            rate, share, sent = _follow(this.bed, follower)
            time.sleep(1.2)  # tcpdump waits a second for its last block to fill.
            follower.send_signal(signal.SIGINT)
            printed, said = follower.communicate(timeout=PATIENCE_S)
        if name == OURS:
            seen = _result(printed, said)["packets"]["received"]
        else:
            seen = int(re.findall(r"(\d+) packets captured", said)[0])
        setting = f"{JUMBO:,} B, off"
        yield Sample("watched rate", setting, name, rate / 1e9)
        yield Sample("watch missed", setting, name, sent - seen)
        yield Sample("watch cpu", setting, name, 100 * share)


def _generator(this: Round) -> Path:
    return compiled("watch_capture.c", this.replay.with_name("watch_capture"))


def _check_counts(result: Any, seconds: int, rate: int) -> None:
    found, planted = result["packets"], (STATIONS * seconds * rate, STATIONS * seconds)
    if (found["sent"], found["lost"]) != planted:
        raise BenchError(f"udpmon watch counted {found}, where {planted} were sent and lost")


def reading(this: Round) -> Iterator[Sample]:
    """Of the whole command. The capture is a minute of 10 Gbit/s, and takes 1.7 GB."""
    seconds, rate, file = 60, 10_000, this.replay.with_name("minute.pcap")
    with file.open("wb") as out:
        subprocess.run([_generator(this), "0", str(seconds), str(rate)], stdout=out, check=True)
    for name in _turns(this):
        with file.open("rb") as given:
            command = [*WATCH, "--pcap", "-"] if name == OURS else ["tcpdump", "--count", "-r-"]
            began = time.monotonic()
            done = subprocess.run(command, stdin=given, capture_output=True, text=True, timeout=120)
            taken = time.monotonic() - began
        if name == OURS:
            _check_counts(_result(done.stdout, done.stderr), seconds, rate)
        if name == OURS or not done.returncode:
            packets = STATIONS * seconds * (rate - 1)
            yield Sample("capture rate", f"{STATIONS} stations", name, packets / taken / 1e6)
    file.unlink()


def _resident_mib(pid: int) -> float:
    """The most that a process and its descendants have each had."""
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    own = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(own[0]) / 1024 + sum(map(_resident_mib, children))


def day(this: Round) -> Iterator[Sample]:
    """It does not vary, so one round is enough. Slow streams have as many results as fast ones."""
    if this.number:
        return
    generator, rate, peaks = _generator(this), 25, []
    with _started([*WATCH, "--pcap", "-", "--archive", generator.with_name("day.sqlite")]) as watch:
        for first, end in ((0, 3), (3, 24)):
            words = map(str, (generator, first * HOUR_S, end * HOUR_S, rate))
            subprocess.run(list(words), stdout=watch.stdin, check=True, timeout=DAY_PATIENCE_S)
            peaks.append(_resident_mib(watch.pid))
        _check_counts(_result(*watch.communicate(timeout=DAY_PATIENCE_S)), 24 * HOUR_S, rate)
    setting = f"24 h to 3 h, {peaks[1]:.0f} MiB"
    yield Sample("watch memory growth", setting, OURS, peaks[1] / peaks[0])


GROUPS: dict[str, Callable[[Round], Iterator[Sample]]] = {
    group.__name__: group for group in (watching, reading, day)
}
