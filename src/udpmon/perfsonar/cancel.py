"""Noticing that a task was cancelled.

pScheduler sends a running tool no signal: it only marks the task as disabled. So a thread
asks this node's own API. If the API does not answer, the run goes on to its planned end.
"""

from __future__ import annotations

import os
import re
import signal
import threading
import time

from udpmon.base.jsonio import loads
from udpmon.perfsonar import sdk

POLL_SECONDS = 1.0
_TIMEOUT_SECONDS = 3.0
_MAX_REPLY_BYTES = 1 << 20


class Stop:
    """Called by the measurement: gives the reason to stop, once there is one."""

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
    import http.client
    import itertools
    import ssl

    # The server is this host, its certificate is self-signed, and nothing secret is sent.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    warned = False
    for attempt, host in enumerate(itertools.cycle(hosts), 1):
        # One connection serves many polls, so that handshakes do not load a busy host.
        api = http.client.HTTPSConnection(host, timeout=_TIMEOUT_SECONDS, context=context)
        try:
            while True:
                api.request("GET", f"/pscheduler/tasks/{task_uuid}?detail=true")
                if loads(api.getresponse().read(_MAX_REPLY_BYTES))["detail"]["enabled"] is False:
                    stop.request("The task was cancelled.")
                    return
                time.sleep(POLL_SECONDS)
        except (OSError, ValueError, LookupError, TypeError, http.client.HTTPException) as error:
            if attempt > len(hosts) and not warned:
                sdk.log().warning("A cancel may go unnoticed: the API gave %r", error)
                warned = True
        finally:
            api.close()
        time.sleep(POLL_SECONDS)
