"""archives.json: this host's credentials for archives, and the archiver's SQLite file."""

from __future__ import annotations

import os
from typing import Any, Mapping, NamedTuple

from udpmon.archive.errors import ArchiveUnavailable
from udpmon.archive.url import standard_url
from udpmon.base import jsonfile
from udpmon.base.errors import InputError, quoted, warn
from udpmon.base.jsonio import Json

SYSTEM_CONFIG = "/etc/udpmon/archives.json"
NODE_SQLITE = "/var/lib/udpmon/runs.sqlite"

_MOST_WARNINGS = 20
_FILE_KEYS = {"schema": int, "sqlite": str, "archives": list}
_ENTRY_KEYS = {
    "url": str,
    "token": str,
    "username": str,
    "password": str,
    "ca-file": str,
    "verify-ssl": bool,
    "bind": str,
    "packet-loss-rate": bool,
}
_TYPE_NAMES = {int: "a whole number", str: "text", list: "a list", bool: "true or false"}


class Access(NamedTuple):
    """How to talk to one server."""

    token: str | None = None
    username: str | None = None
    password: str | None = None
    ca_file: str | None = None
    verify_ssl: bool = True
    bind: str | None = None
    packet_loss_rate: bool = False

    def __repr__(self) -> str:
        return "Access(...)"  # keeps secrets out of logs and tracebacks


class Config(NamedTuple):
    path: str
    readable: bool
    sqlite: str
    archives: dict[str, Access]

    def access(self, url: str) -> Access | None:
        """The entry for exactly this URL. A task chooses the URL, so a similar one gets nothing."""
        return self.archives.get(standard_url(url))


def config_path() -> str:
    """UDPMON_ARCHIVE_CONFIG, or the user's own file if there is one, or the system's."""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    own = os.path.join(home, "udpmon", "archives.json")
    return os.environ.get("UDPMON_ARCHIVE_CONFIG") or (
        own if os.path.exists(own) else SYSTEM_CONFIG
    )


def load_config() -> Config:
    """Read the file. The system's may be absent or unreadable, since reading needs no secret."""
    path = config_path()
    try:
        document = jsonfile.read(path, allow_pipe=True)
        for key in document.repeated_keys[:_MOST_WARNINGS]:
            warn(f"{path}: the key {quoted(key)} is given twice, and only the last one counts")
        return _parse(path, document.value)
    except OSError as error:
        if path == SYSTEM_CONFIG and isinstance(error, (FileNotFoundError, PermissionError)):
            return Config(path, isinstance(error, FileNotFoundError), NODE_SQLITE, {})
        raise ArchiveUnavailable(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, InputError) as error:
        # This error is retried, so runs wait in pScheduler's queue until the file is mended.
        raise ArchiveUnavailable(f"mend {path}: {error}") from None


def check_token(token: str) -> None:
    if not (token and token.isascii() and token.isprintable() and " " not in token):
        raise InputError("a token must be printable ASCII without spaces")


def _parse(path: str, document: Any) -> Config:
    settings = checked_object(document, _FILE_KEYS, "the file")
    if settings.get("schema", 1) != 1:
        raise InputError("this udpmon knows only schema 1")
    sqlite = settings.get("sqlite", NODE_SQLITE)
    if not os.path.isabs(sqlite):
        raise InputError('"sqlite" must be an absolute path')
    archives = {}
    for number, item in enumerate(settings.get("archives", []), 1):
        entry = checked_object(item, _ENTRY_KEYS, f"archive {number}")
        if "url" not in entry:
            raise InputError(f'archive {number} has no "url"')
        url = standard_url(entry.pop("url"))
        if url in archives:
            raise InputError(f"{url} is listed twice")
        archives[url] = _access(entry, url)
    return Config(path, True, sqlite, archives)


def _access(entry: Json, url: str) -> Access:
    if ("username" in entry) != ("password" in entry) or {"token", "username"} <= set(entry):
        raise InputError(f'{url} needs either "token", or "username" and "password"')
    if "token" in entry:
        check_token(entry["token"])
    return Access(**{key.replace("-", "_"): value for key, value in entry.items()})


def checked_object(value: Any, types: Mapping[str, type], what: str) -> Json:
    """Check an object's keys and their types. No message quotes a value, which may be a secret."""
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a JSON object")
    settings = {key: item for key, item in value.items() if not key.startswith("#")}
    for key, item in settings.items():
        if key not in types:
            raise InputError(f'{what} has the unknown key "{key}"; known: {", ".join(types)}')
        if type(item) is not types[key]:
            raise InputError(f'"{key}" in {what} must be {_TYPE_NAMES[types[key]]}')
    return settings
