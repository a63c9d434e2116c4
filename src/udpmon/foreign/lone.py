"""Runs an end that has no partner of ours, and frames its result."""

from __future__ import annotations

import os
import select
import time
from typing import Callable, Sequence

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json, utc
from udpmon.foreign.legacy import participant
from udpmon.foreign.legacy.end import End
from udpmon.foreign.legacy.figures import defined
from udpmon.foreign.legacy.job import TOKEN_BYTES, Job, Stop
from udpmon.foreign.legacy.merge import RUNNING
from udpmon.foreign.legacy.verdict import Finding, conclude
from udpmon.model.spec import Spec
from udpmon.safety import hold

SPARE_SECONDS = 15


def job_for(spec: Spec, seconds: float, stop: Callable[[], str | None]) -> Job:
    """A local user's own end, so no policy caps it."""
    now = time.time()
    return Job(spec, 0, os.urandom(TOKEN_BYTES), now, now + seconds + SPARE_SECONDS, None, stop)


def run(job: Job, key: str, begin: Callable[[], End], keep: Callable[[Json], object]) -> Json:
    """Gives what a participant would, with the end's report under `key`.

    `keep` is given the same once an interval, marked as "running".
    """
    result = participant.blank_result(job.token, job.start)
    result.update(participant.veto(job.spec, job.start, job.spec.ip_version or 4))
    if "idle" in result:
        return result
    end = begin()

    def so_far() -> Json:
        return {**result, key: end.report()} if end.ready else result

    period = max(float(job.spec.interval), 1.0)
    next_snapshot = time.monotonic() + period
    try:
        while not end.done:
            select.select([end.engine], [], [], participant.POLL_SECONDS)
            end.advance()
            if not {"idle", "stopped"} & set(result):
                result.update(_consider_stopping(job, end))
            if time.monotonic() >= next_snapshot:
                next_snapshot = time.monotonic() + period - participant.POLL_SECONDS
                keep({**so_far(), "running": True})
    except (UdpmonError, OSError) as error:
        result.update(succeeded=False, error=str(error))
    finally:
        end.engine.close()
    return so_far()


def _consider_stopping(job: Job, end: End) -> Json:
    held, asked = hold.active(), job.stop()
    if not held and not asked:
        return {}
    end.stop(Stop.IDLE if held else Stop.ASKED)
    return {"idle": held} if held else {"stopped": asked}


def obstacle(own: Json) -> Finding | None:
    """What leaves the run's figures with no say in its verdict."""
    if "idle" in own:
        return Finding("idle", own["idle"])
    if "error" in own:
        return Finding("inconclusive", own["error"])
    return RUNNING if "running" in own else None


def result(own: Json, command: str, traffic: str, findings: Sequence[Finding], found: Json) -> Json:
    """The prefix of the series keeps it out of every two-ended test's history and grid."""
    return defined(
        {
            "schema": 1,
            "succeeded": "error" not in own,
            "error": own.get("error"),
            "id": own["id"],
            "start": utc(own["start"]),
            "series": f"{command}:{traffic}",
            "measurement": "stream",
            "one-ended": command,
            "verdict": conclude(findings),
            **found,
        }
    )
