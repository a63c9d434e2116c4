"""Runs `udpmon watch`, and writes the schedules that it is given."""

import contextlib
import datetime
import pickle
import signal
import subprocess
import sys
import time

from support import live, sampler
from support.drivers import SECOND

# 2026-03-01T12:00:00Z, as Unix time and as the arrival time of support.sampler's datagrams.
NOON = 1_772_366_400
NOON_NS = NOON * SECOND - sampler.UTC_OFFSET_NS
DELAY_NS = 30_000_000

# It sends (nanoseconds, bytes) pairs by UDP to an address or, with "raw", as Ethernet frames.
PLAYER = """
import pickle, socket, sys, time
pairs, where = pickle.load(open(sys.argv[1], "rb")), (sys.argv[2], 2630)
family = socket.AF_INET6 if ":" in where[0] else socket.AF_INET
out = socket.socket(family, socket.SOCK_DGRAM)
if where[0] == "raw":
    out, where = socket.socket(socket.AF_PACKET, socket.SOCK_RAW), ("eth0", 0)
print("ready", flush=True)
zero = float(input()) - pairs[0][0] / 1e9
for due, content in pairs:
    time.sleep(max(zero + due / 1e9 - time.time(), 0))
    out.sendto(content, where)
"""

STATION_LIST = """
modes: [VDIF_1000-1-2-2]
stations:
  - {name: Effelsberg, code: Ef, role: telescope, host: 192.0.2.1}
  - {name: Toruń, code: Tr, role: telescope, host: ps.torun.example.net}
  - {name: Onsala, code: "O8", role: telescope, host: 192.0.2.3}
  - {name: JIVE, role: correlator, host: jive.example.net}
"""


def stream(start, seconds, **how):
    """A station's frames from so many seconds after noon, each 30 ms on its way."""
    moment = f"2026-03-01T12:{start // 60:02.0f}:{start % 60:06.3f}"
    return sampler.vdif_stream(
        seconds, start=moment, at=NOON_NS + round(start * SECOND) + DELAY_NS, **how
    )


def schedule(codes, scans, zero=NOON, megabits=1):
    """VEX 1.5, with two channels of two bits. A scan is its start after `zero`, and its length."""
    lines = [
        "VEX_rev = 1.5;",
        "$GLOBAL; ref $EXPER = w1;",
        "$EXPER; def w1; exper_name = w1; enddef;",
    ]
    lines += ["$MODE; def usual; ref $FREQ = two; ref $TRACKS = vdif; enddef;", "$STATION;"]
    lines += [f"def {code}; ref $SITE = {code}; enddef;" for code in codes]
    lines += [f"$FREQ; def two; sample_rate = {megabits / 4} Ms/sec;"]
    lines += [
        f"chan_def = : 4990 MHz : U : {megabits / 8} MHz : &CH{n} : &BBC{n} : &NoCal;"
        for n in (1, 2)
    ]
    lines += ["enddef;", "$TRACKS; def vdif; track_frame_format = VDIF;"]
    bits = [(channel, bit) for channel in (1, 2) for bit in ("sign", "mag")]
    lines += [f"fanout_def = : &CH{n} : {bit} : 1 : {2 + i};" for i, (n, bit) in enumerate(bits)]
    lines += ["enddef;", "$SCHED;"]
    for number, (start, seconds) in enumerate(scans, 1):
        moment = datetime.datetime.fromtimestamp(zero + start, datetime.timezone.utc)
        lines += [f"scan No{number:04}; start = {moment:%Yy%jd%Hh%Mm%Ss}; mode = usual;"]
        lines += [f"station = {code} : 0 sec : {seconds} sec : 0 GB : : : 1;" for code in codes]
        lines += ["endscan;"]
    return "\n".join(lines) + "\n"


@contextlib.contextmanager
def watching(env, *options, prefix=()):
    """A live watch, once it has begun."""
    with live.process([*prefix, *live.UDPMON, "watch", "--json", *options], env) as child:
        live.read_until(child.stderr, "watching")
        yield child


@contextlib.contextmanager
def script(host, source, *words):
    with live.process(
        [*host.prefix, sys.executable, "-c", source, *words], stdin=subprocess.PIPE
    ) as child:
        live.read_until(child.stdout, "ready")
        yield child


def player(folder, host, where, pairs):
    (folder / host.name).write_bytes(pickle.dumps(pairs))
    return script(host, PLAYER, folder / host.name, where)


def timed(datagrams):
    return [(each.arrived, each.whole) for each in datagrams]


def play(*players, at=None):
    for each in players:
        each.stdin.write(f"{at or time.time()}\n".encode())


def finish(child):
    time.sleep(0.2)
    child.send_signal(signal.SIGINT)
    return live.result_of(child)


def stations(result):
    return {row.get("code") or row["station"]: row for row in result["stations"]["json"]}


def counts(part):
    return tuple(part["packets"][key] for key in ("received", "lost", "reordered", "duplicated"))


def codes(part):
    return part["verdict"]["codes"]
