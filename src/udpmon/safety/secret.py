"""The file of secrets that this host shares with others, for the control connection."""

from __future__ import annotations

import os
import stat
from dataclasses import dataclass, field
from shlex import quote

from udpmon.base import jsonfile
from udpmon.base.errors import InputError, UdpmonError, quoted
from udpmon.base.hosts import canonical_host
from udpmon.base.jsonio import dumps

FILE_NAME = "secrets.json"
DEFAULT_PATH = f"/etc/udpmon/{FILE_NAME}"
LEAST_CHARACTERS = 32
MOST_SECRETS = 16


@dataclass(frozen=True)
class Secrets:
    path: str = DEFAULT_PATH
    keys: tuple[str, ...] = field(default=(), repr=False)
    servers: tuple[str, ...] = ()  # A client uses these hosts only if they prove a secret.
    readable: bool = True  # False if the host has the file, but not for this user.

    def as_text(self) -> str:
        return dumps({"schema": 1, "secrets": self.keys, "servers": self.servers}, 2) + "\n"


def new_key() -> str:
    return os.urandom(32).hex()


def load() -> Secrets:
    """This host's secrets. It need have none, but a file that is named or faulty is an error."""
    named = os.environ.get("UDPMON_SECRETS")
    if named:
        return read(named)
    # systemd passes a service its own copy here, whatever account it runs as.
    passed = os.path.join(os.environ.get("CREDENTIALS_DIRECTORY") or "/dev/null", FILE_NAME)
    if os.path.exists(passed):
        return read(passed)
    if not os.path.lexists(DEFAULT_PATH):
        return Secrets(DEFAULT_PATH)
    if os.path.exists(DEFAULT_PATH) and not os.access(DEFAULT_PATH, os.R_OK):
        return Secrets(DEFAULT_PATH, readable=False)
    return read(DEFAULT_PATH)


def read(path: str) -> Secrets:
    try:
        found = _parse(path, jsonfile.read(path))
        if os.stat(path).st_mode & (stat.S_IROTH | stat.S_IWOTH):
            raise ValueError(f"it is open to every user. Run: chmod o= {quote(path)}")
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UdpmonError(f"the file of secrets {path} cannot be used: {cause}") from None
    return found


def _parse(path: str, document: jsonfile.Document) -> Secrets:
    """This does without a schema, whose messages would repeat a secret."""
    given = document.value
    if not isinstance(given, dict) or given.get("schema") != 1:
        raise ValueError('it is not like {"schema": 1, "secrets": ["..."]}')
    if given.keys() - {"schema", "secrets", "servers"} or document.repeated_keys:
        raise ValueError('it takes only the keys "schema", "secrets" and "servers", each once')
    keys, servers = _words(given.get("secrets")), _words(given.get("servers", []))
    if not keys or len(keys) > MOST_SECRETS:
        raise ValueError(f'"secrets" must be a list of 1 to {MOST_SECRETS} strings')
    if any(len(key) < LEAST_CHARACTERS or not key.isascii() for key in keys):
        raise ValueError(
            f"a secret needs at least {LEAST_CHARACTERS} ASCII characters;"
            " 'openssl rand -hex 32' makes one"
        )
    if servers is None:
        raise ValueError('"servers" must be a list of host names and addresses')
    return Secrets(path, keys, tuple(_host(host, keys) for host in servers))


def _words(value: object) -> tuple[str, ...] | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return tuple(item.strip() for item in value)
    return None


def _host(text: str, keys: tuple[str, ...]) -> str:
    try:
        return canonical_host(text)
    except InputError:
        shown = "a secret" if text in keys else quoted(text[:20])
        raise ValueError(f'"servers" has {shown}, which is not a host name or address') from None
