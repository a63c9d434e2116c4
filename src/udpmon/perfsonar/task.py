"""Run a test as a task, through the REST API of the source's pScheduler."""

from __future__ import annotations

import os
import re
import secrets
import time
from contextlib import closing, suppress
from typing import Any, Callable, NamedTuple, Sequence

from requests.utils import DEFAULT_CA_BUNDLE_PATH

from udpmon.base.errors import UdpmonError
from udpmon.base.formatting import format_time
from udpmon.base.jsonio import Json
from udpmon.base.times import parse_time
from udpmon.model.spec import Spec
from udpmon.perfsonar import rest

POLL_S = 1.0
SLIP_S = 300  # as pScheduler's own command allows
# The lead waits for the other end's result and then merges, some time after the slot.
GRACE_S = 120

_CONNECT_S, _SUBMIT_S, _ASK_S = 5, 90, 15
_LONGEST_MESSAGE = 2000
_NEVER_BEGAN = {
    "missed": "A node under load misses runs; try again",
    "nonstart": "If other runs are in the way, 'pscheduler schedule' shows until when",
}
_ENDED_BADLY = ("failed", "overdue", "missed", "preempted", "nonstart", "canceled")


class NotStarted(UdpmonError):
    """The task was refused or got no slot, so nothing was sent."""


class Missed(NotStarted):
    """The node gave the task a slot, and was too slow to use it."""


class Stopped(UdpmonError):
    """The task was cancelled, as the caller asked."""


class Trust(NamedTuple):
    """Which certificates of nodes are accepted."""

    verify_tls: bool | str  # yes, no, or a file of certificates
    where: str  # How the user gives that file, for a message.


class Status(NamedTuple):
    text: str
    window: tuple[float, float] | None = None  # when the run is scheduled, in Unix seconds
    task_url: str | None = None


def run(
    spec: Spec,
    trust: Trust,
    stopped: Callable[[], bool],
    on_status: Callable[[Status], None] = lambda status: None,
    archives: Sequence[Json] = (),
) -> Json:
    """The run's result. UdpmonError says why there is none."""
    node = _Node(spec.raw["source-node"], trust)
    status = Status(f"Asking pScheduler on {node.name} for a slot")
    on_status(status)
    try:
        task = node.submit(spec.raw, archives)
    except UdpmonError as error:
        raise NotStarted(str(error)) from None
    status = status._replace(task_url=rest.url(node.name, task))
    on_status(status)
    deadline = time.time() + SLIP_S + float(spec.duration) + GRACE_S
    silence = "it never finished the run"
    while not stopped() and time.time() < deadline:
        on_status(status)
        time.sleep(POLL_S)
        try:
            record = node.first_run(task)
        except UdpmonError as error:  # a restart or a lost packet need not end the test
            silence = str(error)
            status = status._replace(text=silence)
            continue
        if record:
            result = _result(record)
            if result:
                return result
            status = _advanced(status, record)
    try:
        node.cancel(task)
    except UdpmonError as error:
        raise UdpmonError(f"the task could not be cancelled, and may still run: {error}") from None
    if stopped():
        raise Stopped("the test was stopped")
    raise UdpmonError(f"gave up waiting for pScheduler on {node.name}: {silence}")


def _result(record: Json) -> Json | None:
    """None until the run has ended. UdpmonError if it has ended without a result."""
    state, merged = record.get("state"), record.get("result-merged")
    merged = merged if isinstance(merged, dict) else {}
    if "verdict" in merged and state != "canceled":
        return merged
    if state in _ENDED_BADLY or (state == "finished" and merged):
        why = merged.get("error") or record.get("errors") or "it gives no reason"
        shown = record.get("state-display", state)
        message = f"pScheduler ended the run as {shown}: {why}"[:_LONGEST_MESSAGE]
        if state in _NEVER_BEGAN:
            kind = Missed if state == "missed" else NotStarted
            raise kind(f"{message.rstrip('.')}. {_NEVER_BEGAN[state]}")
        raise UdpmonError(message)
    return None


def _advanced(status: Status, record: Json) -> Status:
    text, window = status.text, status.window
    with suppress(KeyError, UdpmonError):
        window = parse_time(str(record["start-time"])), parse_time(str(record["end-time"]))
    if record.get("state") == "running":
        text = "Running"
    elif record.get("state") in ("cleanup", "finished"):
        text = "Collecting the results of both ends"
    elif window:
        text = f"Scheduled for {format_time(window[0])}"
    return status._replace(text=text, window=window)


class _Node:
    def __init__(self, name: str, trust: Trust) -> None:
        self.name = name
        verify_tls, self._where_to_trust = trust
        # By default, trust the authorities that the archives' connections trust.
        self._ca_file = DEFAULT_CA_BUNDLE_PATH if verify_tls is True else verify_tls or None
        # From another host, pScheduler cancels a task only for whoever gave it its key.
        self._key = secrets.token_hex(16)

    def submit(self, spec: Json, archives: Sequence[Json]) -> str:
        """The new task's path. Only its id is taken from the reply, never a host."""
        task = {
            "schema": 1,
            "_key": self._key,
            "test": {"type": "udpmon", "spec": spec},
            "schedule": {"slip": f"PT{SLIP_S}S"},
            **({"archives": list(archives)} if archives else {}),
        }
        reply = self._ask("POST", "tasks", _SUBMIT_S, task)
        found = re.search(r"/(tasks/[0-9a-f-]{36})$", str(self._json(reply, "refused the test")))
        if not found:
            raise UdpmonError(f"{self.name} does not answer as pScheduler does; check its host")
        return found[1]

    def first_run(self, task: str) -> Json | None:
        """The record of the task's first run, or None until that is scheduled."""
        reply = self._ask("GET", f"{task}/runs/first?wait=0", _ASK_S)
        record = None if reply.status == 404 else self._json(reply, "cannot show the run")
        return record if isinstance(record, dict) else None

    def cancel(self, task: str) -> None:
        self._require_success(self._ask("DELETE", f"{task}?key={self._key}", _ASK_S), "refused")

    def _ask(
        self, method: str, path: str, timeout_s: float, body: Json | None = None
    ) -> rest.Reply:
        try:
            with closing(rest.Client(self.name, _CONNECT_S, ca_file=self._ca_file)) as api:
                return api.request(method, path, timeout_s, body)
        except rest.TlsFailure:
            raise UdpmonError(
                f"the certificate of {self.name} cannot be verified; name a file that holds it "
                f"or its CA {self._where_to_trust}"
            ) from None
        except rest.NoAnswer:
            raise UdpmonError(
                f"pScheduler on {self.name} does not answer; "
                f"try 'pscheduler ping {self.name}' from {os.uname().nodename}"
            ) from None

    def _require_success(self, reply: rest.Reply, failure: str) -> None:
        if reply.status != 200:
            text = reply.content.decode(errors="replace")
            is_page = "html" in reply.content_type and "</" in text
            why = f"HTTP {reply.status}" if is_page else text.strip()
            raise UdpmonError(f"pScheduler on {self.name} {failure}: {why}"[:_LONGEST_MESSAGE])

    def _json(self, reply: rest.Reply, failure: str) -> Any:
        self._require_success(reply, failure)
        return reply.json()
