"""What the headings of a CSV station list mean.

An unknown column is ignored with a note. It is refused only if its heading is a near miss of a
column that the list lacks, or if ignoring it could send traffic where or when none should go.
"""

from __future__ import annotations

import difflib
import re
from functools import lru_cache
from typing import Collection, NamedTuple, Sequence

from udpmon.base.errors import InputError, quoted
from udpmon.base.times import has_clock
from udpmon.network.reading import values
from udpmon.network.reading.listing import LATER_KEYS, STATION_KEYS, key_of

# The columns that make up a reservation or an observation, and the key that each one gives.
RESERVATION_COLUMNS = {
    "reservation-id": "id",
    "reservation-peer": "peer",
    "reservation-start": "start",
    "reservation-end": "end",
    "capacity": "capacity",
    "mtu": "mtu",
    "vlan": "vlan",
}
OBSERVING_COLUMNS = {"observing-start": "start", "observing-end": "end"}
COLUMNS = (*STATION_KEYS, *RESERVATION_COLUMNS, *OBSERVING_COLUMNS)
TIME_COLUMNS = tuple(key for key in COLUMNS if key.endswith(("-start", "-end")))

_START, _END = "(start|begin|from)s?(-time)?", "(end|stop|until|to)s?(-time)?"
# Other headings that always mean one of our columns.
_SYNONYMS = {
    "name": "station(-name)?",
    "code": "station-code",
    "host": "host-?name|perf-?sonar-host",
    "circuit-address": "circuit-ip(-address)?",
    "latitude": "lat",
    "longitude": "long?",
    "modes": r"((observing|obs|vdif)-)?modes?(-?\d+)?",
    "reservation-id": "reservation",
    "reservation-peer": "peer",
    "reservation-start": f"(reservation|reserved)-{_START}",
    "reservation-end": f"(reservation|reserved)-{_END}",
    "capacity": "(reservation|reserved|circuit)-capacity",
    "observing-start": f"(obs|observing|observation)-{_START}",
    "observing-end": f"(obs|observing|observation)-{_END}",
}
_WITHOUT_HYPHENS = {key.replace("-", ""): key for key in COLUMNS}
# Headings that stand in for a required column when the list has no such column.
_STAND_INS = {
    "name": "(site|telescope|antenna|observatory)(-name)?",
    "role": "(station-)?(type|kind)|station-role",
    "host": "(perf-?sonar-)?(node|server)|perf-?sonar|fqdn",
}
_REMARKS = ("note", "notes", "comment", "comments", "remarks")
_HARMLESS_UNITS = ("", "utc", "ut", "gmt", "deg", "degrees", "bytes", "optional", "required")
_LONGEST_HEADING = 100

_ABOUT_TIME = r"obs|reserv|circuit|quiet|window|book|start|(^|-)end\b"
_ONLY_ABOUT_TIME = (
    r"((obs|observ(ing|ations?)|reserv(ed|ations?)|circuit|quiet|windows?|book(ed|ings?)"
    r"|starts?|begin|from|ends?|stop|until|to|dates?|times?|day|period|utc?|\d+)(-|$))+"
)


class Column(NamedTuple):
    key: str
    unit: str  # What the heading has in brackets.


def is_header(cells: Sequence[str]) -> bool:
    """Whether a row names at least three of a station's main columns."""
    keys = {_column(cell).key for cell in cells if 0 < len(cell) < 40}
    if not re.match("#.", next(filter(None, cells), "")):  # A comment may use those words too.
        keys |= {key for key in _STAND_INS if any(re.fullmatch(_STAND_INS[key], k) for k in keys)}
    return len(keys & {"name", "role", "host", "code", "modes"}) >= 3


def read(
    row: str, headings: Sequence[str], body: Sequence[Sequence[str]], notes: list[str]
) -> dict[int, Column | None]:
    """The columns that have a heading, by position. None marks a column that is ignored."""
    columns: dict[int, Column | None] = {i: None for i, heading in enumerate(headings) if heading}
    named = {i: _column(headings[i]) for i in columns if not headings[i].startswith("#")}
    _use_stand_ins(row, headings, named)
    present = {column.key for column in named.values()}
    seen = set()
    for index, column in named.items():
        where = f"{row}, column {quoted(headings[index])}"
        if column.key in COLUMNS:
            if column.key in seen and column.key != "modes":
                raise InputError(f"{where}: there are two {column.key} columns; keep one")
            seen.add(column.key)
            columns[index] = _with_checked_unit(column, where)
        elif column.key not in _REMARKS:
            cells = {cells[index] for cells in body if index < len(cells)}
            doubt = _doubt(column.key, cells, [key for key in COLUMNS if key not in present])
            if doubt:
                raise InputError(f"{where} is unknown; {doubt} (a '#' before it has it ignored)")
            notes.append(f"{where} is unknown, and ignored")
    return columns


def near_miss(key: str, known: Collection[str]) -> str | None:
    """The known key that this one misspells, if any. Each word may have a slip of a letter."""
    for candidate in known:
        words, wanted = key.split("-"), candidate.split("-")
        if len(words) != len(wanted):
            words, wanted = ["".join(words)], ["".join(wanted)]
        # Altitude is no misspelling of latitude: a single word must start with the right letter.
        if (len(words) > 1 or key[:1] == candidate[:1]) and all(map(_is_slip, words, wanted)):
            return candidate
    return None


def _is_slip(word: str, wanted: str) -> bool:
    if abs(len(word) - len(wanted)) > (1 if len(wanted) < 8 else 2):
        return False
    alike = difflib.SequenceMatcher(None, word, wanted).ratio()
    return alike >= 0.8 or sorted(word) == sorted(wanted)


@lru_cache(maxsize=1000)
def _column(heading: str) -> Column:
    heading = heading[:_LONGEST_HEADING]
    parts = re.fullmatch(r"(.*?)\s*[(\[](.*)[)\]]", heading, re.DOTALL)
    key = key_of(parts[1] if parts else heading)
    key = _WITHOUT_HYPHENS.get(key) or next(
        (ours for ours, pattern in _SYNONYMS.items() if re.fullmatch(pattern, key)), key
    )
    return Column(key, parts[2].strip() if parts else "")


def _use_stand_ins(row: str, headings: Sequence[str], named: dict[int, Column]) -> None:
    for key, pattern in _STAND_INS.items():
        if any(column.key == key for column in named.values()):
            continue
        found = [index for index, column in named.items() if re.fullmatch(pattern, column.key)]
        if len(found) > 1:
            first, second = (quoted(headings[index]) for index in found[:2])
            raise InputError(
                f"{row}: either {first} or {second} could be each station's {key}; "
                f"rename one of them to {key!r}"
            )
        if found:
            named[found[0]] = named[found[0]]._replace(key=key)


def _with_checked_unit(column: Column, where: str) -> Column:
    """Keep a unit that the values need, drop a mere remark, and refuse one that may be a zone."""
    if column.unit.lower().strip("°") in _HARMLESS_UNITS:
        return column._replace(unit="")
    if column.key in ("capacity", "total-capacity", "latitude", "longitude"):
        return column
    if column.key in TIME_COLUMNS:
        raise InputError(
            f"{where}: {quoted(column.unit)} is not understood; remove it. Times are UTC unless "
            "they end in an offset such as +01:00"
        )
    return column._replace(unit="")


def _doubt(key: str, cells: Collection[str], missing: Collection[str]) -> str | None:
    """Why an unknown column cannot be ignored, if it cannot."""
    meant = near_miss(key, [each for each in missing if each not in LATER_KEYS])
    if meant:
        return f"did you mean {meant!r}?"
    if re.search(_ABOUT_TIME, key):
        plainly = re.fullmatch(_ONLY_ABOUT_TIME, key) and key != "circuit"
        if any(re.search(r"\d", cell) if plainly else has_clock(cell) for cell in cells):
            return (
                "its times could say when tests may or may not run, so name it one of "
                + ", ".join(TIME_COLUMNS)
            )
    about_circuit = "circuit-address" in missing and re.search("circuit|(data|test)-address", key)
    if about_circuit and any(map(values.looks_like_host, cells)):
        return "if test traffic goes to these addresses, name it 'circuit-address'"
    if "modes" in missing and "mode" in key and any(map(values.looks_like_mode, cells)):
        return "if these modes are to be tested, name it 'modes'"
    if "sends-to" in missing and re.match("send(s|ing)?-to-", key) and any(cells):
        return "if it limits where a station sends, name it 'sends-to'"
    return None
