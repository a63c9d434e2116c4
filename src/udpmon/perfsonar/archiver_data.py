"""The ``data`` of a ``vlbi`` archive in a pScheduler task: where runs go, and how to retry.

A task may come from a stranger. It names no file, and it cannot weaken the protection of
the credentials that this node holds.
"""

from __future__ import annotations

from fractions import Fraction
from typing import Any, NamedTuple

from udpmon.archive.base import Archive
from udpmon.archive.config import Access, check_token, checked_object, load_config
from udpmon.archive.errors import ArchiveUnavailable
from udpmon.archive.location import BACKENDS, DEFAULT_TIMEOUT_S, open_archive
from udpmon.archive.url import backend_of
from udpmon.base.errors import InputError
from udpmon.base.hosts import canonical_host
from udpmon.base.jsonio import Json
from udpmon.base.units import parse_duration

# About a day, well within the two for which pScheduler keeps a run.
DEFAULT_RETRY_POLICY = [
    {"attempts": 5, "wait": "PT1M"},
    {"attempts": 6, "wait": "PT10M"},
    {"attempts": 23, "wait": "PT1H"},
]

_SERVER_KEYS = {
    "url": str,
    "_auth-token": str,
    "verify-ssl": bool,
    "bind": str,
    "packet-loss-rate": bool,
}
_KEYS = {"schema": int, "backend": str, "retry-policy": list, "timeout": str, **_SERVER_KEYS}
_LONGEST_TIMEOUT_S = 90
_MOST_OPEN = 8


class Target(NamedTuple):
    location: str
    backend: str
    timeout_s: float
    access: Access | None


class OpenArchives:
    """The archives that one archiver process has used lately, with their connections."""

    def __init__(self) -> None:
        self._open: dict[Target, Archive] = {}

    def get(self, target: Target) -> Archive:
        if target not in self._open:
            if len(self._open) >= _MOST_OPEN:
                self._open.pop(next(iter(self._open))).close()
            location, backend, timeout_s, access = target
            self._open[target] = open_archive(location, backend, timeout_s=timeout_s, access=access)
        return self._open[target]

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()


class Destination(NamedTuple):
    backend: str
    url: str
    asked: Access
    timeout_s: float
    retry_policy: list[tuple[int, Fraction]]  # attempts, and seconds before each

    def wait_s(self, earlier_attempts: int) -> Fraction | None:
        """How long to wait after a failure; None when the policy has ended."""
        for attempts, wait_s in self.retry_policy:
            earlier_attempts -= attempts
            if earlier_attempts < 0:
                return wait_s
        return None

    def target(self) -> Target:
        """The archive to open. The configuration is read anew, so a change needs no restart."""
        config = load_config()
        if not config.readable:
            raise ArchiveUnavailable(f"the pscheduler user must be able to read {config.path}")
        if self.backend == "sqlite":
            return Target(config.sqlite, "sqlite", self.timeout_s, None)
        return Target(self.url, self.backend, self.timeout_s, self._access(config.access(self.url)))

    def _access(self, node: Access | None) -> Access:
        asked = self.asked
        if node is None:
            return asked
        if asked.token or asked.username is not None:
            node = node._replace(
                token=asked.token, username=asked.username, password=asked.password
            )
        return node._replace(
            bind=node.bind or asked.bind,
            packet_loss_rate=node.packet_loss_rate or asked.packet_loss_rate,
        )


def read_destination(given: Any) -> Destination:
    """Check the data. It reads no file: pScheduler also asks as another user on other nodes."""
    if isinstance(given, dict) and given.get("_auth-token", "") is None:
        # pScheduler hides secrets as null in the copy of a task that it gives other nodes.
        given = {key: value for key, value in given.items() if key != "_auth-token"}
    data = checked_object({} if given is None else given, _KEYS, "the archive's data")
    if data.get("schema", 1) != 1:
        raise InputError("this vlbi archiver knows only schema 1")
    backend = _backend(data)
    timeout_s = parse_duration(data["timeout"]) if "timeout" in data else DEFAULT_TIMEOUT_S
    if not 0 < timeout_s <= _LONGEST_TIMEOUT_S:
        raise InputError(f'"timeout" must be above zero and at most PT{_LONGEST_TIMEOUT_S}S')
    policy = [_retry_step(step) for step in data.get("retry-policy", DEFAULT_RETRY_POLICY)]
    return Destination(
        backend, data.get("url", ""), _asked(data, backend), float(timeout_s), policy
    )


def _backend(data: Json) -> str:
    named = data.get("backend")
    if named not in (None, *BACKENDS):
        raise InputError(f'"backend" must be one of {", ".join(BACKENDS)}')
    if named == "sqlite" or not (named or "url" in data):
        extra = sorted(set(data) & set(_SERVER_KEYS))
        if extra:
            raise InputError(
                f'SQLite takes no "{extra[0]}": its file is set in /etc/udpmon/archives.json'
            )
        return "sqlite"
    if "url" not in data:
        raise InputError(f'{named} needs a "url"')
    backend = backend_of(data["url"], named)
    if data.get("packet-loss-rate") and backend != "esmond":
        raise InputError('"packet-loss-rate" is for esmond alone')
    return backend


def _asked(data: Json, backend: str) -> Access:
    access = Access(
        verify_ssl=data.get("verify-ssl", True),
        bind=canonical_host(data["bind"]) if "bind" in data else None,
        packet_loss_rate=data.get("packet-loss-rate", False),
    )
    token = data.get("_auth-token")
    if token is None:
        return access
    if backend == "opensearch" and ":" in token:
        username, _, password = token.partition(":")
        return access._replace(username=username, password=password)
    check_token(token)
    return access._replace(token=token)


def _retry_step(given: Any) -> tuple[int, Fraction]:
    step = checked_object(given, {"attempts": int, "wait": str}, 'a step of "retry-policy"')
    if len(step) != 2 or step["attempts"] < 1:
        raise InputError('each step of "retry-policy" is like {"attempts": 5, "wait": "PT1M"}')
    return step["attempts"], parse_duration(step["wait"])
