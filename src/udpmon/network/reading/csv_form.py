"""The CSV form of a station list: settings, then a header row, then the stations."""

from __future__ import annotations

import csv
import difflib
import io
import re
from typing import NamedTuple

from udpmon.base.errors import InputError
from udpmon.network.reading.listing import (
    SETTINGS,
    STATION_KEYS,
    Entry,
    Listing,
    Value,
    clean,
    key_of,
    suggestion,
)

_RESERVATION = {
    "reservation-id": "id",
    "reservation-peer": "peer",
    "reservation-start": "start",
    "reservation-end": "end",
    "capacity": "capacity",
    "mtu": "mtu",
    "vlan": "vlan",
}
_OBSERVING = {"observing-start": "start", "observing-end": "end"}
COLUMNS = (*STATION_KEYS, *_RESERVATION, *_OBSERVING)
_OTHER_NAMES = {
    "station": "name",
    "station-name": "name",
    "station-code": "code",
    "hostname": "host",
    "host-name": "host",
    "perfsonar-host": "host",
    "perf-sonar-host": "host",
    "lat": "latitude",
    "lon": "longitude",
    "long": "longitude",
    "mode": "modes",
    "reservation": "reservation-id",
    "peer": "reservation-peer",
    **{name.replace("-", ""): name for name in COLUMNS},
}
_REMARKS = ("note", "notes", "comment", "comments", "remarks")
# Passing over a column with such a word in its heading could send traffic where none may go.
_WEIGHTY = re.compile(r"obs|reserv|circuit|address|quiet|window|book|start|end\b|mode|capac|send")
_HARMLESS_UNITS = ("", "utc", "ut", "gmt", "deg", "degrees", "bytes", "optional", "required")
# An open quote would swallow this, and every station before it.
_END = "end-of-file"
_NOTHING = ("-", "\u2013", "\u2014", "n/a", "#n/a", "null", "none")


class _Row(NamedTuple):
    number: int
    cells: list[str]


class _Column(NamedTuple):
    key: str
    unit: str


def read(text: str) -> Listing:
    rows = _rows(text)
    top = next(index for index, row in enumerate(rows) if _is_header(row.cells))
    listing = Listing(Entry("the rows above the header"))
    for row in rows[:top]:
        _read_setting(row, listing)
    columns = _columns(rows[top], listing)
    by_name: dict[str, Entry] = {}
    station = None
    for row in rows[top + 1 :]:
        if row.cells == rows[top].cells or _is_remark(row):
            station = None  # The rows of a station that is commented out belong to no other.
            continue
        values = _values(row, columns, len(rows[top].cells))
        if values:
            station = _add_row(f"row {row.number}", values, station, by_name, listing)
    return listing


def _rows(text: str) -> list[_Row]:
    """The rows with anything in them, split by the delimiter that yields a header."""
    failure = None
    for delimiter in ",;\t|":
        source = io.StringIO(f"{text}\n{_END}")
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [_Row(n, [_cell(c) for c in cells]) for n, cells in enumerate(reader, 1)]
        except csv.Error as error:
            failure = f"line {reader.line_num}: this is not valid CSV: {error}"
            continue
        if any(_is_header(row.cells) for row in rows):
            if rows[-1].cells != [_END]:
                raise InputError(
                    f"row {rows[-1].number}: a quote is never closed; remove or close it"
                )
            return [row for row in rows[:-1] if any(row.cells)]
    raise InputError(failure or "no row has the headings name, role and host; add a header row")


def _cell(text: str) -> str:
    text = clean(text)
    formula = re.fullmatch(r'="(.*)"', text)
    # These are the two ways to make a spreadsheet take a value as text.
    return formula.group(1) if formula else re.sub(r"^'(?=[^']*$)", "", text)


def _is_header(cells: list[str]) -> bool:
    if len(cells) < 3:
        return False
    keys = {_column(cell).key for cell in cells if len(cell) < 40}
    return len(keys & {"name", "role", "host", "code", "modes"}) >= 3


def _is_remark(row: _Row) -> bool:
    return next(cell for cell in row.cells if cell).startswith("#")


def _column(heading: str) -> _Column:
    parts = re.fullmatch(r"(.*?)\s*[(\[](.*)[)\]]", heading, re.DOTALL)
    key = key_of(parts.group(1) if parts else heading)
    return _Column(_OTHER_NAMES.get(key, key), parts.group(2).strip() if parts else "")


def _read_setting(row: _Row, listing: Listing) -> None:
    name, *values = (cell for cell in row.cells if cell)
    key, where = key_of(name), f"row {row.number}"
    if _is_remark(row) or re.fullmatch("(?i)sep=.?", name):
        return
    if key in listing.settings.values:
        raise InputError(f"{where}: {key} is given twice; keep one")
    if key in SETTINGS:
        if values:
            listing.settings.values[key] = Value("\n".join(values), f"{where}, {key}")
        else:
            listing.notes.append(f"{where}: {key} has no value, and is ignored")
    elif values and difflib.get_close_matches(key, SETTINGS, cutoff=0.75):
        raise InputError(f"{where}: the setting {name!r} is unknown; {suggestion(key, SETTINGS)}")
    elif not values and key_of(re.split("[:=]", name)[0]) in SETTINGS:
        raise InputError(f"{where}: put the name and the value of {name!r} in two cells")
    elif values:
        listing.notes.append(f"{where} is taken for a title: {name!r} is not a setting")


def _columns(header: _Row, listing: Listing) -> dict[int, _Column | None]:
    """The columns that have a heading, by position. None is one to pass over."""
    columns: dict[int, _Column | None] = {}
    for index, heading in enumerate(header.cells):
        column, where = _column(heading), f"row {header.number}, column {heading!r}"
        if not heading:
            continue
        columns[index] = None
        if heading.startswith("#") or column.key in _REMARKS:
            continue
        if column.key not in COLUMNS:
            if _WEIGHTY.search(column.key) or difflib.get_close_matches(
                column.key, COLUMNS, 1, 0.7
            ):
                hint = suggestion(column.key, COLUMNS)
                raise InputError(f"{where} is unknown; {hint} (a '#' before it has it ignored)")
            listing.notes.append(f"{where} is unknown, and ignored")
            continue
        if any(other and other.key == column.key for other in columns.values()):
            raise InputError(f"{where}: there are two {column.key} columns; keep one")
        if column.unit.lower().strip("°") in _HARMLESS_UNITS:
            column = column._replace(unit="")
        elif column.key not in ("capacity", "latitude", "longitude"):
            raise InputError(
                f"{where}: {column.unit!r} is not understood; remove it. Times are UTC unless "
                "they end in an offset such as +01:00"
            )
        columns[index] = column
    return columns


def _values(row: _Row, columns: dict[int, _Column | None], width: int) -> dict[str, Value]:
    values = {}
    for index, text in enumerate(row.cells):
        if not text or text.lower() in _NOTHING:
            continue
        # Columns before the first heading are row numbers.
        if index not in columns and index > min(columns):
            hint = "put quotes round a value that contains the delimiter"
            raise InputError(
                f"row {row.number}: {text!r} stands under no heading; "
                + (hint if index >= width else "give its column one, or 'notes'")
            )
        column = columns.get(index)
        if column:
            unit = f" {column.unit}" if column.unit and text[-1].isdigit() else ""
            values[column.key] = Value(text + unit, f"row {row.number}, {column.key}")
    return values


def _add_row(
    where: str,
    values: dict[str, Value],
    previous: Entry | None,
    by_name: dict[str, Entry],
    listing: Listing,
) -> Entry:
    """Start a station, or add this row's reservation and observation to one above."""
    own = {key: values[key] for key in STATION_KEYS if key in values}
    reservation = {key: values[name] for name, key in _RESERVATION.items() if name in values}
    observing = {key: values[name] for name, key in _OBSERVING.items() if name in values}
    name = own["name"].text.casefold() if "name" in own else None
    station = by_name.get(name) if name else previous
    if station is None or not (reservation or observing) or not _agrees(own, station):
        station = Entry(where, own)
        listing.stations.append(station)
        by_name.setdefault(name or "", station)
    if reservation:
        station.reservations.append(Entry(where, reservation))
    if observing:
        station.observing.append(Entry(where, observing))
    return station


def _agrees(own: dict[str, Value], station: Entry) -> bool:
    return all(
        key in station.values and value.text.casefold() == station.values[key].text.casefold()
        for key, value in own.items()
    )
