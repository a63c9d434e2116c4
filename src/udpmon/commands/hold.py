"""``udpmon hold``: keep tests off this host while it observes."""

from __future__ import annotations

import argparse
import math
import sys
import time

from udpmon.base.errors import EXIT_OK, InputError
from udpmon.base.times import iso_time
from udpmon.base.windows import parse_end
from udpmon.safety import hold

_EXAMPLES = """\
With no option, say whether the host is held.

examples:
  udpmon hold --until 2031-01-31T20:00Z
  udpmon hold --until 8h
  udpmon hold --release
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--until",
        metavar="TIME",
        help="a time with its zone, or a duration from now; a test under way stops too",
    )
    action.add_argument("--release", action="store_true", help="end the hold now")


def run(args: argparse.Namespace) -> int:
    if args.release:
        hold.release()
    elif args.until is not None:
        now = time.time()
        until = parse_end(args.until, now)
        if until <= now:
            raise InputError(f"{iso_time(until)} has passed: it is now {iso_time(int(now))}")
        hold.place(math.ceil(until))
    print(hold.active() or "The host is not held.")
    caveat = hold.caveat()
    if caveat:
        print(f"udpmon hold: warning: {caveat}", file=sys.stderr)
    return EXIT_OK
