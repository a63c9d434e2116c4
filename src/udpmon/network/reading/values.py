"""Single values of a station list. Each parser takes the text and raises InputError."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Callable, Collection
from urllib.parse import urlsplit

from udpmon.base.errors import InputError
from udpmon.base.hosts import canonical_host, canonical_node
from udpmon.model.modes import parse_mode
from udpmon.network.reading.listing import plain, suggestion

_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12}
_GROUPED = re.compile(r"\d{1,3}([ ,.'\u2019])\d{3}(?:\1\d{3})*")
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
    """A name. It ends up in files that other programs expand or show as HTML."""
    name = " ".join(text.split())
    bad = re.search(r"[<>{}\\\"|$%]", name)
    if bad or not name.isprintable():
        what = repr(bad.group()) if bad else "a control character"
        raise InputError(f"{name!r} has {what} in it; remove that")
    if "\ufffd" in name or re.search("[\xc2\xc3][\x80-\xbf]", name):
        raise InputError(f"{name!r} has been through a wrong encoding; type it again")
    if len(name) > 64:
        raise InputError(f"{name!r} is longer than 64 characters; shorten it")
    return name


def code(text: str) -> str:
    if not re.fullmatch("[A-Za-z][A-Za-z0-9]", text):
        raise InputError(f"{text!r} is not a two-letter station code, such as Ef")
    return text.capitalize()


def one_of(known: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        word = plain(text).lower()
        if word not in known:
            raise InputError(f"{text!r} is unknown; {suggestion(word, known)}")
        return word

    return parse


def flag(text: str) -> bool:
    return one_of(("yes", "true", "no", "false"))(text) in ("yes", "true")


def modes(text: str) -> tuple[str, ...]:
    """Standard spellings, slowest first."""
    found = {parse_mode(word).name for item in words(plain(text)) for word in item.split()}
    return tuple(sorted(found, key=mode_order))


def mode_order(name: str) -> tuple[Fraction, str]:
    return parse_mode(name).data_bps, name


def host(text: str) -> str:
    return canonical_host(plain(text))


def host_and_node(text: str) -> tuple[str, str]:
    """The host, and the same as pScheduler wants it: IPv6 in brackets, with any port."""
    node = canonical_node(plain(text))
    return canonical_host(re.sub(r":\d+$", "", node)), node


def url(text: str) -> str:
    """An address that may be published, and that MaDDash can pass on without a shell."""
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
        raise InputError(f"{text!r} is not a plain URL such as https://archive.example.net/path")
    return parts._replace(netloc=parts.netloc.lower()).geturl()


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(written: str) -> int:
        text = plain(written)
        digits = (
            re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else re.sub(r"[.,]0+$", "", text)
        )
        if not re.fullmatch(r"[0-9]{1,9}", digits) or not low <= int(digits) <= high:
            raise InputError(f"{written!r} is not a whole number from {low} to {high}")
        return int(digits)

    return parse


def ratio(written: str) -> float:
    parts = re.fullmatch(rf"({_DECIMAL}) ?(%?)", plain(written).lower())
    value = _fraction(parts[1]) / (100 if parts[2] else 1) if parts else -1
    if not 0 <= value <= 1:
        raise InputError(f"{written!r} is not a ratio from 0 to 1, such as 0.001 or 0.1 %")
    return float(value)


def capacity(written: str) -> int:
    """Bit/s, from 10G, 2,5 Gbit/s or 1 100 Mbps."""
    parts = re.fullmatch(
        r"(.*\d) ?([kKmMgGtT]?)(?:(?i:bits?(?:/s(?:ec)?|ps)?)|b/s|bps|b)?", plain(written)
    )
    number = parts[1].lower() if parts else ""
    grouped = _GROUPED.fullmatch(number)
    if grouped and number.count(",") == 1:
        raise InputError(
            f"in {written!r} the comma could be a decimal comma or mark thousands; "
            f"write {number.replace(',', '.')} or {number.replace(',', '')}"
        )
    if grouped and number.count(".") != 1:
        number = re.sub(r"\D", "", number)
    if not parts or not re.fullmatch(_DECIMAL, number):
        raise InputError(f"{written!r} is not a rate in bit/s, such as 10G or 2.5 Gbit/s")
    rate = round(_fraction(number) * _PREFIXES[parts[2].lower()])
    if not 10**6 <= rate <= 10**13:
        raise InputError(f"{written!r} would be {rate} bit/s; check the unit, as in 10G or 1100M")
    return rate


def latitude(text: str) -> float:
    return _angle(text, "ns", 90)


def longitude(text: str) -> float:
    return _angle(text, "ew", 180)


def _angle(written: str, sides: str, limit: int) -> float:
    text = plain(written.replace("\u00ba", "°")).lower()
    side = next((letter for letter in (text[:1], text[-1:]) if letter in sides), "")
    parts = _ANGLE.fullmatch(text.strip(side + " "))
    if parts and not (side and parts["sign"]):
        degrees, minutes, seconds = (_fraction(parts[name] or "0") for name in "dms")
        size = degrees + minutes / 60 + seconds / 3600
        if size <= limit and max(minutes, seconds) < 60:
            return round(float(-size if parts["sign"] == "-" or side == sides[1] else size), 6)
    raise InputError(
        f"{written!r} is not an angle from -{limit} to {limit} degrees, such as 50.525"
    )


def _fraction(number: str) -> Fraction:
    return Fraction(number.replace(",", "."))
