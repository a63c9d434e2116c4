"""``udpmon why``: since when a path has failed, and what changed."""

from __future__ import annotations

import argparse
import difflib
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Sequence

from udpmon.archive import Query, Series, default_location, open_archive
from udpmon.archive.options import LOCATION_HELP, read_query
from udpmon.base import jsonio
from udpmon.base.errors import EXIT_OK, InputError, UdpmonError, escaped, warn
from udpmon.base.hosts import canonical_host
from udpmon.base.units import parse_duration
from udpmon.model.state import State
from udpmon.views.check.judge import CLOCK_ALLOWANCE_S
from udpmon.why import output
from udpmon.why.inquiry import DIAGNOSE, Answer, Inquiry
from udpmon.why.runs import Key

if TYPE_CHECKING:
    from udpmon.network.model import Mesh

_USUAL_MAX_AGE_S = 3 * 3600
_LONGEST_MAX_AGE_S = 366 * 86400
_EXAMPLES = """\
It reads the archive, and sends nothing.

examples:
  udpmon why telescope.example.net correlator.example.org
  udpmon why Onsala --stations stations.yaml
  udpmon why On JIVE --stations stations.yaml --until 2031-01-31T12:00Z --json
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EXAMPLES
    add = parser.add_argument
    add("station", metavar="STATION", help="a host as tests named it, or a station's name or code")
    add("peer", metavar="PEER", nargs="?", help="another: only the paths between the two")
    add("--archive", metavar="LOCATION", help=LOCATION_HELP)
    add("--stations", metavar="FILE", help="the station list, for names and codes")
    add("--mode", help="only this observing mode")
    add("--series", help="only this series, as 'udpmon history' prints it")
    add("--since", metavar="TIME", help="read no run before this time, UTC date or age (7d)")
    add("--until", metavar="TIME", help="answer as of this time (default: now)")
    add(
        "--max-age",
        metavar="DURATION",
        help="an older run is stale (default: three periods of the station list, or 3h)",
    )
    add("--json", action="store_true", help="print JSON")
    parser.set_defaults(sender=None, receiver=None, measurement=None, limit=None)


def run(args: argparse.Namespace) -> int:
    query, mesh = read_query(args), _mesh(args.stations)
    max_age_s = _max_age_s(args.max_age, mesh)
    now = min(time.time(), float("inf") if query.until is None else query.until)
    if query.until is None:
        query = query._replace(until=now + CLOCK_ALLOWANCE_S)
    words = [word for word in (args.station, args.peer) if word is not None]
    with open_archive(default_location() if args.archive is None else args.archive) as archive:
        known = archive.series()
        hosts = [_host(word, mesh, known) for word in words]
        inquiry = Inquiry(archive, query, now, max_age_s)
        answers = list(filter(None, map(inquiry.answer, _subjects(hosts, query, known))))
    if not answers:
        whose = f"{'between' if args.peer else 'of'} {' and '.join(hosts)}"
        narrowed = any((args.mode, args.series, args.since, args.until))
        raise UdpmonError(
            f"{archive.location} holds no run {whose}{' that matches' * narrowed}; "
            "'udpmon history' lists its runs"
        )
    answers.sort(key=_worst_first)
    names = {station.address: station.name for station in mesh.stations} if mesh else {}

    def name(host: str) -> str:
        return names.get(host, host)

    if args.json:
        print(jsonio.dumps(output.as_json(answers, name, now)))
    else:
        print(output.as_text(answers, name))
    return EXIT_OK


def _mesh(path: str | None) -> Mesh | None:
    if path is None:
        return None
    from udpmon.network import stations

    mesh = stations.load(path)
    for note in mesh.notes:
        warn(f"{path}: {note}")
    return mesh


def _max_age_s(given: str | None, mesh: Mesh | None) -> float:
    if given is None:
        return mesh.max_age_s if mesh else _USUAL_MAX_AGE_S
    seconds = parse_duration(given)
    if not 1 <= seconds <= _LONGEST_MAX_AGE_S:
        raise InputError("--max-age must be from 1s to 366d")
    return float(seconds)


def _host(word: str, mesh: Mesh | None, known: Sequence[Series]) -> str:
    """How results spell the host that a word names."""
    host = word
    with suppress(InputError):
        host = canonical_host(word)
    station = mesh and (mesh.find(word) or mesh.find(host))
    if station:
        return station.address
    hosts = {end for series in known for end in (series.sender, series.receiver)}
    if host in hosts:
        return host
    # A station's management host stands for the station, unless it has been tested itself.
    station = mesh and mesh.station(host)
    if station:
        return station.address
    choices = [*hosts, *(one.name for one in (mesh.stations if mesh else ()))]
    close = difflib.get_close_matches(word[:255], sorted(choices), 1)
    if mesh:
        cause, fix = "no station, and no host in the archive,", "give a station's name or code"
    else:
        cause, fix = "no host in the archive", "for a station's name or code, add --stations"
    guess = f"did you mean {escaped(close[0])}? Otherwise, " if close else ""
    raise InputError(f"{cause} is called {escaped(word)}; {guess}{fix}")


def _subjects(hosts: Sequence[str], query: Query, known: Sequence[Series]) -> list[Key]:
    """The series to answer for. A diagnosis is evidence about the others, if there are any."""
    wanted = query.names().items()
    found = [
        series
        for series in known
        if wanted <= series._asdict().items()
        and (sorted(series[:2]) == sorted(hosts) if hosts[1:] else hosts[0] in series[:2])
    ]
    repeated = [series for series in found if series.measurement != DIAGNOSE]
    return [Key(*series[:3]) for series in repeated or found]


def _worst_first(answer: Answer) -> tuple[int, bool]:
    return -answer.state, answer.state is State.PASS and not answer.course.earlier_failures
