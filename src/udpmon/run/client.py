"""A whole run from one host: it is participant 0, and the others are `udpmon serve`."""

from __future__ import annotations

import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Callable, Mapping, NamedTuple

from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.hosts import as_address
from udpmon.model import plan
from udpmon.model.observation import Observation
from udpmon.model.pairing import Observations
from udpmon.model.progress import Progress
from udpmon.model.spec import Spec
from udpmon.run import addresses, nodes, patience, supervisor
from udpmon.run.job import TOKEN_BYTES, Detail, Gate, Job
from udpmon.run.messages import FIRST_PROTOCOL, PROTOCOL, Request
from udpmon.run.remote import CONNECT_SECONDS, POLL_SECONDS, Remote
from udpmon.safety.secret import Secrets

READY_SECONDS = 6.0
STOPPED_RESULT_SECONDS = 3.0

_REFUSES = (
    "The control connection to it ended, and new ones are refused: 'udpmon serve' has ended, or a"
    " firewall rejects them. See its log."
)


class Extras(NamedTuple):
    """What a user at a terminal may want besides the results."""

    detail: Detail = Detail()
    on_progress: Callable[[Progress], None] = lambda progress: None
    on_partial: Callable[[Observations], None] | None = None


def locate(spec: Spec) -> tuple[int, dict[str, str]]:
    """The family and the hosts' addresses. InputError if either main end is unknown."""
    ends = [host for host in (spec.source, spec.dest) if host]
    return addresses.look_up(ends, spec.ip_version, spec.other_sources)


def require_own_source(spec: Spec, found: Mapping[str, str]) -> None:
    if spec.source and not addresses.is_local(found[spec.source]):
        raise InputError(
            f"The source, {spec.source}, is not an address of this host. Run the test there,"
            " or leave the source out."
        )


def left_a_silent_path(sender: Observation) -> bool:
    return bool(sender.send and any(step.status == "peer-silent" for step in sender.send.steps))


class Run:
    """One run, for a `with` statement, which closes its connections."""

    first_remote = 1  # the participants before it are this host

    def __init__(
        self,
        spec: Spec,
        policy: Gate | None = None,
        start: float | None = None,
        deadline: float | None = None,
        stop: Callable[[], str | None] = lambda: None,
        extras: Extras | None = None,
        secrets: Secrets | None = None,
    ) -> None:
        """`start` and `deadline` are Unix times. Nothing is waited for beyond a deadline."""
        self.spec, self._extras, self._plan = spec, extras or Extras(), plan.build(spec)
        start = time.time() if start is None else start
        self._latest = math.inf if deadline is None else deadline - 3 * POLL_SECONDS
        if deadline is None:
            deadline = start + CONNECT_SECONDS + READY_SECONDS + self._plan.slot_seconds
        self._job = Job(spec, 0, os.urandom(TOKEN_BYTES), start, deadline, policy, stop)
        self._found: dict[str, str] = {}
        self.remotes = [
            Remote(number, secrets or Secrets())
            for number in range(self.first_remote, len(self._plan.hosts))
        ]
        # Without these there is nothing to measure. Of several senders, any may be missing.
        self._essential = [] if spec.other_sources and spec.reverse else self.remotes[:1]

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        for remote in self.remotes:
            remote.close()

    def measure(self) -> Observations:
        """Gives every participant's observation, or None for one that was not needed."""
        job = self._job
        own = supervisor.blank_observation(job.token, job.start)
        try:
            own = self._perform(own)
        except UdpmonError as error:
            if not supervisor.apply_vetoes(own, self._plan, job.start):
                own.succeeded, own.error = False, str(error)
        return [own, *(remote.result for remote in self.remotes)]

    def await_logs(self) -> bool:
        """Waits while packet logs keep arriving in the observations. Returns whether all have."""
        interrupted_before, due = self._job.stop(), time.monotonic()
        for remote in (remote for remote in self.remotes if remote.parts_due > 0):
            while not remote.over.wait(POLL_SECONDS) and self._job.stop() == interrupted_before:
                self._give_up_if_overdue(remote, due, stopped=False)
        return not any(remote.parts_due > 0 for remote in self.remotes)

    def _perform(self, own: Observation) -> Observation:
        """Returns participant 0's result; `own` is that if it never gets to run."""
        job, spec = self._job, self._job.spec
        own.ip_version, self._found = locate(spec)
        require_own_source(spec, self._found)
        dest = self._found[spec.dest]
        own.address = self._found.get(spec.source or "") or addresses.routed_source(dest)
        while time.time() < job.start and not job.stop():
            time.sleep(max(min(job.start - time.time(), supervisor.POLL_SECONDS), 0))
        self._plan = plan.build(spec, own.ip_version)
        if supervisor.apply_vetoes(own, self._plan, job.start):
            return own
        refusal = job.policy.refusal(dest, self._plan.demand(0)) if job.policy else None
        if refusal:
            raise UdpmonError(refusal)

        with ThreadPoolExecutor(len(self.remotes)) as pool:
            list(pool.map(self._connect, self.remotes))
        connected = [remote for remote in self.remotes if remote.control]
        if any(remote.result for remote in self._essential) or not connected:
            return own
        local = own.address or self._own_address(connected)
        for group in (self._essential, self.remotes[len(self._essential) :]):
            self._ask(group, local)
            if any(remote.result for remote in self._essential):
                return own
        result = supervisor.run(self._own_job(connected, local))
        self._collect(result)
        result.outside_address = result.outside_address or self._translated_address()
        return result

    def _translated_address(self) -> str | None:
        """A server sends to the address that our connection came from, which may be a NAT's."""
        sends = [each.result.send for each in self.remotes if each.result and each.result.send]
        peers = [send.facts.peer or "" for send in sends if self._plan.paths_to(0)]
        return next((p for p in peers if as_address(p) and not addresses.is_local(p)), None)

    def _control(self, remote: Remote) -> nodes.Control:
        return nodes.control(self.spec, remote.number, self._found)

    def _connect(self, remote: Remote) -> None:
        try:
            control = self._control(remote)
        except InputError as error:
            remote.fail(str(error))
        else:
            remote.connect(control, self._plan.slot_seconds)

    def _under_test(self, remote: Remote) -> str:
        return self._found[self._plan.hosts[remote.number] or ""]

    def _own_address(self, connected: list[Remote]) -> str:
        """With no route to the destination, a connection to another station shows our address."""
        for remote in connected:
            control = remote.control
            if control and control.source and control.address == self._under_test(remote):
                return control.source
        raise UdpmonError(
            f"There is no route to {self._job.spec.dest}. Check the host's interfaces."
        )

    def _request(self, remote: Remote, local: str) -> Request:
        job, control, detail = self._job, remote.control, self._extras.detail
        assert control
        far = self._under_test(remote)
        sends_to_us = any(path.sender == remote.number for path in self._plan.paths_to(0))
        server_address = far if far != control.address else None
        # The server knows better than we do what a NAT has made of the connection's own address.
        peer_address = local if sends_to_us and local != control.source else None
        if remote.number == 0:
            peer_address = self._found[job.spec.dest]
        is_new = server_address or peer_address or job.spec.raw.get("schema", 1) > 1
        return Request(
            udpmon=PROTOCOL if is_new else FIRST_PROTOCOL,
            spec={**job.spec.raw, "data-port": job.spec.data_port},
            participant=remote.number,
            token=job.token.hex(),
            detail=detail,
            snapshots=self._extras.on_partial is not None,
            resumable=True,
            server_address=server_address,
            peer_address=peer_address,
            third_party=self.first_remote == 0,
        )

    def _ask(self, remotes: list[Remote], local: str) -> None:
        for remote in remotes:
            if remote.control:
                remote.ask(self._request(remote, local))
        # The others wait only so long for each other, so a slow one must not hold us back.
        ready_seconds = READY_SECONDS + self._plan.buffering_seconds
        deadline = min(time.time() + ready_seconds, self._job.deadline - 1)
        for remote in (remote for remote in remotes if remote in self._essential):
            while not (remote.answered.wait(POLL_SECONDS) or self._job.stop()):
                if time.time() > deadline:
                    remote.fail("It accepted the connection but did not answer. Is it udpmon?")

    def _own_job(self, connected: list[Remote], local: str) -> Job:
        on_partial = self._extras.on_partial

        def pass_on(own: Observation) -> None:
            assert on_partial
            on_partial([own, *(each.result or each.snapshot for each in self.remotes)])

        return replace(
            self._job,
            stop=self._stop_reason,
            peer_gone=self._peer_gone,
            local=local,
            peers={remote.number: self._under_test(remote) for remote in connected},
            detail=self._extras.detail,
            on_progress=self._extras.on_progress,
            on_snapshot=pass_on if on_partial else None,
        )

    def _stop_reason(self) -> str | None:
        for remote in self._essential:
            if remote.result and (not remote.result.succeeded or remote.result.idle):
                return "The other end gave up."
        if all(remote.result and left_a_silent_path(remote.result) for remote in self.remotes):
            return f"No answer reached the sender for {patience.VANISHED:g} s, so it gave up."
        return self._job.stop()

    def _peer_gone(self, data_silence: float) -> str | None:
        """A server has gone only if neither its connection nor the data path shows any life."""
        needed = self._essential or self.remotes
        unfinished = [remote for remote in needed if not remote.result]
        for remote in unfinished:
            if remote.refuses and data_silence > patience.CLOSED:
                remote.fail(_REFUSES)
            elif min(data_silence, time.monotonic() - remote.heard_at) > patience.VANISHED:
                remote.fail(
                    f"Nothing came from it for {patience.VANISHED:g} s, over the control connection"
                    " or the data path: the host, or the path to it, died."
                )
        gone = unfinished and all(each.result and not each.result.succeeded for each in needed)
        return "The other end has gone." if gone else None

    def _collect(self, own: Observation) -> None:
        """Waits for the others, and first stops them if our part has made theirs pointless."""
        spec = self._job.spec
        needed = not spec.other_sources or spec.reverse
        early = bool(own.stopped or (needed and (own.idle or not own.succeeded)))
        # One sender of several may have ended early, while the others still have their time.
        left = 0.0 if needed else max(self._job.start + float(spec.duration) - time.time(), 0)
        due, stopped = time.monotonic() + left, False
        while waiting := [remote for remote in self.remotes if remote.result is None]:
            if not stopped and (early or self._job.stop()):
                due, stopped = time.monotonic(), True
                for remote in waiting:
                    remote.stop()
            waiting[0].over.wait(POLL_SECONDS)
            for remote in waiting:
                self._give_up_if_overdue(remote, due, stopped)

    def _give_up_if_overdue(self, remote: Remote, due: float, stopped: bool) -> None:
        now = time.monotonic()
        waited = now - max(due, remote.delivering_at)
        unreachable = now - max(due, remote.reached_at) > patience.UNREACHABLE
        if remote.refuses:
            remote.fail(_REFUSES)
        elif unreachable or (now < due and remote.has_vanished):
            remote.fail(
                "Its result could not be fetched: the control connection to it died, and it could"
                " not be reached again."
            )
        elif waited > (STOPPED_RESULT_SECONDS if stopped else patience.STALLED):
            remote.fail(f"No result came from it within {waited:.0f} s. See its log.")
        elif time.time() > self._latest:
            remote.fail("No result came from it before the slot ended. See its log.")


def run(
    spec: Spec,
    policy: Gate | None = None,
    start: float | None = None,
    deadline: float | None = None,
    stop: Callable[[], str | None] = lambda: None,
) -> Observations:
    """Makes a whole run that has no packet logs. `Run` describes the arguments.

    This is for pScheduler, whose tasks may be a stranger's, so it offers no secret.
    """
    with Run(spec, policy, start, deadline, stop) as whole:
        return whole.measure()
