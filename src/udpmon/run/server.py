"""`udpmon serve`: a participant for allowed clients, one run at a time."""

from __future__ import annotations

import logging
import re
import socket
import socketserver
import threading
import time
from typing import Any, NamedTuple, Sequence

from udpmon.base import records
from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json
from udpmon.model import plan
from udpmon.model.demand import Demand
from udpmon.model.load import load
from udpmon.model.observation import Observation
from udpmon.run import supervisor
from udpmon.run.addresses import family_of
from udpmon.run.channel import PROTOCOL, Channel, ChannelError
from udpmon.run.job import MOST_DETAIL_ROWS, TOKEN_BYTES, Detail, Job
from udpmon.safety import policy

LARGEST_REQUEST = 1 << 18
REQUEST_SECONDS = 5.0
BUSY_SECONDS = 1.5  # the previous run may be winding up
RESULT_SECONDS = 20.0
MOST_CONNECTIONS = 16

log = logging.getLogger("udpmon.serve")


class _Gate(NamedTuple):
    """The stream, like the client, must be at an allowed address."""

    allowed: policy.Policy
    site: policy.Policy

    def refusal(self, peer_address: str | None, demand: Demand) -> str | None:
        if peer_address is not None and not self.allowed.trusts(peer_address):
            return _not_allowed(peer_address)
        return self.site.refusal(peer_address, demand)


def _not_allowed(address: str) -> str:
    return f"{address} is not allowed here. Start 'udpmon serve' with --allow {address}."


def _address(socket_address: Any) -> str:
    return str(as_address(socket_address[0]) or socket_address[0])


def _detail(given: Any) -> Detail:
    if (
        not isinstance(given, list)
        or [type(number) for number in given] != [int] * len(Detail._fields)
        or not all(0 <= number < 2**62 for number in given)
    ):
        raise InputError("The request's detail is malformed.")
    detail = Detail(*given)
    if max(detail.times, detail.lost) > MOST_DETAIL_ROWS:
        raise InputError(f"A packet log has at most {MOST_DETAIL_ROWS} rows.")
    return detail


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    request_queue_size = MOST_CONNECTIONS

    def __init__(self, address: str, port: int, allow: Sequence[str]) -> None:
        self.allow = tuple(allow)
        self.allowed = policy.trusting(policy.Policy(), allow).resolved()
        self.busy = threading.Lock()
        self.closing = threading.Event()
        self._places = threading.BoundedSemaphore(MOST_CONNECTIONS)
        self.address_family = family_of(address)
        super().__init__((address, port), _Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """A stranger costs no thread, so it cannot crowd the allowed clients out."""
        client = _address(client_address)
        if self.allowed.trusts(client):
            return self._places.acquire(blocking=False)
        log.warning("%s: not allowed", client)
        Channel(request, 0).send({"error": _not_allowed(client)})
        return False

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        finally:
            self._places.release()


class _Handler(socketserver.BaseRequestHandler):
    server: Server
    request: socket.socket

    def handle(self) -> None:
        self._client = _address(self.client_address)
        self._channel = Channel(self.request, LARGEST_REQUEST)
        self._stopped: str | None = None
        try:
            answer: Json = {"result": self._measure(self._channel.receive(REQUEST_SECONDS))}
        except UdpmonError as error:
            log.warning("%s: %s", self._client, error)
            answer = {"error": str(error)}
        self._channel.send(answer, RESULT_SECONDS)
        self._channel.close()

    def _measure(self, request: Json | None) -> Json:
        if request is None:
            raise ChannelError(f"no request came within {REQUEST_SECONDS:g} s")
        if request.get("udpmon") != PROTOCOL:
            raise InputError(f"This server speaks protocol {PROTOCOL}. Upgrade the older end.")
        if not self.server.busy.acquire(timeout=BUSY_SECONDS):
            raise UdpmonError("The server is busy with another measurement. Try again later.")
        try:
            job = self._job(request)
            log.info(
                "%s: a %s of %g s begins", self._client, job.spec.measurement, job.spec.duration
            )
            result = supervisor.run(job)
        finally:
            self.server.busy.release()
        said = result.error or result.idle or result.misfit or result.stopped
        log.info("%s: %s", self._client, said or "done")
        return records.write(result)

    def _job(self, request: Json) -> Job:
        spec = load(request.get("spec", {}))
        planned = plan.build(spec)
        number, token = request.get("participant"), request.get("token")
        if (
            type(number) is not int
            or not 0 < number < len(planned.hosts)
            or not isinstance(token, str)
            or not re.fullmatch(f"[0-9a-f]{{{2 * TOKEN_BYTES}}}", token)
        ):
            raise InputError("The request's participant or token is malformed.")
        site = policy.load(self.server.allow).resolved()
        self._channel.endure(planned.slot_seconds + RESULT_SECONDS)
        start = time.time()
        return Job(
            spec=spec,
            participant=number,
            token=bytes.fromhex(token),
            start=start,
            deadline=start + planned.slot_seconds,
            policy=_Gate(self.server.allowed, site),
            stop=self._stop_reason,
            local=_address(self.request.getsockname()),
            peers={0: self._client},
            detail=_detail(request.get("detail")),
            on_ready=self._say_ready,
            on_snapshot=self._send_snapshot if request.get("snapshots") else None,
        )

    def _say_ready(self) -> None:
        self._channel.send({"ready": True})

    def _send_snapshot(self, result: Observation) -> None:
        if not self._channel.congested:
            self._channel.send({"snapshot": records.write(result)})

    def _stop_reason(self) -> str | None:
        if self.server.closing.is_set():
            return "'udpmon serve' was shut down."
        try:
            if not self._stopped and self._channel.receive(0) is not None:
                self._stopped = "The client stopped the run."
        except ChannelError:
            self._stopped = "The client has gone."
        return self._stopped
