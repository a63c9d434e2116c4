"""udpmon run"""

from __future__ import annotations

import argparse
import signal
import sys
import time
from typing import Callable

from udpmon.errors import EXIT_FAIL, EXIT_NOT_MEASURED, EXIT_OK, InputError, UdpmonError
from udpmon.jsonio import Json, dumps
from udpmon.measure import client, participant
from udpmon.measure.job import MOST_DETAIL_ROWS, Detail
from udpmon.outputfile import OutputFile
from udpmon.present import text
from udpmon.present.progress import ProgressLines
from udpmon.result import detail
from udpmon.result.merge import merge
from udpmon.spec import options
from udpmon.spec.load import load
from udpmon.spec.model import Spec

EXIT_STATUSES = {"fail": EXIT_FAIL, "inconclusive": EXIT_NOT_MEASURED}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  udpmon run --dest correlator --mode VDIF_8000-4096-32-2 --duration 30s\n"
        "  udpmon run --dest correlator --measurement ramp --bandwidth 9G --packet-size 8040\n"
        "  udpmon run --dest correlator --bandwidth 1G --duration 24h --output soak.json\n\n"
        "exit status: 0 pass, warn or idle; 1 fail; 2 bad input; 3 inconclusive or not measured"
    )
    options.add_options(parser)
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print the result as JSON")
    group.add_argument("--no-progress", action="store_true", help="print no progress on stderr")
    group.add_argument(
        "--output", metavar="FILE", help="keep the result so far in this JSON file, every interval"
    )
    group.add_argument(
        "--archive",
        metavar="LOCATION",
        nargs="?",
        const="",
        help="store the result in this SQLite file or at this URL (default: the host's own file)",
    )
    group.add_argument(
        "--packet-times",
        metavar="FILE",
        help=f"write the times of up to {MOST_DETAIL_ROWS} packets as CSV",
    )
    group.add_argument(
        "--skip-packets", metavar="N", type=int, default=0, help="leave out the first N of those"
    )
    group.add_argument(
        "--lost-packets",
        metavar="FILE",
        help=f"write the first {MOST_DETAIL_ROWS} runs of lost packets as CSV",
    )


def _detail(args: argparse.Namespace, spec: Spec) -> Detail:
    if (args.packet_times or args.lost_packets) and spec.measurement != "stream":
        raise InputError("--packet-times and --lost-packets go with a stream only")
    if not 0 <= args.skip_packets < 2**62 or (args.skip_packets and not args.packet_times):
        raise InputError("--skip-packets takes a count of 0 or more, and goes with --packet-times")
    return Detail(
        times=MOST_DETAIL_ROWS if args.packet_times else 0,
        times_skip=args.skip_packets,
        lost=MOST_DETAIL_ROWS if args.lost_packets else 0,
    )


def _catch_signals() -> Callable[[], str | None]:
    """The first signal ends the run with its result so far. A second one ends us."""
    caught = []

    def catch(number: int, _: object) -> None:
        caught.append(number)
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, catch)
    return lambda: "The run was interrupted." if caught else None


def _archive(location: str, result: Json) -> bool:
    from udpmon.archive import default_location, open_archive

    try:
        with open_archive(location or default_location()) as archive:
            archive.store(result)
    except UdpmonError as error:
        print(f"udpmon run: the result was not archived: {error}", file=sys.stderr)
        return False
    return True


def run(args: argparse.Namespace) -> int:
    spec = load(options.spec_from_args(args))
    wanted = _detail(args, spec)
    if "idle" not in participant.veto(spec, time.time(), spec.ip_version or 4):
        client.locate(spec)
    output, times, lost = (
        OutputFile(path) if path else None
        for path in (args.output, args.packet_times, args.lost_packets)
    )

    def keep(results: client.Results) -> None:
        assert output
        output.replace([dumps(merge(spec, results, running=True)) + "\n"])

    progress = ProgressLines(spec, shown=not args.no_progress)
    extras = client.Extras(wanted, progress.show, keep if output else None)
    results = client.run(spec, stop=_catch_signals(), extras=extras)
    result = merge(spec, results)

    # The files come first: a closed stdout must not cost them.
    kept = [
        not output or output.replace([dumps(result) + "\n"]),
        not times or times.replace_csv(detail.packet_times(spec, results)),
        not lost or lost.replace_csv(detail.lost_packets(spec, results)),
    ]
    try:
        print(dumps(result, 2) if args.json else text.render(result).rstrip("\n"), flush=True)
    finally:
        kept.append(args.archive is None or _archive(args.archive, result))
    status = EXIT_STATUSES.get(result["verdict"]["state"], EXIT_OK)
    return status if all(kept) else status or EXIT_NOT_MEASURED
