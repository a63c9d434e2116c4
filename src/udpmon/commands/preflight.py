"""udpmon preflight"""

from __future__ import annotations

import argparse
import os
import sys
import time
from typing import Callable

from udpmon.archive import Archive, default_location, open_archive
from udpmon.base.errors import EXIT_FAIL, EXIT_NOT_MEASURED, EXIT_OK, InputError, UdpmonError
from udpmon.base.jsonio import Json, dumps
from udpmon.base.outputfile import OutputFile
from udpmon.base.units import parse_duration
from udpmon.commands import delivery
from udpmon.dispatch import Dispatcher
from udpmon.model.finding import note
from udpmon.network import stations, vex
from udpmon.network.model import Mesh
from udpmon.network.reading.listing import slug
from udpmon.preflight import alone, output, paper, together
from udpmon.preflight.model import Preflight, Readiness
from udpmon.preflight.tester import Tester
from udpmon.views.progress import say
from udpmon.views.text import printable

_LONGEST_S = 86400
_EPILOG = """\
examples:
  udpmon preflight n17c3.vex --stations evn.yaml --plan
  udpmon preflight n17c3.vex --stations evn.yaml --correlator JIVE --out n17c3.html

exit status: 0 all is go, or with --plan all fits; 1 any is reduce or no-go; 2 bad input;
3 any is unknown"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    add = parser.add_argument
    add("file", metavar="FILE", help="the experiment's VEX schedule")
    add("--stations", metavar="LIST", required=True, help="the station list")
    add("--correlator", metavar="NAME", help="the receiver, if the list has several")
    add("--plan", action="store_true", help="check on paper, and send nothing")
    add("--duration", metavar="DURATION", help="of each stream, at least (default: the list's)")
    add(
        "--verify-tls",
        metavar="FILE|no",
        help="certificates that the pScheduler nodes' must match (default: this host's trust)",
    )
    add(
        "--archive",
        metavar="LOCATION",
        help="store the runs in this SQLite file or at this URL (default: the host's own file)",
    )
    add("--out", metavar="FILE", help="the HTML page (default: EXPERIMENT-preflight.html)")
    add("--json", action="store_true", help="print JSON")
    add("--no-progress", action="store_true", help="print no progress on stderr")


def run(args: argparse.Namespace) -> int:
    experiment = vex.load(args.file)
    mesh = stations.load(args.stations, with_paths=False, with_circuits=True)
    seconds, verify_tls = _seconds(args.duration, mesh), _verify_tls(args.verify_tls)
    found = paper.check(experiment, mesh, args.correlator, time.time())
    found.notes += [note("as-the-run-says", text=f"{args.stations}: {text}") for text in mesh.notes]
    out = args.out or (None if args.plan else f"{slug(experiment.name) or 'vex'}-preflight.html")
    page = OutputFile(out) if out else None

    def progress(line: str) -> None:
        if not args.no_progress:
            say(printable(line))

    unstored: list[Json] = []
    if not args.plan:
        dispatcher = Dispatcher(mesh.settings, delivery.catch_signals(), verify_tls)
        with open_archive(args.archive or default_location()) as archive:
            archive.prepare()
            _test(found, Tester(dispatcher, seconds, _keeper(archive, unstored), progress))
    written = not page or page.replace([output.as_html(found)])
    print(dumps(output.as_json(found), 2) if args.json else output.as_text(found))
    if page and written:
        progress(f"The page for the operators is {out}")
    return _status(found) or (EXIT_OK if written and not unstored else EXIT_NOT_MEASURED)


def _test(found: Preflight, tester: Tester) -> None:
    found.tested, stop = True, tester.dispatcher.stop
    for entry in (entry for entry in found.entries if entry.path and not stop()):
        alone.test(entry, tester)
        tester.say(f"{entry.code}: {entry.state.value}")
    if not stop():
        together.test(found, tester)
    if stop():
        found.notes.append(note("preflight-stopped", why=stop()))


def _keeper(archive: Archive, unstored: list[Json]) -> Callable[[Json], None]:
    def keep(result: Json) -> None:
        try:
            archive.store(result)
        except UdpmonError as error:
            print(f"udpmon preflight: a run was not archived: {error}", file=sys.stderr)
            unstored.append(result)

    return keep


def _status(found: Preflight) -> int:
    states = {found.together.state, *(entry.state for entry in found.entries)}
    if states & {Readiness.NO_GO, Readiness.REDUCE}:
        return EXIT_FAIL
    if not found.tested:
        states = {entry.state for entry in found.entries if not entry.path}
    return EXIT_NOT_MEASURED if Readiness.UNKNOWN in states else EXIT_OK


def _seconds(text: str | None, mesh: Mesh) -> float:
    seconds = mesh.settings.duration_s if text is None else parse_duration(text)
    if not 1 <= seconds <= _LONGEST_S:
        raise InputError("the duration of a stream must be from 1 s to a day")
    return float(seconds)


def _verify_tls(text: str | None) -> bool | str:
    if text not in (None, "no") and not os.path.isfile(text or ""):
        raise InputError(f"--verify-tls: there is no file {text}; name one, or give 'no'")
    return True if text is None else text != "no" and text
