"""``udpmon check``: one cell of a grid, or a whole mesh.

Whatever goes wrong, it prints one line and exits 3.
"""

from __future__ import annotations

import argparse
import os
import signal
import time
from contextlib import contextmanager, suppress
from typing import Callable, Iterator, NoReturn

from udpmon.alerts import prometheus, standing, summary
from udpmon.archive import Archive, ArchiveError, default_location, open_archive
from udpmon.archive.config import NODE_SQLITE
from udpmon.archive.options import LOCATION_HELP
from udpmon.base.errors import InputError, UdpmonError, abridged, quoted
from udpmon.base.formatting import format_duration
from udpmon.base.hosts import canonical_host
from udpmon.base.jsonio import Json
from udpmon.base.outputfile import OutputFile
from udpmon.base.units import parse_duration, parse_number, parse_ratio
from udpmon.commands.naming import Names
from udpmon.model.modes import parse_mode
from udpmon.model.state import State
from udpmon.network.model import Mesh
from udpmon.perfsonar.mesh.archives import check_url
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
_USUAL_MAX_AGE_S = 3 * 3600


class _OutOfTime(BaseException):
    """Not an Exception, so that no library on the way takes it for its own."""


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--archive", metavar="LOCATION", help=LOCATION_HELP)
    add("--stations", metavar="LIST", help="a station list; with no path named, judge all of it")
    add("--sender", metavar="HOST", help="as tested, or a name or code in the list")
    add("--receiver", metavar="HOST", help="likewise")
    add("--series", type=_series, help="a mode, or a series from 'udpmon history'")
    add("--metric", choices=METRIC_NAMES, default=VERDICT, help="what to judge (default: verdict)")
    add("--warning", metavar="N", help="a figure above this warns")
    add("--critical", metavar="N", help="a figure above this is critical")
    seconds: Json = {"type": _typed(_seconds), "metavar": "DURATION"}
    add("--max-age", help="an older run is unknown (default: 3 periods, or 3h)", **seconds)
    add("--timeout", default="30s", help="give up on the archive (default: 30s)", **seconds)
    add("--idle-unknown", action="store_true", help="exit 3 for idle; Nagios does not know 4")
    add("--textfile", metavar="FILE", help="also write the whole list's metrics, for node_exporter")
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
    whole = _is_of_whole_mesh(args)
    _check_limits(args)
    try:
        mesh = _station_list(args.stations, whole)
        args.max_age = args.max_age or (mesh.max_age_s if mesh else _USUAL_MAX_AGE_S)
        if args.archive is None:
            args.archive = _archive_of(mesh) if mesh else default_location()
        found = _judge_mesh(args, mesh) if mesh and whole else _judge_cell(args, Names(mesh))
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


def _is_of_whole_mesh(args: argparse.Namespace) -> bool:
    cell = {"--sender": args.sender, "--receiver": args.receiver, "--series": args.series}
    missing = [option for option, given in cell.items() if given is None]
    whole = args.stations is not None and len(missing) == len(cell)
    if missing and not whole:
        _usage_error(f"give {', '.join(missing)}; or --stations alone, for a whole mesh")
    if whole and args.metric != VERDICT:
        _usage_error("--metric judges one path; name its --sender, --receiver and --series")
    if args.textfile is not None and not whole:
        _usage_error("--textfile is for a whole mesh; give --stations, and name no path")
    return whole


def _station_list(path: str | None, with_paths: bool) -> Mesh | None:
    if path is None:
        return None
    from udpmon.network import stations  # This is slow to import, and MaDDash gives no list.

    try:
        return stations.load(path) if with_paths else stations.load_names(path)
    except UdpmonError as error:
        raise SystemExit(_report(unknown("bad station list", error))) from None


def _archive_of(mesh: Mesh) -> str:
    """A list that names no server has its runs where the packages' rounds and archiver put them."""
    own = default_location()
    packaged = os.path.exists(NODE_SQLITE) and not os.path.exists(own)
    file = os.environ.get("UDPMON_ARCHIVE") or (NODE_SQLITE if packaged else own)
    return check_url(mesh.settings) or file


def _judge_mesh(args: argparse.Namespace, mesh: Mesh) -> Judgement:
    try:
        textfile = None if args.textfile is None else OutputFile(args.textfile)
    except InputError as error:
        _usage_error(f"--textfile: {error}")
    now = time.time()
    try:
        with _opened(args) as archive:
            survey = standing.survey(archive, mesh, now, args.max_age)
    except UdpmonError as error:
        survey = standing.Survey(mesh, now, args.max_age, [], [], str(error))
    found = summary.of_mesh(survey, Names(mesh).labels)
    if textfile and not textfile.replace([prometheus.text(survey)]):
        return unknown("check failed", f"cannot write {args.textfile}; {found.message}")
    return found


def _judge_cell(args: argparse.Namespace, names: Names) -> Judgement:
    key = (_host(args, "sender", names), _host(args, "receiver", names), args.series)
    found = _judge_series(args, key)
    return summary.named(found, key, names.labels) if names.labels else found


def _judge_series(args: argparse.Namespace, key: standing.Key) -> Judgement:
    now = time.time()
    with _opened(args) as archive:
        # The long search is made only to tell how old a stale cell is.
        run = archive.latest(*key, since=now - args.max_age) or archive.latest(*key)
        found = judge(run, now, args.max_age, args.metric, args.warning, args.critical)
        if found.state is not State.IDLE or args.metric != VERDICT:
            return found
        (cell,) = standing.with_failures(archive, [standing.Standing(key, found, run)], now)
        stream = standing.stream_of(archive, *key[:2], now)
    # MaDDash's grid shows that the path is idle, as the site's does. Nagios must not recover.
    found = cell.judgement if args.idle_unknown else found._replace(detail=cell.judgement.detail)
    return summary.with_stream(found, stream) if stream else found


def _host(args: argparse.Namespace, option: str, names: Names) -> str:
    try:
        return canonical_host(names.address(getattr(args, option)))
    except InputError as error:
        _usage_error(f"argument --{option}: {error}")


@contextmanager
def _opened(args: argparse.Namespace) -> Iterator[Archive]:
    """The archive, with one deadline for all that is asked of it."""

    def out_of_time(*_: object) -> NoReturn:
        raise _OutOfTime

    previous = signal.signal(signal.SIGALRM, out_of_time)
    signal.setitimer(signal.ITIMER_REAL, args.timeout)
    try:
        with open_archive(args.archive, timeout_s=args.timeout) as archive:
            yield archive
    except _OutOfTime:
        limit = format_duration(args.timeout)
        raise ArchiveError(f"the archive gave no answer within {limit}") from None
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
