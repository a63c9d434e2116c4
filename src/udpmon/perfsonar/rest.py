"""The one client of pScheduler's REST API.

It uses the standard library, because the tool's `run` method loads it and must start quickly. It
follows no redirect and uses no proxy: a node's limits go by the address that asks.
"""

from __future__ import annotations

import http.client
import ssl
from typing import Any, NamedTuple

from udpmon.base import jsonio
from udpmon.base.jsonio import Json

_LARGEST_REPLY_BYTES = 64 * 2**20  # A run's record holds the results of all its participants.


class NoAnswer(Exception):
    """The node could not be reached, or gave no whole reply in time."""


class TlsFailure(NoAnswer):
    """No TLS session could be set up, as when the node's certificate is not trusted."""


class Reply(NamedTuple):
    status: int
    content_type: str
    content: bytes

    def json(self) -> Any:
        """The content as JSON, or None if it is something else."""
        try:
            return jsonio.loads(self.content)
        except ValueError:
            return None


def url(node: str, path: str) -> str:
    return f"https://{node}/pscheduler/{path}"


class Client:
    """A connection to one node, given as a host with an optional port. It opens when needed.

    The node's certificate must be signed by one in `ca_file`. With None it is not checked, which
    suits only this host's own node, or an administrator's explicit choice.
    """

    def __init__(self, node: str, connect_timeout_s: float, *, ca_file: str | None) -> None:
        self._node = node
        self._connect_timeout_s = connect_timeout_s
        self._ca_file = ca_file
        self._connection: http.client.HTTPSConnection | None = None

    def request(self, method: str, path: str, timeout_s: float, body: Json | None = None) -> Reply:
        """Send one request. `timeout_s` is the longest silence that is waited out."""
        content = None if body is None else jsonio.dumps(body).encode()
        headers = {} if body is None else {"Content-Type": "application/json"}
        try:
            connection = self._connected()
            connection.sock.settimeout(timeout_s)
            connection.request(method, f"/pscheduler/{path}", content, headers)
            return _read(connection.getresponse())
        except (OSError, ValueError, http.client.HTTPException) as error:
            self.close()
            failure = TlsFailure if isinstance(error, ssl.SSLError) else NoAnswer
            raise failure(str(error) or type(error).__name__) from None

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _connected(self) -> http.client.HTTPSConnection:
        if self._connection is None:
            self._connection = http.client.HTTPSConnection(
                self._node, timeout=self._connect_timeout_s, context=_tls_context(self._ca_file)
            )
        if self._connection.sock is None:
            self._connection.connect()
        return self._connection


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if ca_file is None:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    else:
        context.load_verify_locations(ca_file)
    return context


def _read(response: http.client.HTTPResponse) -> Reply:
    with response:
        content = response.read(_LARGEST_REPLY_BYTES + 1)
        # `length` counts the bytes that the server announced and that have not been read.
        if response.length or len(content) > _LARGEST_REPLY_BYTES:
            raise http.client.HTTPException("its reply was cut short or is too long")
        return Reply(response.status, response.getheader("Content-Type", ""), content)
