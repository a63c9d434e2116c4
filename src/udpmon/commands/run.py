"""udpmon run"""

from __future__ import annotations

import argparse
import sys
import time
from dataclasses import replace

from udpmon.analysis import detail
from udpmon.analysis.segments import conclude
from udpmon.base.errors import EXIT_NOT_MEASURED, InputError
from udpmon.base.outputfile import OutputFile
from udpmon.commands import delivery, naming
from udpmon.model import options
from udpmon.model.load import load
from udpmon.model.observation import Observation
from udpmon.model.pairing import Observations
from udpmon.model.plan import Plan, build
from udpmon.model.spec import Spec
from udpmon.run import client, segments, supervisor, third_party
from udpmon.run.job import MOST_DETAIL_ROWS, Detail
from udpmon.views.progress import ProgressLines, say
from udpmon.views.results import as_json, merged
from udpmon.views.sentences import sentence

_NO_LOGS = "the packet logs did not all arrive, and were not written. The result is complete."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  udpmon run --dest correlator --mode VDIF_8000-4096-32-2 --duration 30s\n"
        "  udpmon run --dest correlator --measurement ramp --bandwidth 9G --packet-size 8040\n"
        "  udpmon run --dest correlator --bandwidth 1G --duration 24h --output soak.json\n"
        "  udpmon run --source telescope --via pop1 --via pop2 --dest correlator\n\n"
        "exit status: 0 pass, warn or idle; 1 fail; 2 bad input; 3 inconclusive or not measured"
    )
    options.add_options(parser)
    naming.add_option(parser)
    group = parser.add_argument_group("segments")
    group.add_argument(
        "--via",
        metavar="HOST",
        action="append",
        default=[],
        help="a host along the path that runs 'udpmon serve'; repeat it, in order from the source."
        " The whole path and each segment are measured, to find which is at fault",
    )
    group.add_argument(
        "--via-node",
        metavar="NODE",
        action="append",
        default=[],
        help="where control goes for each --via, if elsewhere: HOST or HOST:PORT",
    )
    group = delivery.add_options(parser)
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


def _detail(args: argparse.Namespace, plan: Plan) -> Detail:
    if (args.packet_times or args.lost_packets) and not plan.procedure.continuous:
        raise InputError("--packet-times and --lost-packets go with a stream only")
    if not 0 <= args.skip_packets < 2**62 or (args.skip_packets and not args.packet_times):
        raise InputError("--skip-packets takes a count of 0 or more, and goes with --packet-times")
    return Detail(
        times=MOST_DETAIL_ROWS if args.packet_times else 0,
        times_skip=args.skip_packets,
        lost=MOST_DETAIL_ROWS if args.lost_packets else 0,
    )


def run(args: argparse.Namespace) -> int:
    names = naming.Names.of(args.stations, to_send=True)
    spec = load(names.resolved(options.spec_from_args(args)))
    args.via = list(map(names.address, args.via))
    plan = build(spec)
    wanted = _detail(args, plan)
    parts = segments.specs(spec, args.via, args.via_node) if args.via or args.via_node else []
    if parts and (wanted.times or wanted.lost):
        raise InputError("--packet-times and --lost-packets log one run, and --via makes several")
    own = Observation()
    vetoed = supervisor.apply_vetoes(own, plan, time.time())
    if not own.idle:
        for each in (spec, *parts):
            third_party.check(each)
    output, times, lost = (
        OutputFile(path) if path else None
        for path in (args.output, args.packet_times, args.lost_packets)
    )

    for warning in [] if vetoed or args.no_progress else plan.warnings():
        print(f"udpmon run: this run cannot pass. {sentence(warning)}", file=sys.stderr, flush=True)
    if parts:
        return _run_segments(args, spec, parts, output, names)
    snapshots = delivery.Snapshots(output)

    def keep(so_far: Observations) -> None:
        snapshots.keep(merged(spec, so_far, running=True))

    progress = ProgressLines(spec, shown=not args.no_progress)
    extras = client.Extras(wanted, progress.show, keep if output else None)
    with third_party.open_run(spec, delivery.catch_signals(), extras) as whole:
        observations = whole.measure()
        result = merged(spec, observations)
        try:
            status = delivery.deliver(
                "run", args, result, [snapshots.keep_last(result)], names.shown
            )
        finally:  # A closed stdout must not cost the logs.
            logs_kept = _keep_logs(whole, observations, times, lost)
    return status if logs_kept else status or EXIT_NOT_MEASURED


def _run_segments(
    args: argparse.Namespace,
    spec: Spec,
    parts: list[Spec],
    output: OutputFile | None,
    names: naming.Names,
) -> int:
    def begin(run: Spec) -> client.Extras:
        if not args.no_progress:
            what = "The whole path" if run is spec else f"Segment {parts.index(run) + 1}"
            say(f"{what}: {run.source or 'this host'} to {run.dest}")
        return client.Extras(on_progress=ProgressLines(run, shown=not args.no_progress).show)

    results, kept = [], []
    for result, tried in segments.measure([spec, *parts], delivery.catch_signals(), begin):
        results.append(result)
        if len(results) == 1:
            delivery.keep(output, as_json(result))
        elif tried:
            kept.append(delivery.archive("run", args, as_json(result)))
    whole = as_json(replace(results[0], segments=conclude(spec, results[0], results[1:])))
    return delivery.deliver("run", args, whole, [*kept, delivery.keep(output, whole)], names.shown)


def _keep_logs(
    whole: client.Run, observations: Observations, times: OutputFile | None, lost: OutputFile | None
) -> bool:
    """Waits for the packet logs, writes those that were asked for, and says whether that worked."""
    if not whole.await_logs():
        print(f"udpmon run: {_NO_LOGS}", file=sys.stderr)
        return False
    kept = [
        not times or times.replace_csv(detail.packet_times(whole.spec, observations)),
        not lost or lost.replace_csv(detail.lost_packets(whole.spec, observations)),
    ]
    return all(kept)
