"""The client's view of one `udpmon serve`, kept up to date by a thread of its own.

The run does not hang on one TCP connection. If the server can resume, a connection that ends or
falls silent is replaced.
"""

from __future__ import annotations

import socket
import threading
import time
from dataclasses import replace

from udpmon.base.errors import UdpmonError
from udpmon.base.records import FormatError
from udpmon.model.observation import SCHEMA, Observation
from udpmon.model.progress import Progress
from udpmon.run import channel, handshake, packet_logs, patience
from udpmon.run.addresses import family_of
from udpmon.run.channel import Broken, Channel, ChannelError, Closed
from udpmon.run.messages import FIRST_PROTOCOL_ONLY, PROTOCOL, Answer, Order, Request, Resume
from udpmon.run.nodes import Control
from udpmon.safety.secret import Secrets

CONNECT_SECONDS = 3.0
GREETED_SECONDS = 4.5  # to connect and greet; the other servers wait 5 s for their requests
RETRY_SECONDS = 0.5
POLL_SECONDS = 0.1
REFUSALS = 3  # of new connections in a row, which show that no server is there any more
LARGEST_ANSWER = 64 << 20  # two full packet logs, from a server that does not pack them

_TOO_OLD = (
    "It runs udpmon 1.0.0, which is too old for this run: it cannot send for a third host, test"
    " another address than that of the control connection, or read spec schema 2. Upgrade it."
)
_NO_PROOF = (
    "It asks for no secret, and so cannot show that it is the host that it should be. Start it with"
    ' --require-secret (udpmon 1.1.0 or later), or take it out of "servers" in {}.'
)


class Remote:
    """Whatever goes wrong with the server becomes its result."""

    def __init__(self, number: int, secrets: Secrets) -> None:
        self.number, self._secrets = number, secrets
        self.control: Control | None = None  # once it is connected, with the source filled in
        self.snapshot: Observation | None = None
        self.progress: Progress | None = None
        self.result: Observation | None = None
        self.answered = threading.Event()  # it is ready, or has a result
        self.over = threading.Event()  # nothing more is expected of it
        self.parts_due = 0  # of its packet logs
        # When it last said anything, when its host last answered, and when its result last grew.
        self.heard_at = self.reached_at = self.delivering_at = time.monotonic()

        self._channel: Channel | None = None
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._resumable = self._stopping = self._sealed = False
        self._delivered = self._refusals = 0

    @property
    def asked(self) -> bool:
        return self._thread is not None

    @property
    def has_vanished(self) -> bool:
        """Only one that sends heartbeats can be missed."""
        return self._resumable and time.monotonic() - self.reached_at > patience.VANISHED

    @property
    def refuses(self) -> bool:
        return self._refusals >= REFUSALS

    def fail(self, error: str) -> None:
        """Gives the server up. A result that has come already stands."""
        self._conclude(replace(self.snapshot or Observation(), succeeded=False, error=error))
        self.over.set()

    def _conclude(self, result: Observation, log_parts: int = 0) -> None:
        with self._lock:
            if self.result is None:
                self.parts_due, self.result = log_parts, result
        self.answered.set()

    def connect(self, control: Control, seconds: float) -> None:
        """Opens the first connection, for a run of this length."""
        try:
            self._open(control)
        except OSError as error:
            self.fail(
                f"Cannot connect to TCP port {control.port} of {control.address}:"
                f" {error.strerror or 'timed out'}."
                " Start 'udpmon serve' there, and check the firewall."
            )
        except handshake.Refused as error:
            self.fail(str(error)[:2000])
        except UdpmonError as error:
            self.fail(f"'udpmon serve' could not be greeted: {error}. Is it udpmon?")
        else:
            assert self._channel
            self._channel.endure(seconds + patience.STALLED)

    def _open(self, control: Control, greet: bool = True) -> None:
        deadline, secrets = time.monotonic() + GREETED_SECONDS, self._secrets
        must_prove = not {control.address, *control.names}.isdisjoint(secrets.servers)
        connection = _connect(control, channel.SEGMENT_BYTES)
        source = connection.getsockname()[0]
        self._channel = line = Channel(connection, LARGEST_ANSWER)
        try:
            if greet and secrets.keys:
                self._sealed = handshake.greet(line, secrets, deadline - time.monotonic())
        except handshake.NotUnderstood as error:
            if not must_prove:
                line.close()
                return self._open(control, greet=False)
            if not str(error).startswith(FIRST_PROTOCOL_ONLY):
                raise
        if must_prove and not self._sealed:
            raise handshake.Refused(_NO_PROOF.format(secrets.path))
        self.control = control._replace(source=source)

    def ask(self, request: Request) -> None:
        assert self._channel
        self._channel.send(request)
        self._thread = threading.Thread(target=self._follow, args=(request,), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True

    def close(self) -> None:
        self.over.set()
        if self._thread:
            self._thread.join(2 * POLL_SECONDS)  # It closes its connection itself.
        elif self._channel:
            self._channel.close()

    def _follow(self, request: Request) -> None:
        connections = 0
        while not self.over.is_set():
            if self._channel:
                self._use(self._channel, request.third_party)
                self._channel = None
            elif not self.over.wait(RETRY_SECONDS if connections else 0):
                connections += 1
                self._resume(
                    Resume(PROTOCOL, request.token, self.number, connections, self._delivered)
                )
        if self._channel:
            self._channel.close()

    def _resume(self, message: Resume) -> None:
        assert self.control
        try:
            # The last connection may have stuck because even its segments were too large.
            connection = _connect(self.control, channel.SMALLEST_SEGMENT_BYTES)
        except OSError as error:
            self._refusals = self._refusals + 1 if isinstance(error, ConnectionError) else 0
            return
        self.reached_at = time.monotonic()
        line = Channel(connection, LARGEST_ANSWER)
        try:
            if self._sealed and not handshake.greet(line, self._secrets, patience.DOUBT):
                raise handshake.Refused("It asks for no secret any more.")
        except UdpmonError as error:
            line.close()
            if isinstance(error, Closed):
                self._refusals += 1
            elif not isinstance(error, Broken):
                self.fail(f"'udpmon serve' was restarted with other settings. {error}")
            return
        self._channel = line
        line.send(message)

    def _use(self, line: Channel, third_party: bool) -> None:
        opened_at = line.received_at
        try:
            self._converse(line)
            self._refusals = 0
        except UdpmonError as error:
            if isinstance(error, FormatError):
                self.fail(f"Its report cannot be read: {error}. Compare the versions.")
            elif not (self._resumable and isinstance(error, Broken)):
                self.fail(f"'udpmon serve' gave no result: {error}. See its log.")
            elif isinstance(error, Closed) and line.received_at == opened_at:
                self._refusals += 1
        finally:
            if third_party and not self.over.is_set():
                line.reset_on_close()  # An orderly close would tell the server that we have gone.
            line.close()

    def _converse(self, line: Channel) -> None:
        """Returns when nothing more is expected, or when the connection is in doubt."""
        told_to_stop, received_at = False, line.received_at
        while not self.over.is_set():
            if self._stopping and not told_to_stop:
                told_to_stop = True
                line.send(Order(stop=True))
            idle = line.flush(0) and time.monotonic() - line.sent_at > patience.HEARTBEAT
            if idle and self._resumable:
                line.send(Order(heartbeat=True))
            message = line.receive(POLL_SECONDS)
            if line.received_at > received_at:
                received_at = self.heard_at = self.reached_at = line.received_at
                self._refusals = 0
                if line.mid_message:
                    self.delivering_at = received_at
            if message:
                self._take(message.read(Answer))
            elif self._resumable and time.monotonic() - received_at > patience.DOUBT:
                return
        if self._resumable:
            line.send(Order(done=True))

    def _take(self, answer: Answer) -> None:
        if answer.error is not None:
            self.fail(self._explained(answer.error))
        elif answer.result or answer.log:
            self._take_delivery(answer)
        elif answer.snapshot:
            self.snapshot = answer.snapshot
        elif answer.progress:
            self.progress = Progress(*answer.progress)
        elif answer.ready:
            self._resumable = answer.resumable
            self.answered.set()
        elif not self._resumable:  # One that can resume sends heartbeats, and may add other kinds.
            raise ChannelError(channel.NOT_OURS)

    def _explained(self, refusal: str) -> str:
        if refusal.startswith(FIRST_PROTOCOL_ONLY):
            return _TOO_OLD
        if refusal == handshake.SECRET_NEEDED and not self._secrets.readable:
            return f"It asks for a secret, and this user cannot read {self._secrets.path}."
        return refusal[:2000]

    def _take_delivery(self, answer: Answer) -> None:
        if answer.result:
            if answer.result.schema != SCHEMA:
                raise FormatError(f"it is not of schema {SCHEMA}")
            if answer.log_parts > packet_logs.MOST_PARTS:
                raise FormatError("its packet logs are too long")
            self._conclude(answer.result, answer.log_parts)
        elif answer.log and self.result and self.result.receive and self.parts_due > 0:
            packet_logs.extend(self.result.receive, answer.log)
            self.parts_due -= 1
        else:
            raise ChannelError(channel.NOT_OURS)
        self._delivered += 1
        self.delivering_at = time.monotonic()
        if self.parts_due <= 0:
            self.over.set()


def _connect(control: Control, segment_bytes: int) -> socket.socket:
    connection = socket.socket(family_of(control.address), socket.SOCK_STREAM)
    try:
        channel.limit_segments(connection, segment_bytes)
        connection.settimeout(CONNECT_SECONDS)
        if control.source:
            connection.bind((control.source, 0))
        connection.connect((control.address, control.port))
    except OSError:
        connection.close()
        raise
    return connection
