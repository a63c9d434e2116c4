"""The CSV form of a station list: settings, then a header row, then the stations."""

from __future__ import annotations

import csv
import io
import re
from typing import NamedTuple

from udpmon.base.errors import InputError, quoted
from udpmon.base.units import plain
from udpmon.network.reading import headings
from udpmon.network.reading.csv_stations import Row, read_stations
from udpmon.network.reading.listing import (
    LATER_KEYS,
    SETTINGS,
    Entry,
    Listing,
    Value,
    clean,
    key_of,
)

MOST_LINES = 1_100_000  # A spreadsheet may save all of its 1,048,576 rows, empty or not.
MOST_CELLS = 50_000  # Empty cells are not counted.
MOST_COLUMNS = 1000

# This line is added after the text. If it does not come back as a row, a quote was left open.
_LAST_LINE = "end-of-file"
_HEADER_WORDS = "(?i)role|host|code|mode|type|kind"


class _Sheet(NamedTuple):
    above: list[Row]
    header: Row
    body: list[Row]


def read(text: str) -> Listing:
    if text.count("\n") > MOST_LINES:
        raise InputError(f"has over {MOST_LINES:,} lines; remove the empty ones")
    above, header, body = _split(text)
    listing = Listing(Entry("the rows above the header"))
    for row in above:
        _read_setting(row, listing)
    if len(header.cells) > MOST_COLUMNS:
        raise InputError(f"{header.where} has over {MOST_COLUMNS:,} columns; remove some")
    filled = [row.cells for row in body if not row.is_comment and row.cells != header.cells]
    columns = headings.read(header.where, header.cells, filled, listing.notes)
    read_stations(header, columns, body, listing)
    return listing


def _split(text: str) -> _Sheet:
    """The rows that have anything in them, split by the first delimiter that gives a header."""
    failure = "no row has the headings name, role and host; add a header row"
    for delimiter in (each for each in ",;\t|" if each in text):
        try:
            rows = _raw_rows(f"{text}\n{_LAST_LINE}", delimiter)
        except InputError as error:
            failure = str(error)
            continue
        top = next((index for index, row in enumerate(rows) if _is_header(row)), None)
        if top is None:
            continue
        if rows[-1].cells != [_LAST_LINE]:
            raise InputError(f"{rows[-1].where}: a quote is never closed; remove or close it")
        above, body = (
            [row for row in map(_cleaned, part) if row.cells]
            for part in (rows[:top], rows[top + 1 : -1])
        )
        return _Sheet(above, _cleaned(rows[top]), body)
    raise InputError(failure)


def _raw_rows(text: str, delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, count = [], 0
    try:
        for number, cells in enumerate(reader, 1):
            if any(cells):
                rows.append(Row(number, cells))
                count += len(cells) - cells.count("")
            if count > MOST_CELLS:
                raise InputError(f"has over {MOST_CELLS:,} filled cells; remove what is not needed")
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: this is not valid CSV: {error}") from None
    return rows


def _is_header(row: Row) -> bool:
    # Every header has one of these words. Looking for them first keeps a huge file quick.
    if len(row.cells) < 3 or not re.search(_HEADER_WORDS, plain(" ".join(row.cells))):
        return False
    return headings.is_header(_cleaned(row).cells[: MOST_COLUMNS + 1])


def _cleaned(row: Row) -> Row:
    """The row with clean cells, and without the empty ones at its end."""
    cells = [cell and _cell(cell) for cell in row.cells]
    while cells and not cells[-1]:
        cells.pop()
    return Row(row.number, cells)


def _cell(text: str) -> str:
    """A cell's text. A spreadsheet marks a value as text by writing ="value" or 'value."""
    text = clean(text)
    formula = re.fullmatch(r'="(.*)"', text)
    return formula[1] if formula else re.sub(r"^'(?=[^']*$)", "", text)


def _read_setting(row: Row, listing: Listing) -> None:
    name, *values = (cell for cell in row.cells if cell)
    key, where = key_of(name), row.where
    if row.is_comment or re.fullmatch("(?i)sep=.?", name):
        return
    if key in listing.settings.values:
        raise InputError(f"{where}: {key} is given twice; keep one")
    if key in SETTINGS and values:
        listing.settings.put(key, Value("\n".join(values), f"{where}, {key}"))
    elif key in SETTINGS:
        listing.notes.append(f"{where}: {key} has no value, and is ignored")
    elif values:
        # A setting may also be written with a longer ending, as in 'loss warning' or 'esmond url'.
        meant = headings.near_miss(key, SETTINGS) or next(
            (each for each in SETTINGS if key.startswith(each) and len(key) < len(each) * 5 / 3),
            None,
        )
        names_a_file = re.search(r"(?i)\.v[ei]x|/$", values[0])
        if meant and (meant not in LATER_KEYS or names_a_file):
            raise InputError(
                f"{where}: the setting {quoted(name)} is unknown; did you mean {meant!r}?"
            )
        listing.notes.append(f"{where} is taken for a title: {quoted(name)} is not a setting")
    elif key_of(re.split("[:=]", name)[0]) in SETTINGS:
        raise InputError(f"{where}: put the name and the value of {quoted(name)} in two cells")
