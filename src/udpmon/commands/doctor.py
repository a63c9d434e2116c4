"""``udpmon doctor``: is this host fit for this mode, and is the installation whole?"""

from __future__ import annotations

import argparse
import socket

from udpmon.base.errors import EXIT_FAIL, EXIT_OK
from udpmon.base.formatting import format_rate
from udpmon.base.hosts import canonical_host
from udpmon.base.jsonio import dumps
from udpmon.doctor import finding, stream
from udpmon.doctor.examine import examine
from udpmon.doctor.host import Host
from udpmon.model.modes import parse_mode
from udpmon.run.addresses import look_up
from udpmon.views.text import printable

_EPILOG = """\
It changes nothing and sends no test traffic. Each finding comes with the command
that fixes it. With sudo it can also read the firewall and the archive credentials.

examples:
  udpmon doctor
  udpmon doctor --mode VDIF_8000-4096-32-2 --dest correlator.example.net

exit status: 0 no check failed, though some may warn; 1 a check failed; 2 bad input
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    add = parser.add_argument
    add("--mode", help="judge the host for this observing mode (default: the 50 Mbit/s stream)")
    add("--dest", metavar="HOST", help="the other end, for the route and the policy")
    add(
        "--template",
        metavar="FILE",
        action="append",
        default=[],
        help="a pSConfig template whose plugins this host must have; may be repeated",
    )
    add("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    mode = None if args.mode is None else parse_mode(args.mode)
    ip_version, address = 4, None
    if args.dest is not None:
        dest = canonical_host(args.dest)
        ip_version, addresses = look_up([dest], None)
        address = addresses[dest]
    traffic = stream.of_mode(mode, ip_version)
    findings = list(examine(Host(), traffic, address, args.template))
    if args.json:
        print(dumps(finding.as_json(findings), 2))
    else:
        print(
            f"{printable(socket.gethostname())}, for {traffic.name}:"
            f" {format_rate(traffic.wire_rate())} on the wire, in packets of {traffic.size} bytes"
        )
        print("", *finding.as_lines(findings), "", finding.summary(findings), sep="\n")
    return EXIT_FAIL if finding.overall(findings) == finding.FAIL else EXIT_OK
