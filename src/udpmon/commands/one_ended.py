"""How `udpmon send` and `udpmon recv` run their procedure and hand its result over."""

from __future__ import annotations

import argparse
import os
import time
from dataclasses import replace

from udpmon.base.outputfile import OutputFile
from udpmon.commands import delivery
from udpmon.model.observation import Observation
from udpmon.model.spec import Spec
from udpmon.run import supervisor
from udpmon.run.job import TOKEN_BYTES, Job
from udpmon.views.progress import ProgressLines
from udpmon.views.results import merged

SPARE_SECONDS = 15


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
