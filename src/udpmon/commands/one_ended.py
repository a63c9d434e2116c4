"""What the commands share whose far end is other equipment: `send`, `recv` and `watch`."""

from __future__ import annotations

import argparse
import os
import time
from dataclasses import replace

from udpmon.base.errors import InputError
from udpmon.base.outputfile import OutputFile
from udpmon.base.units import parse_duration
from udpmon.commands import delivery
from udpmon.model import options
from udpmon.model.load import MAX_SECONDS, load
from udpmon.model.modes import RECORDER_PORT
from udpmon.model.observation import Observation
from udpmon.model.spec import Spec
from udpmon.run import supervisor
from udpmon.run.job import TOKEN_BYTES, Job
from udpmon.views.progress import ProgressLines
from udpmon.views.results import merged

SPARE_SECONDS = 15


def add_tuning_options(parser: argparse.ArgumentParser, buffer: str) -> None:
    """Those that `recv` and `watch` share. `buffer` is the help of --buffer-size."""
    add = parser.add_argument_group("verdict and tuning").add_argument
    add("--loss-warn", metavar="RATIO", help="default: 0.0001")
    add("--loss-fail", metavar="RATIO", help="default: 0.001")
    add("--buffer-size", metavar="BYTES", help=buffer)
    add("--receiver-cpu", metavar="CPU", help="the CPU to which the receiver is pinned")
    add("--histogram-width", metavar="MICROSECONDS", help="of a bin of the gaps")
    add("--histogram-origin", metavar="MICROSECONDS", help="the lower edge of the first bin")


def seconds(option: str, text: str, least: float = 0.1) -> float:
    try:
        found = float(parse_duration(text))
    except InputError as error:
        raise InputError(f"{option}: {error}") from None
    if not least <= found <= MAX_SECONDS:
        raise InputError(f"{option} must be from {least} s to 7 days")
    return found


def receiving_spec(args: argparse.Namespace) -> Spec:
    """A spec has a destination, which here is the address to listen on, or else this host."""
    raw = options.spec_from_args(args)
    wildcard = {"0.0.0.0": 4, "::": 6}.get(args.listen)
    if wildcard and raw.setdefault("ip-version", wildcard) != wildcard:
        raise InputError(f"--listen {args.listen} is for IPv{wildcard}; check --ip-version")
    listen = None if wildcard else args.listen
    try:
        spec = load({**raw, "dest": listen or "localhost"}, RECORDER_PORT)
    except InputError as error:
        raise InputError(str(error).replace("dest:", "--listen:", 1)) from None
    return spec if listen else replace(spec, raw=raw, dest=os.uname().nodename.lower())


def job_for(spec: Spec, participant: int) -> Job:
    """It is a local user's own end, so no policy caps it."""
    now = time.time()
    deadline = now + spec.wait_seconds + float(spec.duration) + SPARE_SECONDS
    return Job(spec, participant, os.urandom(TOKEN_BYTES), now, deadline, policy=None)


def run(command: str, args: argparse.Namespace, job: Job) -> int:
    output = delivery.Snapshots(OutputFile(args.output) if args.output else None)

    def observations(own: Observation) -> list[Observation | None]:
        return [own, None] if job.participant == 0 else [None, own]

    def keep(own: Observation) -> None:
        output.keep(merged(job.spec, observations(own), running=True))

    own = supervisor.run(
        replace(
            job,
            stop=delivery.catch_signals(),
            on_progress=ProgressLines(job.spec, shown=not args.no_progress).show,
            on_snapshot=keep if args.output else None,
        )
    )
    result = merged(job.spec, observations(own))
    return delivery.deliver(command, args, result, [output.keep_last(result)])
