"""udpmon watch"""

from __future__ import annotations

import argparse
import re
import sys
import time
from contextlib import ExitStack
from typing import Sequence

from udpmon.base.errors import EXIT_NOT_MEASURED, InputError, UdpmonError, quoted, warn
from udpmon.base.formatting import format_time
from udpmon.base.jsonio import Json
from udpmon.base.outputfile import OutputFile
from udpmon.base.windows import split_list
from udpmon.commands import delivery, one_ended
from udpmon.model.finding import Finding, inconclusive
from udpmon.model.modes import RECORDER_PORT
from udpmon.model.spec import Spec
from udpmon.network import stations, vex
from udpmon.procedures.listen import listening
from udpmon.run import addresses
from udpmon.run.background import Background
from udpmon.views import accounts
from udpmon.views.extra import require
from udpmon.watch import results
from udpmon.watch.board import Board
from udpmon.watch.capture import Capture, Tap
from udpmon.watch.duty import Wanted
from udpmon.watch.feeds import Source
from udpmon.watch.jive5ab import CONTROL_PORT, Recorder, Recorders
from udpmon.watch.ledger import Ledger, Who
from udpmon.watch.roster import Roster
from udpmon.watch.session import Session

MOST_INTERFACES = 8
MOST_PORT_RANGES = 64
MOST_RECORDERS = 64
AFTER_SCHEDULE_SECONDS = 2
_EPILOG = """\
examples:
  beside the recorder, or on a mirror port:
    udpmon watch --interface eth2 --data-port 2630-2645 --stations stations.yaml --archive
  what each station lost in each scan, from a capture:
    udpmon watch --pcap night.pcapng --schedule n27c1.vex --csv lost.csv --report night.html
  a recorder on which nothing may be installed:
    udpmon watch --jive5ab flexbuff.example.net

exit status: 0 pass, warn or idle; 1 fail; 2 bad input; 3 inconclusive or not measured"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    add = (
        parser.add_argument_group("source").add_mutually_exclusive_group(required=True).add_argument
    )
    add(
        "--interface", metavar="NAME,...", action="append", help="capture the packets' headers here"
    )
    add("--pcap", metavar="FILE", help="read a pcap or pcapng capture; - is standard input")
    add(
        "--jive5ab",
        metavar="HOST[:PORT],...",
        action="append",
        help=f"ask these recorders for their counts (default port: {CONTROL_PORT})",
    )
    add = parser.add_argument_group("which packets").add_argument
    add(
        "--data-port",
        dest="ports",
        metavar="PORT,...",
        action="append",
        help=f"UDP ports, ranges such as 2630-2645, or any (default: {RECORDER_PORT})",
    )
    add("--listen", metavar="ADDRESS", help="count only what goes to this address")
    add("-s", "--source", metavar="HOST", help="count this sender alone")
    add("--ip-version", metavar="4|6", help="default: both")
    add = parser.add_argument_group("who should be sending").add_argument
    add("--stations", metavar="LIST", help="a station list, for the stations' names")
    add("--schedule", metavar="FILE", help="a VEX schedule; the watch ends with its last scan")
    add(
        "--station",
        dest="expected",
        metavar="CODE,...",
        action="append",
        help="the scheduled stations that send here (default: all); or one for each --jive5ab",
    )
    add("--receiver", metavar="NAME", help="what results call this end (default: from the list)")
    add("--mode", metavar="MODE", help="the mode to expect of each station (default: any)")
    add = parser.add_argument_group("time").add_argument
    add("-t", "--duration", metavar="DURATION", help="from the first packet (default: to Ctrl-C)")
    add("--wait", metavar="DURATION", help="for the first packet (default: for ever)")
    add("-i", "--interval", metavar="DURATION", help="of live rows and the timeline (default: 1 s)")
    one_ended.add_tuning_options(parser, buffer="of the capture (default: 64Mi)")
    add = delivery.add_options(parser).add_argument
    add(
        "--archive-every",
        metavar="DURATION",
        default="180s",
        help="how often each station's result is archived (default: 3 minutes)",
    )
    add("--changes", action="store_true", help="print changes of state, but no live rows")
    add("--csv", metavar="FILE", help="write the seconds lost by each station, or in each scan")
    add("--report", metavar="FILE", help="write the result as an HTML page")


def _words(given: Sequence[str] | None) -> list[str]:
    return list(dict.fromkeys(split_list(given or ())))


def _ports(given: Sequence[str] | None) -> list[tuple[int, int]]:
    ranges = []
    for word in _words(given) or [str(RECORDER_PORT)]:
        match = re.fullmatch(
            r"([0-9]{1,5})(?: *- *([0-9]{1,5}))?", "1-65535" if word == "any" else word
        )
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= 65535:
            raise InputError(
                f"--data-port: {quoted(word)} is not a port from 1 to 65535, or a range such as"
                " 2630-2645"
            )
        ranges.append((first, last))
    if len(ranges) > MOST_PORT_RANGES:
        raise InputError(f"--data-port takes at most {MOST_PORT_RANGES} items; use ranges")
    return ranges


def _address(host: str | None, spec: Spec) -> str | None:
    return addresses.look_up([host], spec.ip_version)[1][host] if host else None


def _capture(args: argparse.Namespace, spec: Spec, wait_s: float | None) -> Capture:
    interfaces = _words(args.interface)
    if args.pcap == "" or (args.pcap is None and not 1 <= len(interfaces) <= MOST_INTERFACES):
        raise InputError(f"name a capture file, or 1 to {MOST_INTERFACES} interfaces")
    local = _address(spec.dest if "dest" in spec.raw else None, spec)
    peer = _address(spec.source, spec)
    return Capture(spec, Tap(interfaces, args.pcap, _ports(args.ports), local, peer, wait_s))


def _recorders(args: argparse.Namespace, spec: Spec, roster: Roster) -> list[Recorder]:
    recorders = list({each.name: each for each in map(Recorder.at, _words(args.jive5ab))}.values())
    if not 1 <= len(recorders) <= MOST_RECORDERS:
        raise InputError(f"--jive5ab takes 1 to {MOST_RECORDERS} recorders")
    named = list(map(roster.named, _words(args.expected)))
    if not named and len(recorders) == len(roster.scheduled) == 1:
        named = roster.scheduled
    if (named and len(named) != len(recorders)) or (spec.source and len(recorders) > 1):
        raise InputError("give one --station for each --jive5ab, in the same order")
    for index, recorder in enumerate(recorders):
        listed = roster.at_address(named[index].sender) if named else None
        recorder.sender = listed.sender if listed else spec.source
        recorder.code = named[index].code if named else None
        if roster.experiment and not named and not roster.at_address(spec.source or recorder.name):
            raise InputError(f"say with --station whose stream {recorder.name} records")
    return recorders


def _expected(args: argparse.Namespace, spec: Spec, roster: Roster) -> list[Who]:
    """The stations that have a row before anything comes from them."""
    if args.jive5ab:
        return []
    if args.expected and not roster.experiment:
        raise InputError("--station chooses among the stations of a schedule; give --schedule too")
    if args.expected:
        return list(map(roster.named, _words(args.expected)))
    if spec.source:
        return [who for who in [roster.at_address(spec.source)] if who in roster.scheduled and who]
    return roster.scheduled


def _roster(args: argparse.Namespace, spec: Spec) -> Roster:
    mesh = stations.load_names(args.stations) if args.stations else None
    experiment = vex.load(args.schedule) if args.schedule else None
    return Roster(mesh, experiment, Wanted.of_mode(spec.mode) if spec.mode else None)


class _Watch:
    """Joins a session to its outputs."""

    def __init__(self, args: argparse.Namespace) -> None:
        self._args = args
        wait_s = one_ended.seconds("--wait", args.wait) if args.wait else None
        every_s = one_ended.seconds("--archive-every", args.archive_every, least=1)
        spec = listening(one_ended.receiving_spec(args), 0, open_ended=args.duration is None)
        self._files = {
            name: OutputFile(path)
            for name in ("output", "csv", "report")
            if (path := vars(args)[name])
        }
        if args.report:
            require("udpmon.views.report", "matplotlib")
        roster = _roster(args, spec)
        roster.receiver(args.receiver, ())
        source: Source = (
            Recorders(spec, _recorders(args, spec, roster), wait_s)
            if args.jive5ab
            else _capture(args, spec, wait_s)
        )
        on_window = None if args.archive is None else self._archive
        self._session = Session(
            spec, source, roster, _expected(args, spec, roster), every_s, on_window
        )
        self._shown = source.live and not args.no_progress
        self._board = Board(None if args.changes else float(spec.interval))
        self._snapshots = delivery.Snapshots(self._files.get("output"))

    @property
    def _receiver(self) -> str:
        session, args = self._session, self._args
        here = session.spec.dest if args.interface or "dest" in session.spec.raw else None
        hosts = list(filter(None, (here, session.first_local)))
        return session.roster.receiver(args.receiver, hosts) or next(iter(hosts), "unknown")

    def _archive(self, ledger: Ledger, start: float, end: float) -> None:
        result = results.of_window(self._session, ledger, start, end, self._receiver)
        if result:
            self._keeper.offer(result, may_wait=not self._session.source.live)

    def _ends_at(self) -> float:
        experiment = self._session.roster.experiment
        if not experiment or not self._session.source.live:
            return float("inf")
        if experiment.window[1] < time.time():
            ended = format_time(experiment.window[1])
            warn(f"{experiment.name} ended at {ended}, so no station is expected")
            return float("inf")
        return experiment.window[1] + AFTER_SCHEDULE_SECONDS

    def _follow(self) -> Finding | None:
        """Returns what cut the watch short, if anything."""
        session, interrupted, ends_at = self._session, delivery.catch_signals(), self._ends_at()
        writer, next_snapshot = Background(self._snapshots.keep), 0.0
        try:
            for pulse in session.source.pulses(lambda: interrupted() or time.time() > ends_at):
                if self._shown and not session.chart:
                    self._board.say(f"listening: watching {session.source.name}")
                session.take(pulse)
                if self._shown:
                    for remark in pulse.remarks:
                        self._board.say(remark)
                    self._board.show(session.ledgers, session.now)
                if self._args.output and time.monotonic() >= next_snapshot:
                    began = time.monotonic()
                    writer.offer(results.of_whole(session, self._receiver, inconclusive("running")))
                    session.source.refresh()
                    # The result of a long schedule takes a while to make, and is made less often.
                    cost = time.monotonic() - began
                    next_snapshot = began + max(float(session.spec.interval) - 0.25, 20 * cost)
        except UdpmonError as error:
            if not any(ledger.heard > 0 for ledger in session.ledgers):
                raise
            return inconclusive("watch-failed", why=str(error))
        finally:
            self._board.close()
        unfinished = not session.spec.open_ended or not session.source.live
        why = interrupted()
        return inconclusive("interrupted", why=why) if why and unfinished else None

    def run(self) -> int:
        args, unarchived = self._args, None
        with ExitStack() as stack:
            if args.archive is not None:
                from udpmon.archive import default_location, open_archive
                from udpmon.watch.keeper import Keeper

                archive = stack.enter_context(open_archive(args.archive or default_location()))
                self._keeper = Keeper(archive, lambda why: self._board.say(f"udpmon watch: {why}"))
            try:
                cut_short = self._follow()
                self._session.finish()
                result = results.of_whole(self._session, self._receiver, cut_short)
                kept = self._write_files(result)
                # The stations' results have been archived, and the whole would count them twice.
                unstored = argparse.Namespace(**{**vars(args), "archive": None})
                status = delivery.deliver("watch", unstored, result, kept)
            finally:
                unarchived = self._keeper.close() if args.archive is not None else None
        if unarchived:
            print(f"udpmon watch: {unarchived}", file=sys.stderr)
        return status or EXIT_NOT_MEASURED * bool(unarchived)

    def _write_files(self, result: Json) -> list[bool]:
        kept = [self._snapshots.keep_last(result)]
        if "csv" in self._files:
            kept.append(self._files["csv"].replace(accounts.csv_lines(result)))
        if "report" in self._files:
            from udpmon.views.report import document

            page = document.render([result]).encode("ascii", "xmlcharrefreplace").decode()
            kept.append(self._files["report"].replace([page]))
        return kept


def run(args: argparse.Namespace) -> int:
    return _Watch(args).run()
