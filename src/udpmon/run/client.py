"""A whole run from one host: it is participant 0, and the others are `udpmon serve`."""

from __future__ import annotations

import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Callable, NamedTuple

from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.jsonio import Json
from udpmon.model import plan
from udpmon.model.observation import Observation, read_observation
from udpmon.model.pairing import Observations
from udpmon.model.progress import Progress
from udpmon.model.spec import Spec
from udpmon.run import addresses, supervisor
from udpmon.run.channel import PROTOCOL, Channel, ChannelError
from udpmon.run.job import TOKEN_BYTES, Detail, Gate, Job

CONNECT_SECONDS = 3.0
READY_SECONDS = 6.0
RESULT_SECONDS = 8.0  # after our own end has finished
STOPPED_RESULT_SECONDS = 3.0
LARGEST_ANSWER = 64 << 20  # two full packet logs


class Extras(NamedTuple):
    """What a user at a terminal may want besides the results."""

    detail: Detail = Detail()
    on_progress: Callable[[Progress], None] = lambda progress: None
    on_partial: Callable[[Observations], None] | None = None


def locate(spec: Spec) -> tuple[int, dict[str, str]]:
    """The family and the hosts' addresses. InputError if the two main ends make no sense."""
    ends = [host for host in (spec.source, spec.dest) if host]
    version, found = addresses.look_up(ends, spec.ip_version, spec.other_sources)
    if spec.source and not addresses.is_local(found[spec.source]):
        raise InputError(
            f"The source, {spec.source}, is not an address of this host. Run the test there,"
            " or leave the source out."
        )
    return version, found


class _Remote:
    """One `udpmon serve`. Whatever goes wrong with it becomes its result."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.channel: Channel | None = None
        self.ready = False
        self.snapshot: Observation | None = None
        self.result: Observation | None = None
        self.local = self.address = ""

    def fail(self, error: str) -> None:
        self.result = replace(self.snapshot or Observation(), succeeded=False, error=error)

    def connect(self, address: str | None, port: int, source: str | None) -> None:
        if address is None:
            self.fail("Its name is unknown. Check its spelling, or give its address.")
            return
        try:
            bound = (source, 0) if source else None
            connection = socket.create_connection((address, port), CONNECT_SECONDS, bound)
        except OSError as error:
            self.fail(
                f"Cannot connect to TCP port {port}: {error.strerror or 'timed out'}."
                " Start 'udpmon serve' there, and check the firewall."
            )
            return
        self.local, self.address = connection.getsockname()[0], address
        self.channel = Channel(connection, LARGEST_ANSWER)

    def listen(self, timeout_s: float = 0.0) -> None:
        """Take in what has come, waiting for the first of it."""
        try:
            while self.channel and self.result is None:
                message = self.channel.receive(timeout_s)
                if message is None:
                    return
                self._take(message)
                timeout_s = 0.0
        except ChannelError as error:
            self.fail(f"'udpmon serve' gave no result: {error}. See its log.")

    def _take(self, message: Json) -> None:
        if "error" in message:
            self.fail(str(message["error"])[:2000])
        elif isinstance(message.get("result"), dict):
            self.result = read_observation(message["result"]) or Observation()
        elif isinstance(message.get("snapshot"), dict):
            self.snapshot = read_observation(message["snapshot"])
        elif "ready" in message:
            self.ready = True
        else:
            raise ChannelError("it does not speak udpmon's protocol")

    def send(self, message: Json) -> None:
        if self.channel and self.result is None:
            self.channel.send(message, 1.0)


class _Run:
    def __init__(self, template: Job, extras: Extras) -> None:
        self._job, self._extras = template, extras
        self._plan = plan.build(template.spec)
        self.remotes = [_Remote(number) for number in range(1, len(self._plan.hosts))]
        # Without these there is nothing to measure. Of several senders, any may be missing.
        several = bool(template.spec.other_sources)
        self._essential = [] if several and template.spec.reverse else self.remotes[:1]

    def perform(self, own: Observation) -> Observation:
        """Returns participant 0's result; `own` is that if it never gets to run."""
        job, spec = self._job, self._job.spec
        version, found = locate(spec)
        own.ip_version = version
        own.address = found.get(spec.source or "") or addresses.routed_source(found[spec.dest])
        while time.time() < job.start and not job.stop():
            time.sleep(max(min(job.start - time.time(), supervisor.POLL_SECONDS), 0))
        self._plan = plan.build(spec, version)
        if supervisor.apply_vetoes(own, self._plan, job.start):
            return own
        if job.policy:
            refusal = job.policy.refusal(found[spec.dest], self._plan.demand(0))
            if refusal:
                raise UdpmonError(refusal)

        self._connect(found)
        for group in (self._essential, self.remotes[len(self._essential) :]):
            if not any(remote.result for remote in self._essential):
                self._ask(group)
        connected = [remote for remote in self.remotes if remote.channel]
        if any(remote.result for remote in self._essential) or not connected:
            return own
        result = supervisor.run(self._own_job(connected))
        self._collect(result)
        return result

    def _connect(self, found: dict[str, str]) -> None:
        spec = self._job.spec
        source = found.get(spec.source or "")

        def connect(remote: _Remote) -> None:
            address = found.get(self._plan.hosts[remote.number] or "")
            remote.connect(address, spec.single_ended_port, source)
            if remote.channel:
                remote.channel.endure(self._plan.slot_seconds + RESULT_SECONDS)

        with ThreadPoolExecutor(len(self.remotes)) as pool:
            list(pool.map(connect, self.remotes))

    def _ask(self, remotes: list[_Remote]) -> None:
        job = self._job
        for remote in remotes:
            remote.send(
                {
                    "udpmon": PROTOCOL,
                    "spec": {**job.spec.raw, "data-port": job.spec.data_port},
                    "participant": remote.number,
                    "token": job.token.hex(),
                    "detail": list(self._extras.detail),
                    "snapshots": self._extras.on_partial is not None,
                }
            )
        # The others wait only so long for each other, so a slow one must not hold us back.
        deadline = min(time.time() + READY_SECONDS, job.deadline - 1)
        for remote in (remote for remote in remotes if remote in self._essential):
            while not (remote.ready or remote.result or job.stop()):
                remote.listen(supervisor.POLL_SECONDS)
                if time.time() > deadline and not (remote.ready or remote.result):
                    remote.fail("It accepted the connection but did not answer. Is it udpmon?")

    def _own_job(self, connected: list[_Remote]) -> Job:
        on_partial = self._extras.on_partial

        def pass_on(own: Observation) -> None:
            assert on_partial
            on_partial([own, *(each.result or each.snapshot for each in self.remotes)])

        return replace(
            self._job,
            stop=self._stop_reason,
            local=connected[0].local,
            peers={remote.number: remote.address for remote in connected},
            detail=self._extras.detail,
            on_progress=self._extras.on_progress,
            on_snapshot=pass_on if on_partial else None,
        )

    def _stop_reason(self) -> str | None:
        for remote in self.remotes:
            remote.listen()
        for remote in self._essential:
            if remote.result and (not remote.result.succeeded or remote.result.idle):
                return "The other end gave up."
        return self._job.stop()

    def _collect(self, own: Observation) -> None:
        """Wait for the others, and first stop them if our part has made theirs pointless."""
        needed = not self._job.spec.other_sources or self._job.spec.reverse
        early = own.stopped or (needed and (own.idle or not own.succeeded))
        # One sender of several may have ended early, while the others still have their time.
        patience = RESULT_SECONDS if needed else self._job.deadline - time.time()
        deadline = min(time.time() + patience, self._job.deadline - 0.2)
        told = False
        for remote in self.remotes:
            while remote.result is None:
                if not told and (early or self._job.stop()):
                    told = True
                    deadline = min(deadline, time.time() + STOPPED_RESULT_SECONDS)
                    for each in self.remotes:
                        each.send({"stop": True})
                remote.listen(0.1)
                if remote.result is None and time.time() > deadline:
                    remote.fail(
                        "No result came from it in time: the host, or the path to it, died."
                    )


def run(
    spec: Spec,
    policy: Gate | None = None,
    start: float | None = None,
    deadline: float | None = None,
    stop: Callable[[], str | None] = lambda: None,
    extras: Extras | None = None,
) -> Observations:
    """Every participant's result, by the deadline. None is for one that was not needed."""
    start = time.time() if start is None else start
    if deadline is None:
        deadline = start + plan.build(spec).slot_seconds + CONNECT_SECONDS + RESULT_SECONDS
    job = Job(spec, 0, os.urandom(TOKEN_BYTES), start, deadline, policy, stop)
    whole = _Run(job, extras or Extras())
    own = supervisor.blank_observation(job.token, start)
    try:
        own = whole.perform(own)
    except UdpmonError as error:
        if not supervisor.apply_vetoes(own, plan.build(spec), start):
            own.succeeded, own.error = False, str(error)
    finally:
        for remote in whole.remotes:
            if remote.channel:
                remote.channel.close()
    return [own, *(remote.result for remote in whole.remotes)]
