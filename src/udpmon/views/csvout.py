"""Runs as CSV in which text stays text, even in a spreadsheet."""

from __future__ import annotations

import csv
import io
from typing import Any, Callable, Iterable, Iterator

from udpmon.base.jsonio import Json, lookup
from udpmon.views import figures

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_lines(runs: Iterable[Json], wanted: Callable[[Json], bool] = bool) -> Iterator[str]:
    """The heading, then a line for each result or summary. A column is named for its key.

    A run that is not wanted gives an empty string, so that the reader can stop a long search.
    """
    columns = figures.csv_keys()
    yield csv_line(columns)
    for run in runs:
        row = {"partial": False, **run}
        yield csv_line(lookup(row, column) for column in columns) if wanted(run) else ""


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
