"""A station list as text values, each with its place in the file. Both forms are read into this."""

from __future__ import annotations

import difflib
import re
import unicodedata
from dataclasses import dataclass, field
from typing import Callable, Collection, NamedTuple, TypeVar

from udpmon.base.errors import InputError, quoted
from udpmon.base.units import plain

T = TypeVar("T")

SETTINGS = (
    "version",
    "mesh",
    "period",
    "duration",
    "modes",
    "esmond",
    "logstash",
    "opensearch",
    "sqlite",
    "site",
    "grafana",
    "companions",
    "ip-version",
    "ip-tos",
    "data-port",
    "loss-warn",
    "loss-fail",
    "via",
    "schedules",
    "nsi-url",
    "nsi-provider",
    "nsi-requester",
)
STATION_KEYS = (
    "name",
    "code",
    "role",
    "host",
    "circuit-address",
    "latitude",
    "longitude",
    "modes",
    "sends-to",
    "total-capacity",
    "stp",
)
# An older sheet may use a word like these for its own ends, so a near miss of them is no fault.
LATER_KEYS = ("via", "schedules", "total-capacity", "stp")
NSI_KEYS = ("url", "provider", "requester")
RESERVATION_KEYS = ("id", "peer", "start", "end", "capacity", "mtu", "vlan")
OBSERVING_KEYS = ("start", "end")
LIST_KEYS = ("modes", "sends-to", "companions", "schedules")
ROLES = ("telescope", "correlator", "both")
LONGEST_VALUE = 10_000

# Letters that Unicode does not split into an ASCII letter and an accent.
_UNSPLIT_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "þ": "th"})


class Value(NamedTuple):
    text: str
    where: str


@dataclass
class Entry:
    """The settings, a station, a reservation or an observation. Empty values are left out."""

    where: str
    values: dict[str, Value] = field(default_factory=dict)
    reservations: list[Entry] = field(default_factory=list)
    observing: list[Entry] = field(default_factory=list)

    def put(self, key: str, value: Value) -> None:
        """Set a value. If the key has one already, the two are joined as items of a list."""
        earlier = self.values.get(key)
        if earlier:
            place = earlier.where.partition(" and ")[0]
            where = place if value.where == place else f"{place} and {value.where}"
            value = Value(f"{earlier.text}\n{value.text}", where)
        if len(value.text) > LONGEST_VALUE:
            raise InputError(
                f"{value.where}: {quoted(value.text)} is too long; the most is {LONGEST_VALUE:,}"
            )
        self.values[key] = value

    def lists(self, key: str, text: str) -> bool:
        """Whether the text has been put under this key before."""
        known = self.values[key].text if key in self.values else ""
        return f"\n{text.casefold()}\n" in f"\n{known.casefold()}\n"

    def get(self, key: str, parse: Callable[[str], T]) -> T | None:
        """The parsed value, if there is one. An error names the value's place in the file."""
        if key not in self.values:
            return None
        text, where = self.values[key]
        try:
            return parse(text)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None

    def need(self, key: str, parse: Callable[[str], T], example: str) -> T:
        value = self.get(key, parse)
        if value is None:
            raise InputError(f"{self.where}: {key} is missing; give one such as {example}")
        return value


@dataclass
class Listing:
    settings: Entry
    stations: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # What was ignored or assumed.


def clean(text: str) -> str:
    """Text without what editors add unseen: odd spaces, soft hyphens, decomposed accents."""
    if not text.isascii():
        invisible = {ord(c): None for c in set(text) if unicodedata.category(c) == "Cf"}
        text = unicodedata.normalize("NFC", text.translate(invisible))
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(line for line in lines if line)


def key_of(text: str) -> str:
    """A heading or key in the one spelling: 'Circuit Address' gives circuit-address."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", plain(text[:200]))
    key = "-".join(re.findall(r"[^\W_]+", spaced.lower()))
    return "opensearch" if key == "open-search" else key


def slug(name: str) -> str:
    """A name in lower-case ASCII letters, digits and hyphens; empty if it has none."""
    letters = unicodedata.normalize("NFKD", name.casefold().translate(_UNSPLIT_LETTERS))
    return "-".join(re.findall("[a-z0-9]+", re.sub("[\u0300-\u036f]", "", letters)))


def suggestion(word: str, known: Collection[str]) -> str:
    """The end of a message about a word that is not known."""
    close = difflib.get_close_matches(word[:200], known, n=1)
    if close:
        return f"did you mean {close[0]!r}?"
    return "use one of " + ", ".join(list(known)[:20]) + (", ..." if len(known) > 20 else "")
