"""`udpmon serve`: a participant for allowed clients, one run at a time."""

from __future__ import annotations

import re
import socket
import socketserver
import threading
import time
from typing import Any, NamedTuple, Sequence

from udpmon import __version__
from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.hosts import as_address, canonical_host, refuse_link_local
from udpmon.base.records import Event, FormatError
from udpmon.model import plan
from udpmon.model.demand import Demand
from udpmon.model.load import load
from udpmon.run import handshake, patience
from udpmon.run.addresses import family_of
from udpmon.run.channel import SEGMENT_BYTES, Channel, ChannelError, Closed, limit_segments
from udpmon.run.job import MOST_DETAIL_ROWS, TOKEN_BYTES, Detail, Job
from udpmon.run.messages import FIRST_PROTOCOL, PROTOCOL, Answer, Hello, Opening, Request, Resume
from udpmon.run.served_run import ServedRun, log
from udpmon.safety import policy

LARGEST_REQUEST = 1 << 18
REQUEST_SECONDS = 5.0
BUSY_SECONDS = 1.5  # the previous run may be winding up
ABANDONED_SECONDS = 4.5  # the same, when its client has closed the connection
MOST_CONNECTIONS = 16
MOST_RUNS_KEPT = 8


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


def _plain(address: str) -> str:
    """An IPv6 socket gives an IPv4 address in a mapped form."""
    return str(as_address(address) or address)


def _under_test(given: str | None, of_connection: str) -> str:
    """The address that the request names for one end, or else that of the connection."""
    address = _plain(of_connection) if given is None else given
    refuse_link_local(address)
    if as_address(address) is None:
        raise InputError("The request's addresses are malformed.")
    return canonical_host(address)


def _detail(request: Request) -> Detail:
    detail = Detail(*request.detail)
    if not all(0 <= number < 2**62 for number in detail):
        raise InputError("The request's detail is malformed.")
    if max(detail.times, detail.lost) > MOST_DETAIL_ROWS:
        raise InputError(f"A packet log has at most {MOST_DETAIL_ROWS} rows.")
    return detail


class _Runs:
    """The run under way, and finished ones whose clients may still come for the results."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs: dict[tuple[str, int], ServedRun] = {}  # by token and participant

    def _under_way(self) -> ServedRun | None:
        return next((run for run in self._runs.values() if not run.finished.is_set()), None)

    def await_turn(self) -> None:
        """Gives a run that is about to end the time to do so."""
        with self._lock:
            run = self._under_way()
        if run:
            run.finished.wait(BUSY_SECONDS if run.closed_at is None else ABANDONED_SECONDS)

    def start(self, request: Request, run: ServedRun) -> None:
        with self._lock:
            other = self._under_way()
            if other:
                raise UdpmonError(other.busy_message())
            self._runs[request.token, request.participant] = run
            run.start()

    def find(self, resume: Resume) -> ServedRun:
        with self._lock:
            run = self._runs.get((resume.resume, resume.participant))
        if run is None:
            raise UdpmonError(
                "'udpmon serve' no longer knows the run: it was restarted, or the client was away"
                " for too long. See its log."
            )
        return run

    def prune(self) -> None:
        with self._lock:
            wanted = [(key, run) for key, run in self._runs.items() if not run.expired]
            self._runs = dict(wanted[-MOST_RUNS_KEPT:])


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    request_queue_size = MOST_CONNECTIONS

    def __init__(
        self, address: str, port: int, allow: Sequence[str], keys: Sequence[str] = ()
    ) -> None:
        """With `keys`, a client must also prove that it has one of those secrets."""
        self.allow, self.keys = tuple(allow), tuple(keys)
        self.allowed = policy.trusting(policy.Policy(), allow).resolved()
        self.runs = _Runs()
        self.closing = threading.Event()
        self._places = threading.BoundedSemaphore(MOST_CONNECTIONS)
        self.address_family = family_of(address)
        super().__init__((address, port), _Handler)

    def server_bind(self) -> None:
        limit_segments(self.socket, SEGMENT_BYTES)
        super().server_bind()

    def service_actions(self) -> None:
        super().service_actions()
        self.runs.prune()

    def verify_request(self, request: Any, client_address: Any) -> bool:
        """A stranger costs no thread, so it cannot crowd the allowed clients out."""
        client = _plain(client_address[0])
        if self.allowed.trusts(client):
            return self._places.acquire(blocking=False)
        log.warning("%s: not allowed", client)
        Channel(request, 0).send(Answer(error=_not_allowed(client)))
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
        self._client = _plain(self.client_address[0])
        self._channel = Channel(self.request, LARGEST_REQUEST)
        try:
            self._serve()
        except Closed:
            pass  # A client that finds one of its servers dead leaves the others unasked.
        except UdpmonError as error:
            malformed = isinstance(error, FormatError)
            reason = f"The request is malformed: {error}." if malformed else str(error)
            self._channel.send(Answer(error=reason), REQUEST_SECONDS)
            log.warning("%s: %s", self._client, reason)
        self._channel.close()

    def _opening(self) -> Event:
        message = self._channel.receive(REQUEST_SECONDS)
        if message is None:
            raise ChannelError(f"no request came within {REQUEST_SECONDS:g} s")
        if not FIRST_PROTOCOL <= message.read(Opening).udpmon <= PROTOCOL:
            raise InputError(
                f"This server is udpmon {__version__}, and speaks control protocols up to"
                f" {PROTOCOL}. Upgrade the older end."
            )
        return message

    def _serve(self) -> None:
        message, server = self._opening(), self.server
        if message.read(Opening).nonce is not None:
            handshake.answer(self._channel, message.read(Hello), server.keys, REQUEST_SECONDS)
            message = self._opening()
        elif server.keys:
            raise handshake.Refused(handshake.SECRET_NEEDED)
        if message.read(Opening).resume is not None:
            resume = message.read(Resume)
            server.runs.find(resume).attend(self._channel, resume.connection, resume.delivered)
            return
        request = message.read(Request)
        server.runs.await_turn()
        job = self._job(request)
        run = ServedRun(job, request, self._client, server.closing)
        server.runs.start(request, run)
        log.info("%s: a %s of %g s begins", self._client, job.spec.measurement, job.spec.duration)
        run.attend(self._channel)

    def _job(self, request: Request) -> Job:
        spec = load(request.spec)
        planned = plan.build(spec)
        token_fits = re.fullmatch(f"[0-9a-f]{{{2 * TOKEN_BYTES}}}", request.token)
        first = 0 if request.third_party and request.peer_address else 1
        if not token_fits or not first <= request.participant < len(planned.hosts):
            raise InputError("The request's participant or token is malformed.")
        site = policy.load(self.server.allow).resolved()
        self._channel.endure(planned.slot_seconds + patience.STALLED)
        start, peer = time.time(), 1 if request.participant == 0 else 0
        return Job(
            spec=spec,
            participant=request.participant,
            token=bytes.fromhex(request.token),
            start=start,
            deadline=start + planned.slot_seconds,
            policy=_Gate(self.server.allowed, site),
            local=_under_test(request.server_address, self.request.getsockname()[0]),
            peers={peer: _under_test(request.peer_address, self._client)},
            detail=_detail(request),
        )
