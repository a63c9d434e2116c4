"""Single values of a station list. Each parser takes the text and raises InputError."""

from __future__ import annotations

import re
import time
from fractions import Fraction
from functools import lru_cache
from typing import Callable, Collection, Iterable
from urllib.parse import urlsplit

from udpmon.base import units
from udpmon.base.errors import InputError, quoted
from udpmon.base.hosts import canonical_host, canonical_node
from udpmon.base.times import day_comes_first, parse_time
from udpmon.base.units import plain
from udpmon.model.modes import parse_mode
from udpmon.network.reading.listing import suggestion

_DECIMAL = r"(?:\d{1,15}(?:[.,]\d{1,20})?|[.,]\d{1,20})(?:e[+-]?\d\d?)?"
_ANGLE = re.compile(
    rf"(?P<sign>[+-]?) ?(?P<d>{_DECIMAL}) ?(?:(?:°|deg|:| ) ?"
    r"(?:(?P<m>\d\d?(?:[.,]\d+)?) ?['\u2019\u2032:]? ?"
    r"(?:(?P<s>\d\d?(?:[.,]\d+)?) ?(?:[\"\u201d]|['\u2032]{2})?)?)?)?"
)


def words(text: str) -> list[str]:
    """The items of a list in one cell, each once."""
    items = (item.strip() for item in re.split(r"[,;|\n]", text))
    return list(dict.fromkeys(item for item in items if item))


def label(text: str) -> str:
    """A name, without the characters that pSConfig would expand or MaDDash show as HTML."""
    name = " ".join(text.split())
    bad = re.search(r"[<>{}\\\"|$%]", name)
    if bad or not name.isprintable():
        what = repr(bad.group()) if bad else "a control character"
        raise InputError(f"{quoted(name)} has {what} in it; remove that")
    if "\ufffd" in name or re.search("[\xc2\xc3][\x80-\xbf]", name):
        raise InputError(f"{quoted(name)} has been through a wrong encoding; type it again")
    if len(name) > 64:
        raise InputError(f"{quoted(name)} is longer than 64 characters; shorten it")
    return name


def code(text: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]", text):
        raise InputError(f"{quoted(text)} is not a two-letter station code, such as Ef")
    return text.capitalize()


def one_of(known: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        word = plain(text).lower()
        if word not in known:
            raise InputError(f"{quoted(text)} is unknown; {suggestion(word, known)}")
        return word

    return parse


def flag(text: str) -> bool:
    return one_of(("yes", "true", "no", "false"))(text) in ("yes", "true")


def modes(text: str) -> tuple[str, ...]:
    """Standard spellings, slowest first."""
    found = {parse_mode(word).name for item in words(plain(text)) for word in item.split()}
    return tuple(sorted(found, key=mode_order))


def looks_like_mode(text: str) -> bool:
    return re.search(r"(?i)(vdif|mark5b)\w*-\d", plain(text)) is not None


def looks_like_host(text: str) -> bool:
    """Whether the text is an IP address or a name with a dot, as no date or remark is."""
    try:
        return re.search("[.:]", host_and_node(text)[0]) is not None
    except InputError:
        return False


@lru_cache(maxsize=1000)
def mode_order(name: str) -> tuple[Fraction, str]:
    return parse_mode(name).data_bps, name


def host(text: str) -> str:
    return canonical_host(plain(text))


def host_and_node(text: str) -> tuple[str, str]:
    """The host, and the same as pScheduler wants it: IPv6 in brackets, with any port."""
    node = canonical_node(plain(text))
    return canonical_host(re.sub(r":\d+$", "", node)), node


def url(text: str) -> str:
    """A URL with no secret, since it is published, and no character that a shell would expand."""
    if "@" in text or "?" in text:
        raise InputError(
            "a URL here is published, so it may hold no user, password or query; "
            "credentials belong in a file on each host"
        )
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[A-Za-z0-9:/._~\[\]-]+", text):
        raise InputError(
            f"{quoted(text)} is not a plain URL such as https://archive.example.net/path"
        )
    return parts._replace(netloc=parts.netloc.lower()).geturl()


def urn(text: str) -> str:
    """The name of an NSI agent."""
    if not re.fullmatch(r"[!-~]{1,500}", text):
        raise InputError(f"{quoted(text)} is not a name such as urn:ogf:network:example.net:2027")
    return text


def whole(low: int, high: int) -> Callable[[str], int]:
    """A parser of whole numbers in a range. A spreadsheet may write 9000 as 9,000 or 9000.0."""

    def parse(written: str) -> int:
        digits = re.sub(r"[.,]0+$", "", units.without_grouping(units.tidied(written)))
        if not re.fullmatch(r"[0-9]{1,9}", digits) or not low <= int(digits) <= high:
            raise InputError(f"{quoted(written)} is not a whole number from {low} to {high}")
        return int(digits)

    return parse


def mtu(written: str) -> int:
    """Bytes. An MTU has no fraction, so 9.000 and 9,000 are both 9000."""
    size = units.parse_size(units.without_grouping(units.tidied(written)))
    if not 576 <= size <= 65535:
        raise InputError(f"{quoted(written)} is not a whole number from 576 to 65535")
    return size


def capacity(written: str) -> int:
    """Bit/s. A rate that no circuit has was probably written without its unit."""
    rate = units.parse_rate(written)
    if not 10**6 <= rate <= 10**13:
        raise InputError(
            f"{quoted(written)} would be {rate} bit/s; check the unit, as in 10G or 1100M"
        )
    return rate


def seconds(written: str) -> int:
    """A duration in whole seconds. Letter case does not matter in a list, so 5M is 5 minutes."""
    length = units.parse_duration(written.lower())
    # A spreadsheet may write 2000 as 2.000.
    if length < 1 or length.denominator != 1 or re.search(r"[1-9]\d*\.\d{3}(?!\d)", written):
        raise InputError(
            f"{quoted(written)} is not a whole number of seconds; write it like 30s, 20min or 1h"
        )
    return int(length)


class Calendar:
    """Reads the times of one list, in UTC. Its other dates settle one such as 03/04/2027."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._day_first = day_comes_first(texts)

    def start(self, text: str) -> float:
        return self._time(text, needs_clock=False)

    def end(self, text: str) -> float:
        return self._time(text, needs_clock=True)

    def _time(self, text: str, needs_clock: bool) -> float:
        unix = parse_time(text, assume_utc=True, needs_clock=needs_clock, day_first=self._day_first)
        if not 2000 <= time.gmtime(unix).tm_year <= 2200:
            raise InputError(f"in {quoted(text)} the year is not from 2000 to 2200; check it")
        return unix // 1


def latitude(text: str) -> float:
    return _angle(text, "ns", 90)


def longitude(text: str) -> float:
    return _angle(text, "ew", 180)


def _angle(written: str, sides: str, limit: int) -> float:
    text = units.tidied(written.replace("\u00ba", "°")).lower()
    side = next((letter for letter in (text[:1], text[-1:]) if letter in sides), "")
    parts = _ANGLE.fullmatch(text.strip(side + " "))
    if parts and not (side and parts["sign"]):
        degrees, minutes, seconds = (_fraction(parts[name] or "0") for name in "dms")
        size = degrees + minutes / 60 + seconds / 3600
        if size <= limit and max(minutes, seconds) < 60:
            return round(float(-size if parts["sign"] == "-" or side == sides[1] else size), 6)
    raise InputError(
        f"{quoted(written)} is not an angle from -{limit} to {limit} degrees, such as 50.525"
    )


def _fraction(number: str) -> Fraction:
    return Fraction(number.replace(",", "."))
