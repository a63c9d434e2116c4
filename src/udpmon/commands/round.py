"""``udpmon round``: test every path of a station list once."""

from __future__ import annotations

import argparse
import sys
import time
from collections import Counter
from contextlib import suppress

from udpmon.archive import default_location, open_archive
from udpmon.base.errors import EXIT_NOT_MEASURED, InputError, warn
from udpmon.base.formatting import format_count, format_duration
from udpmon.base.units import parse_duration
from udpmon.commands import delivery
from udpmon.dispatch import Dispatcher
from udpmon.model.state import State
from udpmon.network import stations
from udpmon.network.model import Mesh
from udpmon.perfsonar.mesh.archives import check_url
from udpmon.procedures.diagnose import Diagnose
from udpmon.rounds import circuits, lock
from udpmon.rounds.round import Outcome, Round
from udpmon.safety import secret
from udpmon.views import states, summary
from udpmon.views.text import printable

_LONGEST_DIAGNOSIS_S = 3600
_EPILOG = """\
Each station runs 'udpmon serve', and the list says 'via: serve'. 'udpmon mesh' writes the
stations' settings, and a timer for this command. Paths that share no host run side by side.

example:
  udpmon round stations.csv --archive runs.sqlite

exit status: 0 every test passed, warned or was idle; 1 one failed; 2 bad input;
3 one was inconclusive, not measured or not stored, or another round is under way
"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("stations", metavar="LIST", help="the station list, in YAML or CSV")
    parser.add_argument(
        "--archive",
        metavar="LOCATION",
        help="a SQLite file, or the URL of esmond or OpenSearch (default: the list's archive,"
        " UDPMON_ARCHIVE, or ~/.local/share/udpmon/runs.sqlite)",
    )
    parser.add_argument(
        "--diagnose",
        metavar="DURATION",
        default=f"{Diagnose.default_seconds}s",
        help="how long to diagnose each path that newly fails, or 'no' (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    diagnosis_s = _diagnosis_seconds(args.diagnose)
    mesh, doubt = circuits.added(stations.load(args.stations))
    for note in mesh.notes:
        warn(f"{args.stations}: {note}")
    own = None
    if mesh.settings.via == "serve":
        secret.load()  # A fault in this host's file must not be recorded against every path.
        own = check_url(mesh.settings)
    location = (own or default_location()) if args.archive is None else args.archive
    with open_archive(location) as archive, lock.alone(mesh):
        archive.prepare()
        began, stop = time.monotonic(), delivery.catch_signals()
        this = Round(mesh, Dispatcher(mesh.settings, stop), archive, _Lines(mesh).show)
        this.test(doubt)
        tests, took_s = list(this.outcomes), time.monotonic() - began
        put_off = this.diagnose(diagnosis_s) if diagnosis_s and not stop() else 0
    counts = Counter(states.label(outcome.result) for outcome in tests)
    tally = ", ".join(f"{counts[label]} {label}" for label in states.LABELS if counts[label])
    took = format_duration(round(took_s, 1))
    print(f"{format_count(len(tests), 'test')} in {took}: {tally or 'none finished'}.")
    if put_off and not stop():
        print(f"The period has no room to diagnose {put_off} more; the next round goes on.")
    faults = _faults(this, interrupted=bool(stop()))
    for fault in faults:
        print(f"udpmon round: {fault}", file=sys.stderr)
    worst = max((outcome.state for outcome in tests), default=State.IDLE)
    return EXIT_NOT_MEASURED if faults else worst.exit_status


def _diagnosis_seconds(text: str) -> int:
    if text.lower() in ("no", "none", "off"):
        return 0
    try:
        seconds = parse_duration(text)
    except InputError as error:
        raise InputError(f"--diagnose: {error}") from None
    if seconds and not Diagnose.least_seconds <= seconds <= _LONGEST_DIAGNOSIS_S:
        raise InputError(f"--diagnose takes from {Diagnose.least_seconds}s to 1h, or 'no'")
    return round(seconds)


def _faults(this: Round, interrupted: bool) -> list[str]:
    spool, faults = this.spool, ["interrupted; the finished runs are kept"] if interrupted else []
    if spool.unstored:
        faults.append(
            f"{format_count(len(spool.unstored), 'run')} not archived: {spool.fault}. The next"
            f" round stores what is in {spool.folder}"
        )
    if spool.refused:
        faults.append(f"the archive refused {format_count(spool.refused, 'run')}")
    return faults


class _Lines:
    """A line on stdout for each run."""

    def __init__(self, mesh: Mesh) -> None:
        self._path_width = max(len(str(path)) for path in mesh.paths)
        self._mode_width = max(len(grid.mode) for grid in mesh.grids)

    def show(self, outcome: Outcome) -> None:
        cell, result = outcome
        reasons = summary.reasons(result)
        state, reason = states.label(result), reasons[0] if reasons else ""
        if result["measurement"] == Diagnose.name:
            state, reason = "diagnosis", " ".join(reasons)
        where = f"{cell.path!s:<{self._path_width}}  {cell.mode:<{self._mode_width}}"
        with suppress(OSError):  # A closed stdout must not cost the runs.
            print(f"{where}  {state:<12}  {printable(reason)}", flush=True)
