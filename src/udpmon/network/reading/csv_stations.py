"""The rows below the header of a CSV station list.

A row starts a station, or adds a mode, a reservation or an observation to a station above it.
Comments, subheadings and footers are ignored.
"""

from __future__ import annotations

import re
from typing import Mapping, NamedTuple

from udpmon.base.errors import InputError, quoted
from udpmon.network.reading import values
from udpmon.network.reading.headings import (
    OBSERVING_COLUMNS,
    RESERVATION_COLUMNS,
    TIME_COLUMNS,
    Column,
    near_miss,
)
from udpmon.network.reading.listing import LIST_KEYS, ROLES, STATION_KEYS, Entry, Listing, Value

_EMPTY_MARKS = ("", "-", "\u2013", "\u2014", "n/a", "#n/a", "null", "none")
_SUBHEADING = r"(?is).*(\b(telescopes|correlators|stations|antennas|sites)\b.*|:)"


class Row(NamedTuple):
    number: int
    cells: list[str]

    @property
    def where(self) -> str:
        return f"row {self.number}"

    @property
    def first_cell(self) -> str:
        return next(cell for cell in self.cells if cell)

    @property
    def is_comment(self) -> bool:
        return self.first_cell.startswith("#")


def read_stations(
    header: Row, columns: Mapping[int, Column | None], body: list[Row], listing: Listing
) -> None:
    """Add the stations to the listing, with a note for each row that might have been one."""
    rows = [(row, _entry(row, columns)) for row in body]
    footer_start = _footer_start(rows)
    by_name: dict[str, Entry] = {}
    station = None
    for index, (row, entry) in enumerate(rows):
        if row.is_comment or row.cells == header.cells:
            if row.is_comment and _has_station_data(entry):
                listing.notes.append(
                    f"{row.where} is ignored, because {quoted(row.first_cell)} starts with '#'; "
                    "remove the '#' to have it tested"
                )
            # The rows that follow a commented-out station must not join the station above it.
            station = None
        elif index >= footer_start and not _continues(entry, station, by_name):
            listing.notes.append(f"{row.where} is taken for a footer: {quoted(row.first_cell)}")
            station = None
        elif _is_subheading(row, entry) and not _continues(entry, station, by_name):
            listing.notes.append(f"{row.where} is taken for a title: {quoted(row.first_cell)}")
            station = None
        else:
            _refuse_stray_cells(row, columns, len(header.cells))
            if entry.values:
                station = _add(entry, station, by_name, listing)


def _entry(row: Row, columns: Mapping[int, Column | None]) -> Entry:
    """A row's values, by the keys of their columns."""
    entry = Entry(row.where)
    for index, text in enumerate(row.cells):
        column = columns.get(index)
        if column and text.lower() not in _EMPTY_MARKS:
            unit = f" {column.unit}" if column.unit and text[-1].isdigit() else ""
            entry.put(column.key, Value(text + unit, f"{row.where}, {column.key}"))
    return entry


def _refuse_stray_cells(row: Row, columns: Mapping[int, Column | None], width: int) -> None:
    # Cells to the left of the first heading are row numbers.
    first = next(iter(columns))
    for index, text in enumerate(row.cells[first:], first):
        if index not in columns and text.lower() not in _EMPTY_MARKS:
            advice = "give its column one, such as 'notes'"
            if index >= width:
                advice = f"put quotes round a value that contains the delimiter, or {advice}"
            raise InputError(f"{row.where}: {quoted(text)} stands under no heading; {advice}")


def _has_station_data(entry: Entry) -> bool:
    """Whether any cell holds what its column is for. A name is no sign: any text can be one."""
    texts = {key: value.text.lstrip("# ") for key, value in entry.values.items()}
    return bool(
        near_miss(texts.get("role", "").lower(), ROLES)
        or re.fullmatch("[A-Za-z][A-Za-z0-9]", texts.get("code", ""))
        or values.looks_like_mode(texts.get("modes", ""))
        or any(values.looks_like_host(texts.get(key, "")) for key in ("host", "circuit-address"))
        or any(re.search(r"\d\D+\d", texts.get(key, "")) for key in TIME_COLUMNS)
        or all(key in texts for key in ("name", "role", "host", "modes"))
    )


def _footer_start(rows: list[tuple[Row, Entry]]) -> int:
    """The index of the row after the last one with a station's data."""
    for index in reversed(range(len(rows))):
        row, entry = rows[index]
        if not row.is_comment and _has_station_data(entry):
            return index + 1
    return len(rows)


def _is_subheading(row: Row, entry: Entry) -> bool:
    alone = sum(map(bool, row.cells)) == 1 and bool(entry.values)
    return alone and re.fullmatch(_SUBHEADING, row.first_cell) is not None


def _continues(entry: Entry, previous: Entry | None, by_name: Mapping[str, Entry]) -> bool:
    """Whether a row belongs to a station above: it has that name, or no name but more details."""
    if "name" in entry.values:
        return entry.values["name"].text.casefold() in by_name
    details = (*RESERVATION_COLUMNS, *OBSERVING_COLUMNS, *LIST_KEYS)
    return previous is not None and any(key in details for key in entry.values)


def _add(row: Entry, previous: Entry | None, by_name: dict[str, Entry], listing: Listing) -> Entry:
    """Start a station with this row, or add the row to the station that it continues."""
    own = {key: row.values[key] for key in STATION_KEYS if key in row.values}
    reservation, observing = (
        {key: row.values[column] for column, key in columns.items() if column in row.values}
        for columns in (RESERVATION_COLUMNS, OBSERVING_COLUMNS)
    )
    lists = {key: value for key, value in own.items() if key in LIST_KEYS}
    name = own["name"].text.casefold() if "name" in own else None
    station = by_name.get(name) if name else previous
    if station and (reservation or observing or lists) and _agrees(own, station):
        _add_lists(lists, station)
    else:
        station = Entry(row.where, own)
        listing.stations.append(station)
        by_name.setdefault(name or "", station)
    if reservation:
        station.reservations.append(Entry(row.where, reservation))
    if observing:
        station.observing.append(Entry(row.where, observing))
    return station


def _add_lists(lists: Mapping[str, Value], station: Entry) -> None:
    """Add a further row's modes or receivers. A row that adds to both is ambiguous."""
    new = {key: value for key, value in lists.items() if not station.lists(key, value.text)}
    if len(new) > 1:
        raise InputError(
            f"{new['modes'].where}: this row has other modes and other receivers than "
            f"{station.where}, but a station sends each of its modes to all of its receivers; "
            "give the receivers once, and limit a receiver by its own modes"
        )
    for key, value in new.items():
        station.put(key, value)


def _agrees(own: Mapping[str, Value], station: Entry) -> bool:
    """Whether a row repeats the station's own values, apart from lists, which it may add to."""
    return all(
        key in station.values and value.text.casefold() == station.values[key].text.casefold()
        for key, value in own.items()
        if key not in LIST_KEYS
    )
