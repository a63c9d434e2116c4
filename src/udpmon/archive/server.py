"""JSON over HTTP to one archive server. All of the archives' HTTP is here."""

from __future__ import annotations

import base64
import json
import os
import threading
import time
import warnings
from concurrent import futures
from contextlib import contextmanager
from typing import Any, Callable, Container, Iterator, Mapping, NamedTuple, TypeVar

import requests
from requests.adapters import HTTPAdapter

from udpmon import __version__
from udpmon.archive.config import Access, Config
from udpmon.archive.errors import ArchiveError, ArchiveUnavailable, RunRefused
from udpmon.base import jsonio
from udpmon.base.formatting import format_duration
from udpmon.base.jsonio import lookup

T = TypeVar("T")

_LARGEST_REPLY_BYTES = 128 * 2**20
_LASTING_TLS_FAULTS = ("CERTIFICATE_VERIFY_FAILED", "WRONG_VERSION_NUMBER", "doesn't match")


class Reply(NamedTuple):
    status: int
    body: Any  # None if it was not JSON


def encode(body: Any) -> bytes:
    return json.dumps(body, allow_nan=False, separators=(",", ":")).encode()


def in_thread(job: Callable[..., T], *arguments: Any) -> futures.Future[T]:
    """Unlike an executor's, this thread does not hold up the end of the process."""
    outcome: futures.Future[T] = futures.Future()

    def work() -> None:
        try:
            outcome.set_result(job(*arguments))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome


class Server:
    def __init__(
        self, url: str, access: Access, token_scheme: str, timeout_s: float, config: Config
    ) -> None:
        self.url = url
        self.access = access
        self.timeout_s = timeout_s
        self._config_name = config.path + ("" if config.readable else " (closed to this user)")
        self._session = _session(access, token_scheme)

    def close(self) -> None:
        self._session.close()

    def call(
        self,
        method: str,
        url: str,
        body: Any = None,
        params: Mapping[str, Any] | None = None,
        also: Container[int] = (),
    ) -> Reply:
        """One request. Any status but 200, 201 and those in ``also`` raises ArchiveError."""
        if self.access.ca_file and not os.access(self.access.ca_file, os.R_OK):
            raise ArchiveUnavailable(
                f"cannot read the CA file {self.access.ca_file}, named in {self._config_name}"
            )
        try:
            reply = self._within_deadline(method, url, body, params)
        except (futures.TimeoutError, requests.Timeout):
            raise ArchiveUnavailable(
                f"{self.url} did not answer within {format_duration(self.timeout_s)}"
            ) from None
        except (OSError, ValueError) as error:  # the errors of requests are among these
            raise self._connection_error(error) from None
        if reply.status not in (200, 201) and reply.status not in also:
            raise self.refusal(reply)
        return reply

    def refusal(self, reply: Reply) -> ArchiveError:
        """What an unwanted status means, and whether a retry can help."""
        status = reply.status
        said = f"{self.url} answered {status}{self._detail(reply.body)}"
        if status >= 500 or status in (408, 429):
            return ArchiveUnavailable(f"{said}; the server is down or busy")
        if status in (401, 403):
            return ArchiveError(f"{said}; give this URL's credentials in {self._config_name}")
        if status in (400, 413):
            return RunRefused(said)
        if status < 400:
            return ArchiveError(f"{said}; redirects are not followed, so give the final URL")
        return ArchiveError(f"{said}; check the URL")

    @contextmanager
    def expecting(self, product: str) -> Iterator[None]:
        """Turn errors in reading a reply into one that says that this is the wrong server."""
        try:
            yield
        except (TypeError, LookupError, AttributeError, ValueError):
            raise ArchiveError(
                f"{self.url} does not answer as {product} does; check the URL and the back end"
            ) from None

    def _within_deadline(self, *request: Any) -> Reply:
        """Make the request in a thread, and give up at the deadline.

        A socket's time-out covers neither name lookup nor a reply that trickles in.
        """
        return in_thread(self._exchange, *request).result(self.timeout_s)

    def _exchange(self, method: str, url: str, body: Any, params: Any) -> Reply:
        deadline = time.monotonic() + self.timeout_s
        content = bytearray()
        with self._session.request(
            method,
            url,
            params=params,
            data=None if body is None else encode(body),
            timeout=self.timeout_s,
            allow_redirects=False,
            stream=True,
        ) as response:
            for chunk in response.iter_content(65536):
                content += chunk
                if len(content) > _LARGEST_REPLY_BYTES:
                    raise ArchiveError(f"{self.url} sent an endless reply; check the URL")
                if time.monotonic() > deadline:
                    raise requests.Timeout
        try:
            return Reply(response.status_code, jsonio.loads(bytes(content)))
        except ValueError:
            # Older urllib3 does not notice a reply that was cut short, even within its headers.
            if response.ok and "html" not in response.headers.get("Content-Type", "json"):
                raise ConnectionError("the reply was cut short or is not JSON") from None
            return Reply(response.status_code, None)

    def _connection_error(self, error: BaseException) -> ArchiveError:
        lasting = any(fault in str(error) for fault in _LASTING_TLS_FAULTS)
        while error.__context__ is not None:
            error = error.__context__
        cause = self._redacted(str(getattr(error, "strerror", None) or error))
        if lasting:
            return ArchiveError(
                f"no trusted TLS connection to {self.url}: {cause}; check the URL, or give "
                f'its "ca-file" in {self._config_name}'
            )
        source = f" from {self.access.bind}" if self.access.bind else ""
        return ArchiveUnavailable(f"cannot reach {self.url}{source}: {cause}")

    def _detail(self, body: Any) -> str:
        """The server's own words. A task picks the URL, so no other part of a reply is shown."""
        places = ("detail", "error.root_cause", "error.reason", "error")
        for detail in (lookup(body, place) for place in places):
            if isinstance(detail, list) and detail:
                detail = lookup(detail[0], "reason")
            if isinstance(detail, str):
                return f" ({self._redacted(detail)})"
        return ""

    def _redacted(self, text: str) -> str:
        sent = str(self._session.headers.get("Authorization", "")).partition(" ")[2]
        for secret in filter(None, (sent, self.access.token, self.access.password)):
            text = text.replace(secret, "***")
        return "".join(letter if letter.isprintable() else " " for letter in text[:300])


class _BoundAdapter(HTTPAdapter):
    """Connects from one local address."""

    def __init__(self, source: str) -> None:
        self._source = source
        super().__init__()

    def init_poolmanager(self, *args: Any, **kwargs: Any) -> None:
        super().init_poolmanager(*args, source_address=(self._source, 0), **kwargs)


def _session(access: Access, token_scheme: str) -> requests.Session:
    session = requests.Session()
    session.trust_env = False  # ~/.netrc would hand a host's password to any of its URLs
    session.verify = access.verify_ssl and (access.ca_file or True)
    if not access.verify_ssl:
        warnings.filterwarnings("ignore", message="Unverified HTTPS request")
    session.headers["Accept"] = session.headers["Content-Type"] = "application/json"
    session.headers["User-Agent"] = f"udpmon/{__version__}"
    if access.token:
        session.headers["Authorization"] = f"{token_scheme} {access.token}"
    elif access.username is not None:
        pair = f"{access.username}:{access.password}".encode(errors="replace")
        session.headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
    if access.bind:
        for scheme in ("http://", "https://"):
            session.mount(scheme, _BoundAdapter(access.bind))
    return session
