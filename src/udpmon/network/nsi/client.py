"""The requester's side of NSI. It polls and is never called back, so it works behind a firewall."""

from __future__ import annotations

import http.client
import ssl
import threading
import time
from concurrent import futures
from contextlib import closing, suppress
from typing import Callable, Iterator, TypeVar
from urllib.parse import urlsplit
from xml.etree.ElementTree import Element

from udpmon.base.errors import EXIT_FAIL, UdpmonError
from udpmon.base.formatting import format_duration, format_size
from udpmon.network.model import Provider
from udpmon.network.nsi import access, messages
from udpmon.network.nsi.circuit import Circuit, Terms

ANSWER_S = 15.0  # for one exchange, from the name's look-up to the last byte
CONFIRMATION_S = 120.0  # for a request to take effect, perhaps in several networks
LARGEST_REPLY_BYTES = 16 * 2**20
FIRST_POLL_S, SLOWEST_POLL_S = 0.05, 2.0

# OpenNSA wants a replyTo in a query, though it never uses it. Nothing can listen on port 0.
_NOWHERE = "http://127.0.0.1:0/"

T = TypeVar("T")


class NoAnswer(UdpmonError):
    """There was no usable reply, so the request may or may not have taken effect."""


class Refusal(UdpmonError):
    """The provider said no. The message has its own words."""

    exit_status = EXIT_FAIL


class Client:
    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._url = urlsplit(provider.url)
        self._tls = access.tls_context(provider.url) if self._url.scheme == "https" else None
        self._reply_to: str | None = None

    def circuits(self, connection_id: str | None = None) -> list[Circuit]:
        """That one, or all that the provider shows us. Some show those of other requesters too."""
        query = messages.request("querySummarySync", connection_id)
        try:
            return self._call(query, messages.circuits, self._reply_to)
        except Refusal as refusal:
            if self._reply_to or "replyto" not in str(refusal).lower():
                raise
        self._reply_to = _NOWHERE
        return self.circuits(connection_id)

    def circuit(self, connection_id: str) -> Circuit | None:
        return next((one for one in self.circuits(connection_id) if one.id == connection_id), None)

    def reserve(self, terms: Terms, global_id: str, description: str) -> str:
        """Asks for a circuit to be held, and returns its id."""
        return self._call(messages.reserve(terms, global_id, description), messages.connection_id)

    def order(self, operation: str, connection_id: str) -> None:
        """Sends reserveCommit, reserveAbort, provision or terminate. It takes effect later."""
        self._call(messages.request(operation, connection_id), messages.name)

    def wait(self, connection_id: str, goal: str, settled: Callable[[Circuit], bool]) -> Circuit:
        """Polls until the circuit is settled. `goal` is the state hoped for, such as "held"."""
        return next(one for one in self._polls(connection_id, goal) if one and settled(one))

    def wait_until_terminated(self, connection_id: str) -> None:
        """A provider may list a terminated circuit, or forget it."""
        next(one for one in self._polls(connection_id, "terminated") if not one or one.terminated)

    def _polls(self, connection_id: str, goal: str) -> Iterator[Circuit | None]:
        deadline, pause = time.monotonic() + CONFIRMATION_S, FIRST_POLL_S
        while True:
            try:
                circuit = self.circuit(connection_id)
            except NoAnswer as silence:
                why = str(silence)
            else:
                yield circuit
                why = _states(circuit) if circuit else "the provider does not list it"
            if time.monotonic() + pause > deadline:
                limit = format_duration(CONFIRMATION_S)
                why = self.complaints(connection_id) or why
                raise NoAnswer(f"circuit {connection_id} was not {goal} within {limit}: {why}")
            time.sleep(pause)
            pause = min(2 * pause, SLOWEST_POLL_S)

    def account(self, circuit: Circuit) -> str:
        """What the provider says went wrong with a circuit, or else its states."""
        return self.complaints(circuit.id) or _states(circuit)

    def complaints(self, connection_id: str) -> str:
        """The errors that a callback would have brought. OpenNSA cannot be asked for them."""
        replies: list[Element] = []
        with suppress(UdpmonError):
            for query in ("queryResultSync", "queryNotificationSync"):
                self._call(messages.request(query, connection_id), replies.append)
        return messages.complaints(replies)

    def _call(self, body: Element, read: Callable[[Element], T], reply_to: str | None = None) -> T:
        """One exchange, in a thread, since a socket's time-out misses a reply that trickles in."""
        operation, url = messages.name(body), self.provider.url
        content = messages.envelope(self.provider, body, reply_to)
        outcome: futures.Future[T] = futures.Future()

        def work() -> None:
            try:
                outcome.set_result(read(self._exchange(operation, content)))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            return outcome.result(ANSWER_S)
        except futures.TimeoutError:
            raise NoAnswer(f"{url} did not answer within {format_duration(ANSWER_S)}") from None
        except messages.Fault as fault:
            raise Refusal(f"the provider refused {operation}: {fault}") from None
        except messages.Malformed as error:
            raise NoAnswer(f"{url} does not answer as NSI does: {error}; check the URL") from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise NoAnswer(f"cannot reach {url}: {self._cause(error)}") from None

    def _exchange(self, operation: str, content: bytes) -> Element:
        headers = {
            "Content-Type": "text/xml; charset=utf-8",
            "SOAPAction": f'"{messages.ACTION}{operation}"',
        }
        with closing(self._connection()) as connection:
            connection.request("POST", self._url.path or "/", content, headers)
            with connection.getresponse() as response:
                reply = _whole(response)
        try:
            return messages.opened(reply)
        except messages.Malformed:
            if response.status == 200:
                raise
        said = f"{self.provider.url} answered with HTTP status {response.status}"
        if words := messages.plain_words(reply):
            said += f" ({words})"
        if response.status in (400, 401, 403):
            said += f"; {_certificate_advice()}"
        elif response.status == 500 and self._tls:  # This is how OpenNSA refuses a certificate.
            said += f"; if it always does, {_certificate_advice()}"
        raise NoAnswer(said)

    def _connection(self) -> http.client.HTTPConnection:
        """It follows no redirect and uses no proxy."""
        host, timeout_s = self._url.netloc, ANSWER_S + 1
        if self._tls:
            return http.client.HTTPSConnection(host, timeout=timeout_s, context=self._tls)
        return http.client.HTTPConnection(host, timeout=timeout_s)

    def _cause(self, error: Exception) -> str:
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = f'check the URL, or give its "ca-file" in {access.config_path()}'
            return f"its certificate is not trusted ({error.verify_message}); {advice}"
        if self._tls and isinstance(error, (ssl.SSLError, ConnectionResetError, BrokenPipeError)):
            reason = getattr(error, "reason", None) or "closed by the provider"
            return f"the TLS connection failed ({reason}); {_certificate_advice()}"
        return getattr(error, "strerror", None) or ascii(str(error))[1:-1][:200]


def _states(circuit: Circuit) -> str:
    return f"the provider has it as {circuit.reservation}, {circuit.provision}, {circuit.lifecycle}"


def _certificate_advice() -> str:
    return f"give this URL a client certificate that it accepts, in {access.config_path()}"


def _whole(response: http.client.HTTPResponse) -> bytes:
    content, deadline = bytearray(), time.monotonic() + ANSWER_S
    while chunk := response.read1(65536):
        content += chunk
        if time.monotonic() > deadline:
            raise futures.TimeoutError
        if len(content) > LARGEST_REPLY_BYTES:
            raise messages.Malformed(f"its reply is over {format_size(LARGEST_REPLY_BYTES)}")
    return bytes(content)
