"""The methods of pScheduler's ``vlbi`` archiver.

Nothing is written to stderr: pScheduler never reads it, and a full pipe would block us.
"""

from __future__ import annotations

import signal
import sys
from contextlib import closing, contextmanager
from typing import Any, Iterator, NoReturn, Sequence

from udpmon.archive.base import Archive
from udpmon.archive.errors import ArchiveError, ArchiveUnavailable, NotAResult, RunRefused
from udpmon.base import jsonio
from udpmon.base.errors import InputError, UdpmonError
from udpmon.base.jsonio import Json, lookup
from udpmon.base.units import iso_duration
from udpmon.perfsonar.archiver_data import Destination, OpenArchives, read_destination
from udpmon.perfsonar.method import Method, enumeration, read_input, validity

RECORD_SEPARATOR = b"\x1e"
DEADLINE_S = 100  # pScheduler waits two minutes for a reply, then kills the process


class _OutOfTime(BaseException):
    """The deadline has passed. It is no Exception, so that no library swallows it."""


def enumerate_archiver(_: Sequence[str]) -> Json:
    return enumeration("vlbi", "Store udpmon runs in esmond, OpenSearch or SQLite")


def data_is_valid(_: Sequence[str]) -> Json:
    data = read_input()
    return validity(lambda: read_destination(data))


def archive(_: Sequence[str]) -> None:
    """Answer each RFC 7464 record on stdin with exactly one on stdout."""
    with closing(OpenArchives()) as archives:
        for line in filter(bytes.strip, sys.stdin.buffer):
            reply = jsonio.dumps(answer(line, archives))
            sys.stdout.buffer.write(RECORD_SEPARATOR + reply.encode() + b"\n")
            sys.stdout.buffer.flush()


def answer(line: bytes, archives: OpenArchives) -> Json:
    """The reply to one request, whatever it holds."""
    try:
        request = _parse(line)
        if lookup(request, "result.test.type") not in ("udpmon", None):
            return {"succeeded": True}  # a node's default archive is sent every test type
        return _attempt(read_destination(request.get("data")), request, archives)
    except UdpmonError as error:
        return {"succeeded": False, "error": str(error)}
    except Exception as error:
        # Report only the error's type, since its text could quote the request, and so a token.
        return {"succeeded": False, "error": f"internal error in udpmon: {type(error).__name__}"}


def _parse(line: bytes) -> Json:
    try:
        request = jsonio.loads(line.lstrip(RECORD_SEPARATOR))
    except ValueError as error:
        raise InputError(f"the request is not JSON: {error}") from None
    if not isinstance(request, dict) or not isinstance(request.get("result"), dict):
        raise InputError("the request holds no run; the vlbi archiver takes no transform")
    return request


def _attempt(destination: Destination, request: Json, archives: OpenArchives) -> Json:
    try:
        with _deadline():
            _store(archives.get(destination.target()), request["result"])
    except ArchiveError as error:
        if not error.retryable:
            raise
        attempts = request.get("attempts") or 0
        wait_s = destination.wait_s(attempts)
        if wait_s is None:
            raise ArchiveError(f"{error}; gave up at attempt {attempts + 1}") from None
        retry = iso_duration(max(float(wait_s), error.min_wait_s))
        return {"succeeded": False, "error": str(error), "retry": retry}
    return {"succeeded": True}


def _store(opened: Archive, record: Json) -> None:
    result: Any = record.get("result")
    try:
        opened.store(result, record)
    except NotAResult as error:
        from udpmon.archive.record import failure_from

        # pScheduler's own failure is an ordinary failed run. Anything else is also reported.
        ordinary = result is None or (lookup(result, "succeeded") is False and "id" not in result)
        opened.store(failure_from(record, None if ordinary else error), record)
        if not ordinary:
            raise RunRefused(f"{error}; a failed run is stored in its place") from None


@contextmanager
def _deadline() -> Iterator[None]:
    def expire(*_: Any) -> NoReturn:
        raise _OutOfTime

    previous = signal.signal(signal.SIGALRM, expire)
    signal.alarm(DEADLINE_S)
    try:
        yield
    except _OutOfTime:
        error = ArchiveUnavailable(f"the archive took more than {DEADLINE_S} s over one run")
        error.min_wait_s = 60
        raise error from None
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)


METHODS: dict[str, Method] = {
    "enumerate": enumerate_archiver,
    "data-is-valid": data_is_valid,
    "archive": archive,
}
