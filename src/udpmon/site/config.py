"""The site's configuration file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping
from urllib.parse import urlsplit

import yaml

from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json
from udpmon.base.units import parse_duration

DEFAULT_LISTEN = ("127.0.0.1", 8233)
DEFAULT_TESTS_PER_HOUR = 20

_PASSWORD_HASH = r"(pbkdf2:sha(256|512):[1-9]\d*|scrypt:\d+:\d+:\d+)\$\w+\$[0-9a-f]{64,}"


@dataclass(frozen=True)
class Testing:
    """Who may start tests, and how they are run."""

    users: Mapping[str, str]  # name: password hash
    local_station: str | None = None  # none: through pScheduler
    per_hour: int = DEFAULT_TESTS_PER_HOUR
    verify_tls: bool | str = True


@dataclass(frozen=True)
class Config:
    archive: str | None = None
    stations: str | None = None
    title: str | None = None
    listen: tuple[str, int] = DEFAULT_LISTEN
    url: str | None = None  # with no final slash
    max_age_s: float | None = None
    testing: Testing | None = None

    @property
    def prefix(self) -> str:
        """The path under which browsers see the site."""
        return urlsplit(self.url or "").path

    @property
    def private(self) -> bool:
        """Only this host can connect."""
        address = as_address(self.listen[0])
        return address is not None and address.is_loopback

    @property
    def encrypted(self) -> bool:
        return (self.url or "").startswith("https://")


def read(path: str) -> Config:
    try:
        given = yaml.safe_load(Path(path).read_bytes())
        schema.check("site", given)
        return _config(given, Path(path).resolve().parent)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # YAML's own message quotes the line, which may hold a password hash.
        mark = getattr(error, "problem_mark", None)
        place = f"line {mark.line + 1} is" if mark else "it is"
        raise InputError(f"{path}: {place} not valid YAML; see docs/reference/site.md") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_listen(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[(.*)\]|([^:]*))(?::([0-9]{1,5}))?", text.strip())
    host = (found[1] or found[2]) if found else ""
    address = as_address("127.0.0.1" if host == "localhost" else host or "")
    port = int(found[3]) if found and found[3] else DEFAULT_LISTEN[1]
    if address is None or port > 65535:
        raise InputError(f"listen: {text!a} is not ADDRESS:PORT, like 127.0.0.1:8233 or [::1]:8233")
    return str(address), port


def _config(given: Json, folder: Path) -> Config:
    archive, stations = given.get("archive"), given.get("stations")
    return Config(
        archive=archive if not archive or "://" in archive else _path(archive, folder),
        stations=stations and _path(stations, folder),
        title=given.get("title"),
        listen=parse_listen(given["listen"]) if "listen" in given else DEFAULT_LISTEN,
        url=_url(given["url"]) if "url" in given else None,
        max_age_s=_max_age(given["max-age"]) if "max-age" in given else None,
        testing=_testing(given["tests"], folder) if "tests" in given else None,
    )


def _path(text: str, folder: Path) -> str:
    return str(folder / Path(text).expanduser())


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[\w.~-]+)*/?", text, re.A):
        raise InputError(f"url: {text!a} is not an address like https://ps.example.net/udpmon")
    return text.rstrip("/")


def _max_age(text: str) -> float:
    try:
        seconds = float(parse_duration(text))
    except InputError as error:
        raise InputError(f"max-age: {error}") from None
    if not seconds:
        raise InputError("max-age: every run would be stale; give about three periods, such as 3h")
    return seconds


def _testing(given: Json, folder: Path) -> Testing:
    # Checked here, since the schema's messages would repeat a password.
    users = given["users"]
    if not users or not isinstance(users, dict):
        raise InputError("tests.users: add a user as 'NAME: HASH', or remove the tests section")
    for name, hashed in users.items():
        if not isinstance(name, str):
            raise InputError(f"tests.users: put the name that YAML read as {name} in quotes")
        if not re.fullmatch(_PASSWORD_HASH, str(hashed), re.A):
            raise InputError(
                f"tests.users: {name!a} needs a password hash, never the password; "
                "'udpmon site --hash-password' makes one"
            )
    if (given.get("via") == "local") != bool(given.get("station")):
        raise InputError(
            "tests: 'via: local' and 'station' (the one that this host is) go together"
        )
    verify = given.get("verify-tls", True)
    if isinstance(verify, str):
        verify = _path(verify, folder)
        if not Path(verify).is_file():
            raise InputError(f"tests.verify-tls: there is no file {verify}")
    per_hour = int(given.get("per-hour", DEFAULT_TESTS_PER_HOUR))
    return Testing(users, given.get("station"), per_hour, verify)
