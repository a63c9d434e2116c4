"""Noticing that a task was cancelled.

pScheduler sends a running tool no signal: it only marks the task as disabled. So a thread
asks this node's own API. If the API does not answer, the run goes on to its planned end.
"""

from __future__ import annotations

import itertools
import os
import re
import signal
import threading
import time
from contextlib import closing

from udpmon.base.jsonio import lookup
from udpmon.perfsonar import sdk

POLL_SECONDS = 1.0
_TIMEOUT_SECONDS = 3.0


class Stop:
    """A callable that gives the measurement its reason to stop, or None while there is none."""

    def __init__(self) -> None:
        self._reason: str | None = None

    def __call__(self) -> str | None:
        return self._reason

    def request(self, reason: str) -> None:
        self._reason = self._reason or reason


def watch(task_uuid: object) -> Stop:
    stop = Stop()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.request("The run was stopped by a signal."))
    hosts = _api_hosts()
    if hosts and isinstance(task_uuid, str) and re.fullmatch(r"[0-9a-fA-F-]{36}", task_uuid):
        threading.Thread(target=_poll, args=(hosts, task_uuid, stop), daemon=True).start()
    return stop


def _api_hosts() -> list[str]:
    """Where this node's API may answer; nowhere, if this is not a pScheduler node."""
    named = os.environ.get("PSCHEDULER_LOCALHOST")
    if named:
        return [named]
    # A site may bind the web server to one address, which pScheduler finds by the host's name.
    return ["localhost", os.uname().nodename] if sdk.on_node() else []


def _poll(hosts: list[str], task_uuid: str, stop: Stop) -> None:
    """Ask each host in turn, staying with one for as long as it answers."""
    from udpmon.perfsonar import rest  # Loading ssl is slow, so it is left to this thread.

    warned = False
    for attempt, host in enumerate(itertools.cycle(hosts), 1):
        # The server is this host, its certificate is self-signed, and nothing secret is sent.
        # One connection serves many polls, so that handshakes do not load a busy host.
        with closing(rest.Client(host, _TIMEOUT_SECONDS, ca_file=None)) as api:
            try:
                while True:
                    reply = api.request("GET", f"tasks/{task_uuid}?detail=true", _TIMEOUT_SECONDS)
                    enabled = lookup(reply.json(), "detail.enabled")
                    if enabled is None:
                        raise rest.NoAnswer(f"status {reply.status}, without the task's state")
                    if enabled is False:
                        stop.request("The task was cancelled.")
                        return
                    time.sleep(POLL_SECONDS)
            except rest.NoAnswer as error:
                if attempt > len(hosts) and not warned:
                    sdk.log().warning("A cancel may go unnoticed: the API gave %r", error)
                    warned = True
        time.sleep(POLL_SECONDS)
