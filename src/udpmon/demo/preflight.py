"""The demo's preflight: a schedule of four stations, each with a server on a loopback address."""

from __future__ import annotations

import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import yaml

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json
from udpmon.demo import loopback

_PATIENCE_S = 180
_WEEK_S = 7 * 86400
# Each station's name, code and reservation. Medicina's is too slow, and Yebes's MTU too small.
STATIONS: tuple[tuple[str, str, Json], ...] = (
    ("Effelsberg", "Ef", {}),
    ("Onsala", "On", {}),
    ("Medicina", "Mc", {"capacity": "20M"}),
    ("Yebes", "Ys", {"mtu": 1000}),
)
_SCHEDULE = """\
VEX_rev = 1.5;
$GLOBAL; ref $EXPER = demo;
$EXPER; def demo; exper_name = DEMO; enddef;
$MODE; def four; ref $FREQ = four; ref $TRACKS = small_frames; enddef;
$STATION; {definitions}
$FREQ; def four; sample_rate = 4 Ms/sec;
  chan_def = : 4980 MHz : U : 2 MHz : &CH01 : &BBC01;
  chan_def = : 4982 MHz : U : 2 MHz : &CH02 : &BBC02;
  chan_def = : 4984 MHz : U : 2 MHz : &CH03 : &BBC03;
  chan_def = : 4986 MHz : U : 2 MHz : &CH04 : &BBC04;
enddef;
$TRACKS; def small_frames; track_frame_format = VDIF/1032/2; enddef;
$SCHED; scan No0001; start = {start}; mode = four; source = 3C84;
{scans}
endscan;
"""


def run(folder: Path, archive: Path) -> str:
    """What the command printed. Its schedule, station list and page are left in the folder."""
    schedule, listed = folder / "demo.vex", folder / "experiment.yaml"
    schedule.write_text(_schedule())
    with ExitStack() as servers:

        def host(number: int) -> str:
            address = f"127.0.0.{number}"
            return f"{address}:{servers.enter_context(loopback.server(address))}"

        stations: list[Json] = [{"name": "JIVE", "role": "correlator", "host": host(20)}]
        for number, (name, code, limits) in enumerate(STATIONS, 21):
            stations.append({"name": name, "code": code, "role": "telescope", "host": host(number)})
            stations[-1].update({"reservations": [limits]} if limits else {})
        settings = {
            "via": "serve",
            "duration": "2s",
            "loss-warn": 0.0005,  # Two seconds are too few to show the usual 0.0001.
            "data-port": loopback.free_udp_port(),
        }
        listed.write_text(yaml.safe_dump({**settings, "stations": stations}, sort_keys=False))
        options = ["--stations", listed, "--archive", archive, "--out", folder / "preflight.html"]
        command = [*loopback.UDPMON, "preflight", schedule, "--no-progress", *options]
        try:
            done = subprocess.run(
                list(map(str, command)), capture_output=True, text=True, timeout=_PATIENCE_S
            )
        except subprocess.TimeoutExpired:
            raise UdpmonError(f"'udpmon preflight' took more than {_PATIENCE_S} s") from None
    if not done.stdout:
        raise UdpmonError(done.stderr.strip())
    return done.stdout


def _schedule() -> str:
    codes = [code for _, code, _ in STATIONS]
    return _SCHEDULE.format(
        definitions=" ".join(f"def {code}; enddef;" for code in codes),
        start=time.strftime("%Yy%jd13h00m00s", time.gmtime(time.time() + _WEEK_S)),
        scans="\n".join(f"  station = {code} : 0 sec : 3600 sec : 0 GB : : : 1;" for code in codes),
    )
