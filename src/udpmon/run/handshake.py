"""How both ends of a control connection prove that they share a secret, without sending it.

Each gives a fresh random number. The proofs, and the keys that seal every later message, are
HMACs of those two under the secret, so none is of any use on another connection.
"""

from __future__ import annotations

import hmac
import os
from typing import Sequence

from udpmon.base.errors import UdpmonError
from udpmon.base.jsonio import dumps
from udpmon.run.channel import Broken, Channel
from udpmon.run.messages import PROTOCOL, Answer, Hello, Proof
from udpmon.safety.secret import Secrets

NONCE_BYTES = 16
SECRET_NEEDED = (
    "This server takes orders only from a client that has its secret. Give the client the"
    " server's secrets.json, and udpmon 1.1.0 or later."
)


class Refused(UdpmonError):
    """The other side does not share a secret with this one."""


class NotUnderstood(Refused):
    """The server answered the greeting with an error, as an older release does."""


class Silent(Broken):
    """The other side said nothing in time."""


def greet(channel: Channel, secrets: Secrets, timeout_s: float) -> bool:
    """The client's part. Returns whether the channel is sealed: a server need ask for no secret."""
    own = os.urandom(NONCE_BYTES).hex()
    channel.send(Hello(PROTOCOL, own))
    message = channel.receive(timeout_s)
    if message is None:
        raise Silent("it accepted the connection but did not answer")
    answer = message.read(Answer)
    if answer.nonce is None:
        raise NotUnderstood(answer.error or "It does not speak udpmon's protocol.")
    if not answer.proofs:
        return False
    nonces = (own, answer.nonce)
    key = _proven(secrets.keys, "server", nonces, answer.proofs)
    if key is None:
        raise Refused(f"Its secret is not in {secrets.path}. Give both hosts the same file.")
    channel.send(Proof(_derive(key, "client", nonces).hex()))
    channel.seal(_derive(key, "orders", nonces), _derive(key, "answers", nonces))
    return True


def answer(channel: Channel, hello: Hello, keys: Sequence[str], timeout_s: float) -> None:
    """The server's part. With keys, it returns only when the client has proved one."""
    nonces = (hello.nonce, os.urandom(NONCE_BYTES).hex())
    proofs = [_derive(key, "server", nonces).hex() for key in keys]
    channel.send(Answer(nonce=nonces[1], proofs=proofs), timeout_s)
    if not keys:
        return
    try:
        message = channel.receive(timeout_s)
    except Broken:
        message = None
    key = message and _proven(keys, "client", nonces, [message.read(Proof).proof])
    if not key:
        raise Refused("The client did not prove that it has this server's secret.")
    channel.seal(_derive(key, "answers", nonces), _derive(key, "orders", nonces))


def _proven(
    keys: Sequence[str], role: str, nonces: tuple[str, str], proofs: Sequence[str]
) -> str | None:
    for key in keys:
        expected = _derive(key, role, nonces).hex()
        if any(proof.isascii() and hmac.compare_digest(proof, expected) for proof in proofs):
            return key
    return None


def _derive(key: str, purpose: str, nonces: tuple[str, str]) -> bytes:
    return hmac.digest(key.encode(), dumps(["udpmon", purpose, *nonces]).encode(), "sha256")
