"""The site's configuration file."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Mapping
from urllib.parse import urlsplit

import yaml

from udpmon.base import schema, textfile, yamlfile
from udpmon.base.errors import InputError, quoted, warn
from udpmon.base.hosts import as_address
from udpmon.base.jsonio import Json
from udpmon.base.units import parse_duration

DEFAULT_LISTEN = ("127.0.0.1", 8233)
DEFAULT_TESTS_PER_HOUR = 20

_MOST_WARNINGS = 20
_PASSWORD_HASH = r"(pbkdf2:sha(256|512):[1-9]\d*|scrypt:\d+:\d+:\d+)\$\w+\$[0-9a-f]{64,}"


@dataclass(frozen=True)
class Testing:
    """Who may start tests, and how they are run."""

    users: Mapping[str, str]  # name: password hash
    local_station: str | None = None  # With none, tests run through pScheduler.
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
        """Whether only this host can connect."""
        address = as_address(self.listen[0])
        return address is not None and address.is_loopback

    @property
    def encrypted(self) -> bool:
        return (self.url or "").startswith("https://")


def read(path: str) -> Config:
    try:
        text, notes = textfile.read(path)
        root = yamlfile.compose(text)
        if not isinstance(root, yaml.MappingNode):
            raise InputError("expected lines of 'key: value', starting with 'schema: 1'")
        given = _mapping(root, notes)
        for note in notes[:_MOST_WARNINGS]:
            warn(f"{path}: {note}")
        if "schema" not in given and not given.keys() - schema.read("site")["properties"].keys():
            raise InputError("add the line 'schema: 1', which gives the version of the format")
        schema.check("site", given, "the file")
        return _config(given, Path(path).resolve().parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _mapping(node: yaml.MappingNode, notes: list[str]) -> Json:
    """A mapping's keys and values. A repeated key adds a note, and its last value counts."""
    inherited: Json = {}
    own: Json = {}
    for key_node, value in node.value:
        key, where = key_node.value, yamlfile.where(key_node)
        if not isinstance(key, str):
            raise InputError(f"{where}: a key must be a plain word")
        if key == "<<":
            for base in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(base, yaml.MappingNode):
                    raise InputError(f"{where}: '<<' must name a set of keys")
                inherited.update(_mapping(base, notes))
            continue
        if key in own:
            notes.append(f"{where}: {quoted(key)} is given twice, and only the last one counts")
        own[key] = _value(key, value, notes)
    return {**inherited, **own}


def _value(key: str, node: yaml.Node, notes: list[str]) -> object:
    """A value as text, so that the station On stays a word. Only three keys take anything else."""
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, notes)
    if isinstance(node, yaml.SequenceNode):
        raise InputError(f"{yamlfile.where(node)}: {quoted(key)} takes no list; remove - or [ ]")
    if yamlfile.is_null(node):
        return None
    if key == "verify-tls" and node.tag.endswith(":bool"):
        return node.value.lower() in ("true", "yes", "on")
    if key in ("schema", "per-hour") and re.fullmatch(r"\+?[0-9][0-9_]{0,17}(\.0*)?", node.value):
        return int(node.value.partition(".")[0].replace("_", ""))
    return node.value


def parse_listen(text: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[(.*)\]|([^:]*))(?::([0-9]{1,5}))?", text.strip())
    host = (found[1] or found[2]) if found else ""
    address = as_address("127.0.0.1" if host == "localhost" else host or "")
    port = int(found[3]) if found and found[3] else DEFAULT_LISTEN[1]
    if address is None or port > 65535:
        raise InputError(
            f"listen: {quoted(text)} is not ADDRESS:PORT, like 127.0.0.1:8233 or [::1]:8233"
        )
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
    try:
        return str(folder / Path(text).expanduser())
    except (RuntimeError, ValueError):
        raise InputError(f"{quoted(text)} starts with the home folder of an unknown user") from None


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[\w.~-]+)*/?", text, re.A):
        raise InputError(
            f"url: {quoted(text)} is not an address like https://ps.example.net/udpmon"
        )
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
    # The users are checked here and not by the schema, whose messages would repeat a password.
    users = given["users"]
    if not users or not isinstance(users, dict):
        raise InputError("tests.users: add a user as 'NAME: HASH', or remove the tests section")
    for name, hashed in users.items():
        if not re.fullmatch(_PASSWORD_HASH, str(hashed), re.A):
            raise InputError(
                f"tests.users: {quoted(name)} needs a password hash, never the password; "
                "'udpmon site --hash-password' makes one"
            )
    if (given.get("via") == "local") != bool(given.get("station")):
        raise InputError(
            "tests: 'via: local' and 'station' (the one that this host is) go together"
        )
    verify = given.get("verify-tls", True)
    if isinstance(verify, str):
        verify = _path(verify, folder)
        if not os.path.isfile(verify):
            raise InputError(f"tests.verify-tls: there is no file {verify}")
    per_hour = int(given.get("per-hour", DEFAULT_TESTS_PER_HOUR))
    return Testing(users, given.get("station"), per_hour, verify)
