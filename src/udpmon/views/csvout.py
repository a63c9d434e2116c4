"""Runs as CSV in which text stays text, even in a spreadsheet."""

from __future__ import annotations

import csv
import io
from typing import Any, Iterable, Iterator

from udpmon.base.jsonio import Json, lookup
from udpmon.views import figures

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_lines(runs: Iterable[Json]) -> Iterator[str]:
    """The heading, then a line for each result or summary. A column is named for its key."""
    columns = figures.csv_keys()
    yield csv_line(columns)
    for run in runs:
        yield csv_line(lookup(run, column) for column in columns)


def csv_line(values: Iterable[Any]) -> str:
    """One RFC 4180 line. None is an empty cell; text is quoted and never a formula."""
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(_cell(value) for value in values)
    return line.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, list):
        value = " ".join(map(str, value))
    if not isinstance(value, str):
        return value
    text = "".join(character if character.isprintable() else " " for character in value)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
