"""A run that this host only directs: every participant is a `udpmon serve`."""

from __future__ import annotations

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Callable

from udpmon.base.errors import InputError
from udpmon.model.observation import Observation
from udpmon.model.pairing import Observations
from udpmon.model.spec import Spec
from udpmon.run import addresses, client, nodes, patience, supervisor
from udpmon.run.background import Background
from udpmon.run.remote import CONNECT_SECONDS, POLL_SECONDS, Remote
from udpmon.safety import secret


def is_needed(spec: Spec) -> bool:
    """Whether neither the source nor its node is this host. InputError if they are unknown."""
    if not spec.source:
        return False
    found = client.locate(spec)[1]
    source = found[spec.source]
    if addresses.is_local(source) or addresses.is_local(nodes.direct(spec, 0, found).address):
        return False
    if addresses.is_loopback(found[spec.dest]):
        raise InputError(
            f"The source, {spec.source}, is not an address of this host, and another host cannot"
            f" reach {spec.dest}. Give the destination's own address."
        )
    return True


def check(spec: Spec) -> None:
    """InputError for whatever is wrong with the hosts, and can be known before the run."""
    found = client.locate(spec)[1]
    if is_needed(spec):
        nodes.direct(spec, 1, found)
    else:
        client.require_own_source(spec, found)
        nodes.control(spec, 1, found)


def _source_is_served(spec: Spec) -> bool:
    way = nodes.direct(spec, 0, client.locate(spec)[1])
    try:
        socket.create_connection((way.address, way.port), CONNECT_SECONDS).close()
    except OSError:
        return False
    return True


def open_run(
    spec: Spec,
    stop: Callable[[], str | None] = lambda: None,
    extras: client.Extras | None = None,
    *,
    prefer_server: bool = False,
) -> client.Run:
    """A run from this host if that is the spec's source, and otherwise between the servers.

    With `prefer_server`, a server on this host sends in its place, under its own policy and hold.
    This is for a local user, and offers this host's secrets: UdpmonError if their file is faulty.
    A stranger's task must not borrow this host's standing with others.
    """
    try:
        served = is_needed(spec) or (prefer_server and _source_is_served(spec))
        kind = ThirdPartyRun if served else client.Run
    except InputError:
        kind = client.Run  # It finds the same, and makes that the run's error.
    return kind(spec, stop=stop, extras=extras, secrets=secret.load())


class ThirdPartyRun(client.Run):
    """No data touches this host, so its hold and its policy have no say. Each server's do."""

    first_remote = 0

    def measure(self) -> Observations:
        job = self._job
        vetoed = Observation(succeeded=True)
        if supervisor.apply_vetoes(vetoed, self._plan, job.start, heed_hold=False):
            return [vetoed]
        try:
            self._found = client.locate(self.spec)[1]
        except InputError as error:
            return [Observation(error=str(error))]
        with ThreadPoolExecutor(len(self.remotes)) as pool:
            list(pool.map(self._connect, self.remotes))
        # The receiver goes first, so that nothing at all is sent to one that refuses.
        receiver = self.remotes[self._plan.paths[0].receiver]
        self._essential = [receiver] if self.spec.other_sources else self.remotes
        for group in ([receiver], [each for each in self.remotes if each is not receiver]):
            if not (job.stop() or any(remote.result for remote in self._essential)):
                self._ask(group, self._under_test(self.remotes[0]))
        self._watch([remote for remote in self.remotes if remote.asked])
        if not any(remote.result for remote in self.remotes):
            return [Observation(error=job.stop())]
        return [remote.result for remote in self.remotes]

    def _control(self, remote: Remote) -> nodes.Control:
        return nodes.direct(self.spec, remote.number, self._found)

    def _watch(self, asked: list[Remote]) -> None:
        """Waits for the results, and stops the rest when one end has made theirs pointless."""
        extras, period = self._extras, max(float(self.spec.interval), 1.0)
        progress = Background(extras.on_progress)
        partial = Background(extras.on_partial or (lambda _: None))
        due = time.monotonic() + float(self.spec.duration)
        next_partial, shown, stopped = time.monotonic() + period, None, False
        while waiting := [remote for remote in asked if remote.result is None]:
            if not stopped and (self._job.stop() or any(map(_left_early, self._essential))):
                due, stopped = time.monotonic(), True
                for remote in waiting:
                    remote.stop()
            if any(each.result and each.result.succeeded for each in self._essential):
                due = min(due, time.monotonic())  # A procedure may end before its time.
            waiting[0].over.wait(POLL_SECONDS)
            for remote in waiting:
                # A connection that has just been refused may be accepted at the next try.
                if not remote.refuses or time.monotonic() - remote.heard_at > patience.CLOSED:
                    self._give_up_if_overdue(remote, due, stopped)
            latest = self.remotes[0].progress
            if latest and latest is not shown:
                shown = latest
                progress.offer(latest)
            if time.monotonic() > next_partial:
                next_partial = time.monotonic() + period
                partial.offer([each.result or each.snapshot for each in self.remotes])
        progress.close(POLL_SECONDS)
        partial.close(POLL_SECONDS)


def _left_early(remote: Remote) -> bool:
    result = remote.result
    if not result:
        return False
    unfinished = result.idle or result.misfit or result.stopped or client.left_a_silent_path(result)
    return bool(unfinished or not result.succeeded)
