"""Logins, the token that proves a form was ours, and limits on how often."""

from __future__ import annotations

import hashlib
import hmac
import math
import secrets
import threading
import time
from typing import Callable, Hashable, Mapping

from werkzeug.security import check_password_hash, generate_password_hash

from udpmon.base.errors import UdpmonError

LOGIN_LIFETIME_S = 12 * 3600
_SERIAL_DIGITS = 16
Clock = Callable[[], float]


class TooOften(UdpmonError):
    def __init__(self, what: str, wait_s: float) -> None:
        self.wait_s = math.ceil(wait_s)
        super().__init__(f"{what}; try again in {math.ceil(wait_s / 60)} min")


def hash_password(password: str) -> str:
    # The strongest method that every supported version of Werkzeug can check.
    return generate_password_hash(password, "pbkdf2:sha256:600000")


class RateLimit:
    """A rate limit: each key gets a number of turns in any period of a given length."""

    def __init__(self, turns: int, period_s: float, what: str, clock: Clock = time.monotonic):
        self._turns, self._stretch_s, self._what, self._clock = turns, period_s, what, clock
        self._taken: list[tuple[float, Hashable]] = []
        self._lock = threading.Lock()

    def take(self, key: Hashable = None) -> None:
        with self._lock:
            now = self._clock()
            self._taken = [turn for turn in self._taken if turn[0] > now - self._stretch_s]
            own = [moment for moment, owner in self._taken if owner == key]
            if len(own) >= self._turns:
                raise TooOften(self._what, own[0] + self._stretch_s - now)
            self._taken.append((now, key))

    def give_back(self, key: Hashable) -> None:
        """Undo the key's latest turn."""
        with self._lock:
            own = [turn for turn in self._taken if turn[1] == key]
            if own:
                self._taken.remove(own[-1])

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._taken = [turn for turn in self._taken if turn[1] != key]


class Logins:
    """The users who are logged in. A browser holds a random ticket, valid until a restart."""

    def __init__(self, users: Mapping[str, str], clock: Clock = time.monotonic) -> None:
        self._users = users
        self._clock = clock
        self._secret = secrets.token_bytes(32)
        self._tickets: dict[str, tuple[str, float]] = {}  # the user, and when it lapses
        self._lock = threading.Lock()
        self._guesses = RateLimit(5, 300, "Too many wrong passwords", clock)
        # A hash is slow by design, so this also keeps guesses from starving the other pages.
        self._attempts = RateLimit(30, 60, "Too many attempts to log in", clock)

    @staticmethod
    def new_ticket() -> str:
        return secrets.token_urlsafe(32)

    def log_in(self, name: str, password: str, address: str | None) -> str | None:
        """A fresh ticket, or None if the name or password is wrong. May raise TooOften."""
        self._attempts.take(address)
        self._guesses.take((name, address))
        # Check a hash for an unknown name too, so that the time taken does not reveal the names.
        hashed = self._users.get(name) or next(iter(self._users.values()))
        if not (check_password_hash(hashed, password) and name in self._users):
            return None
        self._guesses.forget((name, address))
        ticket, now = self.new_ticket(), self._clock()
        with self._lock:
            self._tickets = {key: held for key, held in self._tickets.items() if held[1] > now}
            self._tickets[ticket] = (name, now + LOGIN_LIFETIME_S)
        return ticket

    def log_out(self, ticket: str) -> None:
        with self._lock:
            self._tickets.pop(ticket, None)

    def user(self, ticket: str) -> str | None:
        name, lapses = self._tickets.get(ticket, ("", -math.inf))
        return name if lapses > self._clock() else None

    def form_token(self, ticket: str) -> str:
        """What a form must send back. Another site can neither read nor work it out.

        Each is different, so a form that is sent twice can be told from two forms.
        """
        return self._signed(ticket, secrets.token_hex(_SERIAL_DIGITS // 2))

    def is_our_form(self, ticket: str, token: str) -> bool:
        expected = self._signed(ticket, token[:_SERIAL_DIGITS])
        return bool(ticket) and hmac.compare_digest(token.encode(), expected.encode())

    def _signed(self, ticket: str, serial: str) -> str:
        message = f"{serial} {ticket}".encode()
        return serial + hmac.new(self._secret, message, hashlib.sha256).hexdigest()
