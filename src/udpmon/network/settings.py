"""The settings of a station list, which hold for the whole mesh."""

from __future__ import annotations

import zlib
from typing import Callable
from urllib.parse import urlsplit

from udpmon.base.errors import InputError, quoted
from udpmon.base.hosts import as_address
from udpmon.base.units import parse_ratio
from udpmon.network.model import Provider, Settings
from udpmon.network.reading import values
from udpmon.network.reading.listing import NSI_KEYS, Entry, slug

FORMAT_VERSION = 1
DEFAULT_PERIOD_S = 3600
DEFAULT_DURATION_S = 30
COMPANIONS = ("latency", "trace", "tcp")

_OPTIONS: dict[str, Callable[[str], object]] = {
    "ip-version": lambda text: int(values.one_of(("4", "6"))(text)),
    "ip-tos": values.whole(0, 255),
    "data-port": values.whole(1024, 65535),
    "loss-warn": parse_ratio,
    "loss-fail": parse_ratio,
}


def parse(entry: Entry) -> Settings:
    entry.get("version", _version)
    companions = entry.get("companions", _companions)
    options = {key: entry.get(key, read) for key, read in _OPTIONS.items() if key in entry.values}
    name = entry.get("mesh", values.label) or "VLBI"
    return Settings(
        id=slug(name) or f"mesh-{zlib.crc32(name.encode()):08x}",
        name=name,
        period_s=entry.get("period", _period) or DEFAULT_PERIOD_S,
        duration_s=entry.get("duration", values.seconds) or DEFAULT_DURATION_S,
        archives=_archives(entry),
        site_url=entry.get("site", _base_url),
        grafana_url=entry.get("grafana", _base_url),
        companions=("latency", "trace") if companions is None else companions,
        options=options,
        via=entry.get("via", values.one_of(("pscheduler", "serve"))) or "pscheduler",
        nsi=_provider(entry),
        schedules=tuple(entry.get("schedules", values.words) or ()),
    )


def _provider(entry: Entry) -> Provider | None:
    if not any(f"nsi-{key}" in entry.values for key in NSI_KEYS):
        return None
    return Provider(
        entry.need("nsi-url", _provider_url, "https://nsi.example.net/NSI/services/CS2"),
        entry.need("nsi-provider", values.urn, "urn:ogf:network:example.net:2027:nsa"),
        entry.need("nsi-requester", values.urn, "urn:ogf:network:example.org:2027:nsa"),
    )


def _provider_url(text: str) -> str:
    parts = urlsplit(values.url(text))
    address = as_address(parts.hostname or "")
    on_loopback = address.is_loopback if address else parts.hostname == "localhost"
    if parts.scheme == "http" and not on_loopback:
        raise InputError(f"{quoted(text)} is plain HTTP, which is for loopback only; use https")
    return parts.geturl()


def _version(text: str) -> None:
    if values.whole(1, 1000)(text) != FORMAT_VERSION:
        raise InputError(f"this udpmon reads version {FORMAT_VERSION} of the format; upgrade it")


def _period(text: str) -> int:
    period_s = values.seconds(text)
    if not 60 <= period_s <= 7 * 86400:
        raise InputError(f"{quoted(text)} is {period_s} s; give from 1min to 7d, such as 1h")
    return period_s


def _companions(text: str) -> tuple[str, ...]:
    parse_word = values.one_of((*COMPANIONS, "none"))
    given = {parse_word(word) for item in values.words(text) for word in item.split()}
    return tuple(name for name in COMPANIONS if name in given)


def _archives(entry: Entry) -> dict[str, str]:
    found = {
        "esmond": entry.get("esmond", _esmond_url),
        "logstash": entry.get("logstash", _logstash_url),
        "opensearch": entry.get("opensearch", _opensearch_url),
        "sqlite": "" if entry.get("sqlite", values.flag) else None,
    }
    return {kind: url for kind, url in found.items() if url is not None}


def _base_url(text: str) -> str:
    return values.url(text).rstrip("/")


def _esmond_url(text: str) -> str:
    """An esmond's URL. The usual path is added if there is none; readers know esmond by it."""
    url = _base_url(text)
    if url.count("/") == 2:
        return f"{url}/esmond/perfsonar/archive/"
    if "/esmond" not in urlsplit(url).path:
        raise InputError(f"{quoted(text)} is not like https://HOST/esmond/perfsonar/archive/")
    return f"{url}/"


def _opensearch_url(text: str) -> str:
    url = _base_url(text)
    if "/esmond" in urlsplit(url).path:
        raise InputError(f"{quoted(text)} is the URL of an esmond; give it as the esmond setting")
    return url


def _logstash_url(text: str) -> str:
    url = _base_url(text)
    return url + "/logstash" if url.count("/") == 2 else url
