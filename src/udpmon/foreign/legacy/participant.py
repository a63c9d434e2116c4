"""Runs one participant's ends, within the policy, the hold and the deadline.

Its result is for `udpmon.analysis.merge` alone. Besides "send" and "receive" it may hold one
sentence under "error", "idle", "misfit" or "stopped".
"""

from __future__ import annotations

import hashlib
import os
import select
import time
import uuid

from udpmon import __version__
from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import addresses, plan
from udpmon.foreign.legacy.end import End
from udpmon.foreign.legacy.job import Job, Stop
from udpmon.foreign.legacy.receiving import Receiving
from udpmon.foreign.legacy.sending import Sending
from udpmon.model.spec import Spec
from udpmon.model.windows import idle_reason
from udpmon.safety import hold

__all__ = ["Job", "blank_result", "run", "veto"]

POLL_SECONDS = 0.2
WIND_UP_SECONDS = 1.5  # before the deadline
KILL_SECONDS = 0.4


def blank_result(token: bytes, start: float) -> Json:
    """Every participant gives the run the same id, and none gives the token away."""
    return {
        "schema": 1,
        "succeeded": True,
        "id": str(uuid.UUID(bytes=hashlib.sha256(token).digest()[:16], version=4)),
        "start": start,
        "host": {"name": os.uname().nodename, "kernel": os.uname().release, "version": __version__},
    }


def veto(spec: Spec, start: float, ip_version: int) -> Json:
    """What forbids this host to take part, as keys for its result."""
    planned = plan.build(spec)
    outside = idle_reason(spec, start, start + planned.slot_seconds)
    if outside:
        return {"idle": outside}
    held = hold.active()
    if held:
        return {"idle": held, "held": True}
    misfit = planned.misfit(ip_version)
    return {"misfit": misfit} if misfit else {}


def run(job: Job) -> Json:
    """Always gives a result, and gives it by the deadline."""
    return _Participant(job).run()


class _Participant:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._plan = plan.build(job.spec)
        self._result = blank_result(job.token, job.start)
        self._ends: list[End] = []
        self._stopping = False

    def run(self) -> Json:
        try:
            self._open()
            self._drive()
        except (UdpmonError, OSError) as error:
            self._result.update(succeeded=False, error=str(error))
        finally:
            for end in self._ends:
                end.engine.close()
        return self._result_so_far()

    def _result_so_far(self) -> Json:
        return {**self._result, **{end.role: end.report() for end in self._ends if end.ready}}

    def _open(self) -> None:
        job, planned = self._job, self._plan
        try:
            where = addresses.of_participant(job, planned)
        except UdpmonError:
            # A circuit's addresses may exist only while it is reserved.
            self._result.update(veto(job.spec, job.start, job.spec.ip_version or 4))
            if "idle" in self._result:
                return
            raise
        self._result.update({"ip-version": where.ip_version, "address": where.name})
        if not self._wait_for_start():
            return
        self._result.update(veto(job.spec, job.start, where.ip_version))
        refuse = Stop.IDLE if self._result.get("held") else None
        if not refuse and ("idle" in self._result or "misfit" in self._result):
            return  # The other ends see the same in the spec.
        if job.policy:
            demand = planned.demand(job.participant, where.ip_version)
            refusal = job.policy.refusal(where.peer, demand)
            if refusal:
                raise UdpmonError(refusal)

        if planned.paths_to(job.participant) and not (refuse and job.local):
            self._ends.append(Receiving(job, planned, where, refuse))
        if not refuse:
            self._ends += [
                Sending(job, planned, where, p) for p in planned.paths_from(job.participant)
            ]

    def _wait_for_start(self) -> bool:
        while True:
            asked = self._job.stop()
            if asked:
                self._result["stopped"] = asked
                return False
            left = self._job.start - time.time()
            if left <= 0:
                return True
            time.sleep(min(left, POLL_SECONDS))

    def _drive(self) -> None:
        job = self._job
        deadline = time.monotonic() + job.deadline - time.time()
        period = max(float(job.spec.interval), 1.0)
        next_snapshot = time.monotonic() + period
        announced = False
        while True:
            running = [end for end in self._ends if not end.done]
            if not running:
                return
            select.select([end.engine for end in running], [], [], POLL_SECONDS)
            for end in running:
                end.advance()
            if not announced and all(end.ready for end in self._ends):
                announced = True
                job.on_ready()

            now = time.monotonic()
            if now > deadline - KILL_SECONDS:
                raise UdpmonError("The engine had not finished when the time ran out.")
            if not self._stopping:
                self._consider_stopping(now > deadline - WIND_UP_SECONDS)
            if job.on_snapshot and now >= next_snapshot:
                next_snapshot = now + period - POLL_SECONDS
                job.on_snapshot(self._result_so_far())

    def _consider_stopping(self, out_of_time: bool) -> None:
        held = hold.active()
        asked = self._job.stop() or ("The time for the run ran out." if out_of_time else None)
        if held and "idle" not in self._result:
            self._result.update(idle=held, held=True)
        elif asked:
            self._result["stopped"] = asked
        else:
            return
        self._stopping = True
        for end in self._ends:
            end.stop(Stop.IDLE if held else Stop.ASKED)
