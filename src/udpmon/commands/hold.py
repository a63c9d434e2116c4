"""``udpmon hold``: keep tests off this host while it observes."""

from __future__ import annotations

import argparse
import math
import sys
import time

from udpmon.base.errors import EXIT_OK, InputError, quoted
from udpmon.base.times import iso_time
from udpmon.base.windows import Window, parse_end
from udpmon.safety import hold

_EXAMPLES = """\
With no option, say whether the host is held.

examples:
  udpmon hold --until 2031-01-31T20:00Z
  udpmon hold --until 8h
  udpmon hold --from 2031-01-31T12:00Z --until 8h
  udpmon hold --schedule n17c3.vex --station Ef
  udpmon hold --release
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--until",
        metavar="TIME",
        help="a time with its zone, or a duration from the start; a test under way stops too",
    )
    action.add_argument("--schedule", metavar="FILE", help="hold during this VEX schedule")
    action.add_argument("--release", action="store_true", help="end every hold, later ones too")
    parser.add_argument(
        "--from",
        dest="start",
        metavar="TIME",
        help="when the hold begins: a time with its zone, or a duration from now (default: now)",
    )
    parser.add_argument(
        "--station",
        metavar="CODE",
        help="with --schedule: only from this station's first scan to its last",
    )


def run(args: argparse.Namespace) -> int:
    now = time.time()
    if args.start is not None and args.until is None:
        raise InputError("--from needs --until, which may be a duration such as 8h")
    if args.station is not None and args.schedule is None:
        raise InputError("--station goes with --schedule")
    if args.release:
        dropped = _coming(now)
        hold.release()
        print(*(f"The hold {span} is released too.\n" for span in dropped), sep="", end="")
    elif args.schedule is not None:
        _add(_scheduled(args.schedule, args.station), now)
    elif args.start is not None:
        start = parse_end(args.start, now)
        _add((start, parse_end(args.until, start)), now)
    elif args.until is not None:
        hold.place(_unless_past(parse_end(args.until, now), now))
    print(hold.active() or "The host is not held.")
    for span in _coming(now):
        print(f"It will be held {span}.")
    caveat = hold.caveat()
    if caveat:
        print(f"udpmon hold: warning: {caveat}", file=sys.stderr)
    return EXIT_OK


def _add(window: Window, now: float) -> None:
    start, end = window
    if end <= start:
        raise InputError(f"the hold would end at {iso_time(end)}, which is not after its start")
    hold.write([*hold.booked(now), (math.floor(start), _unless_past(end, now))])


def _unless_past(end: float, now: float) -> int:
    if end <= now:
        raise InputError(f"{iso_time(end)} has passed: it is now {iso_time(int(now))}")
    return math.ceil(end)


def _coming(now: float) -> list[str]:
    later = [window for window in hold.booked(now) if window[0] > now]
    return [f"from {iso_time(start)} until {iso_time(end)}" for start, end in later]


def _scheduled(path: str, code: str | None) -> Window:
    from udpmon.network import vex

    experiment = vex.load(path)
    if code is None:
        return experiment.window
    for station in experiment.stations.values():
        if code.casefold() in (station.code.casefold(), (station.site or "").casefold()):
            return station.window
    raise InputError(
        f"{path} has no scan of {quoted(code)}; it has {', '.join(experiment.stations)}"
    )
