"""Runs one participant's engines, within the policy, the hold and the deadline."""

from __future__ import annotations

import hashlib
import os
import select
import time
import uuid
from dataclasses import replace

from udpmon import __version__
from udpmon.base.errors import UdpmonError
from udpmon.model.observation import Host, Observation, Stop
from udpmon.model.plan import Plan, build
from udpmon.model.windows import idle_reason
from udpmon.run import addresses
from udpmon.run.background import Background
from udpmon.run.endpoint import Endpoint
from udpmon.run.job import Job
from udpmon.run.listener import Listener
from udpmon.run.receiver import Receiver
from udpmon.run.sender import Sender
from udpmon.safety import hold
from udpmon.views.sentences import sentence

POLL_SECONDS = 0.2
# Both of these are before the deadline.
WIND_UP_SECONDS = 1.5
KILL_SECONDS = 0.4


def blank_observation(token: bytes, start: float) -> Observation:
    """Every participant gives the run the same id, and none gives the token away."""
    return Observation(
        succeeded=True,
        id=str(uuid.UUID(bytes=hashlib.sha256(token).digest()[:16], version=4)),
        start=start,
        host=Host(os.uname().nodename, os.uname().release, __version__),
    )


def apply_vetoes(own: Observation, plan: Plan, start: float, heed_hold: bool = True) -> bool:
    """Records what forbids this host to take part, and returns whether anything does."""
    own.idle = idle_reason(plan.spec, start, start + plan.slot_seconds)
    if heed_hold and not own.idle:
        own.idle = hold.active()
        own.held = bool(own.idle)
    misfit = None if own.idle else plan.misfit()
    own.misfit = sentence(misfit) if misfit else None
    return bool(own.idle or own.misfit)


def run(job: Job) -> Observation:
    """Always gives an observation, and gives it by the deadline."""
    progress = Background(job.on_progress)
    snapshots = Background(job.on_snapshot or (lambda _: None))
    on_snapshot = snapshots.offer if job.on_snapshot else None
    try:
        return _Supervisor(replace(job, on_progress=progress.offer, on_snapshot=on_snapshot)).run()
    finally:
        progress.close(POLL_SECONDS)
        snapshots.close(POLL_SECONDS)


class _Supervisor:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._own = blank_observation(job.token, job.start)
        self._deadline = time.monotonic() + job.deadline - time.time()
        self._endpoints: list[Endpoint] = []
        self._stopping = False

    def run(self) -> Observation:
        try:
            self._open()
            self._drive()
            self._linger()
        except (UdpmonError, OSError) as error:
            self._own.succeeded, self._own.error = False, str(error)
        finally:
            for endpoint in self._endpoints:
                endpoint.engine.close()
        return self._so_far()

    def _so_far(self) -> Observation:
        observation = replace(self._own)
        for endpoint in self._endpoints:
            if endpoint.ready:
                endpoint.add_to(observation)
        return observation

    def _open(self) -> None:
        job, own = self._job, self._own
        try:
            where = addresses.of_participant(job, build(job.spec))
        except UdpmonError:
            # A circuit's addresses may exist only while it is reserved.
            if apply_vetoes(own, build(job.spec), job.start) and own.idle:
                return
            raise
        plan = build(job.spec, where.ip_version)
        own.ip_version, own.address = where.ip_version, where.name
        own.outside_address = where.outside
        if not self._wait_for_start():
            return
        if apply_vetoes(own, plan, job.start) and not own.held:
            return  # The other participants see the same in the spec.
        refusal = (
            job.policy.refusal(where.peer, plan.demand(job.participant)) if job.policy else None
        )
        if refusal:
            raise UdpmonError(refusal)

        # Without a control connection, only the data path can tell the senders of a hold.
        if plan.paths_to(job.participant) and not (own.held and job.local):
            self._endpoints.append(
                Listener(job, plan, where)
                if plan.one_ended
                else Receiver(job, plan, where, Stop.IDLE if own.held else None)
            )
        if not own.held:
            for path in plan.paths_from(job.participant):
                along = plan.along(path)
                self._endpoints.append(Sender(replace(job, spec=along.spec), along, where, path))

    def _wait_for_start(self) -> bool:
        while True:
            self._own.stopped = self._job.stop()
            left = self._job.start - time.time()
            if self._own.stopped or left <= 0:
                return not self._own.stopped
            time.sleep(min(left, POLL_SECONDS))

    def _drive(self) -> None:
        job = self._job
        period = max(float(job.spec.interval), 1.0)
        previous = time.monotonic()
        next_snapshot = previous + period
        announced = False
        while True:
            running = [endpoint for endpoint in self._endpoints if not endpoint.ended]
            if not running:
                return
            select.select([endpoint.engine for endpoint in running], [], [], POLL_SECONDS)
            for endpoint in self._endpoints:
                endpoint.advance()
            if not announced and all(endpoint.ready for endpoint in self._endpoints):
                announced = True
                job.on_ready()

            now = time.monotonic()
            if now - previous > WIND_UP_SECONDS:
                # This process was stalled. The engines were not, and need a moment to be heard out.
                self._deadline = max(self._deadline, now + 2 * WIND_UP_SECONDS)
            previous = now
            if now > self._deadline - KILL_SECONDS:
                raise UdpmonError("The engine had not finished when the time ran out.")
            if not self._stopping:
                self._consider_stopping(now > self._deadline - WIND_UP_SECONDS)
            if job.on_snapshot and now >= next_snapshot:
                next_snapshot = now + period - POLL_SECONDS
                job.on_snapshot(self._so_far())

    def _consider_stopping(self, out_of_time: bool) -> None:
        held = hold.active()
        silence = time.monotonic() - max(endpoint.heard_at for endpoint in self._endpoints)
        asked = self._job.stop() or self._job.peer_gone(silence)
        asked = asked or ("The time for the run ran out." if out_of_time else None)
        if held and not self._own.idle:
            self._own.idle, self._own.held = held, True
        elif asked:
            self._own.stopped = asked
        else:
            return
        self._stopping = True
        for endpoint in self._endpoints:
            endpoint.stop(Stop.IDLE if held else Stop.ASKED)

    def _linger(self) -> None:
        """Keeps reading the drop counters, since some are late and some never stop rising."""
        while not self._stopping and time.monotonic() < self._deadline - WIND_UP_SECONDS:
            wanted = max((endpoint.linger_seconds() for endpoint in self._endpoints), default=0)
            if wanted <= 0:
                return
            time.sleep(min(wanted, POLL_SECONDS))
            for endpoint in self._endpoints:
                endpoint.drops.sample()
