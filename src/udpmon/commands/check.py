"""``udpmon check``: one cell of a grid. Whatever goes wrong, it prints one line and exits 3."""

from __future__ import annotations

import argparse
import signal
import time
from contextlib import suppress
from typing import Callable, NoReturn

from udpmon.archive import default_location, open_archive
from udpmon.archive.options import LOCATION_HELP
from udpmon.base.errors import InputError, UdpmonError, abridged, quoted
from udpmon.base.formatting import format_duration
from udpmon.base.hosts import canonical_host
from udpmon.base.jsonio import Json
from udpmon.base.units import parse_duration, parse_number, parse_ratio
from udpmon.model.modes import parse_mode
from udpmon.views.check import nagios
from udpmon.views.check.judge import (
    METRIC_NAMES,
    VERDICT,
    Judgement,
    archive_error,
    judge,
    unknown,
)
from udpmon.views.check.metrics import METRICS

ERROR_STATUS = nagios.Status.UNKNOWN.value
_LONGEST_S = 366 * 86400


class _OutOfTime(BaseException):
    """Not an Exception, so that no library on the way takes it for its own."""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--archive", metavar="LOCATION", help=LOCATION_HELP)
    add("--sender", required=True, type=_typed(canonical_host), metavar="HOST", help="as tested")
    add("--receiver", required=True, type=_typed(canonical_host), metavar="HOST", help="as tested")
    add("--series", required=True, type=_series, help="a mode, or a series from 'udpmon history'")
    add("--metric", choices=METRIC_NAMES, default=VERDICT, help="what to judge (default: verdict)")
    add("--warning", metavar="N", help="a figure above this warns")
    add("--critical", metavar="N", help="a figure above this is critical")
    seconds: Json = {"type": _typed(_seconds), "metavar": "DURATION"}
    add("--max-age", default="3h", help="an older run is unknown (default: 3h)", **seconds)
    add("--timeout", default="30s", help="give up on the archive (default: 30s)", **seconds)
    add("--idle-unknown", action="store_true", help="exit 3 for idle; Nagios does not know 4")
    limits = (
        f"  {name:<11} {metric.warning:g} and {metric.critical:g} ({metric.unit})"
        for name, metric in METRICS.items()
    )
    parser.epilog = (
        "default limits:\n" + "\n".join(limits) + "\n\n"
        "exit status: " + ", ".join(f"{status.value} {status.name}" for status in nagios.Status)
    )
    parser.error = _usage_error  # type: ignore[method-assign]


def run(args: argparse.Namespace) -> int:
    _check_limits(args)
    try:
        result = _latest(args)
        found = judge(result, time.time(), args.max_age, args.metric, args.warning, args.critical)
    except _OutOfTime:
        found = archive_error(f"the archive gave no answer within {format_duration(args.timeout)}")
    except UdpmonError as error:
        found = archive_error(str(error))
    except Exception as error:  # A traceback would exit 1, which means WARNING.
        found = unknown("check failed", f"{type(error).__name__}: {error}")
    return _report(found, args.idle_unknown)


def _report(found: Judgement, idle_unknown: bool = False) -> int:
    status = nagios.STATUSES[found.state]
    if status is nagios.Status.IDLE and idle_unknown:
        status = nagios.Status.UNKNOWN
    print(nagios.line(found, status))
    return status.value


def _latest(args: argparse.Namespace) -> Json | None:
    def out_of_time(*_: object) -> NoReturn:
        raise _OutOfTime

    previous = signal.signal(signal.SIGALRM, out_of_time)
    signal.setitimer(signal.ITIMER_REAL, args.timeout)
    try:
        location = default_location() if args.archive is None else args.archive
        with open_archive(location, timeout_s=args.timeout) as archive:
            key = (args.sender, args.receiver, args.series)
            # The long search is made only to tell how old a stale cell is.
            return archive.latest(*key, since=time.time() - args.max_age) or archive.latest(*key)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _check_limits(args: argparse.Namespace) -> None:
    """Turn --warning and --critical into numbers that suit the metric."""
    if args.metric == VERDICT and (args.warning, args.critical) != (None, None):
        _usage_error("--warning and --critical are limits of a figure; add --metric")
    args.warning = _limit("--warning", args.warning, args.metric)
    args.critical = _limit("--critical", args.critical, args.metric)
    given = [limit for limit in (args.warning, args.critical) if limit is not None]
    if given != sorted(given):
        _usage_error("--warning must not be above --critical")
    if given and METRICS[args.metric].counts_delivery and max(given) >= 1:
        _usage_error(f"the limits of {args.metric} are shares below 1; 0.1 % is 0.001")


def _usage_error(message: str) -> NoReturn:
    """Monitors show stdout alone."""
    raise SystemExit(
        _report(unknown("bad usage", f"{abridged(message)}; see 'udpmon check --help'"))
    )


def _typed(parse: Callable[[str], object]) -> Callable[[str], object]:
    def convert(text: str) -> object:
        try:
            return parse(text)
        except InputError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def _series(text: str) -> str:
    with suppress(InputError):
        return parse_mode(text).name.replace("/", ":")
    return text


def _seconds(text: str) -> float:
    seconds = parse_duration(text)
    if not 0.001 <= seconds <= _LONGEST_S:
        raise InputError(f"{quoted(text)} must be from 1ms to 366d")
    return float(seconds)


def _limit(option: str, text: str | None, metric: str) -> float | None:
    if text is None:
        return None
    try:
        if "%" in text and METRICS[metric].counts_delivery:
            return parse_ratio(text)
        number = parse_number(text)
    except InputError as error:
        _usage_error(f"{option}: {error}")
    if number < 0:
        _usage_error(f"{option}: {quoted(text)} is not a number from 0 up")
    return number
