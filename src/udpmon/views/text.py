"""A result as plain text."""

from __future__ import annotations

import re
import textwrap
from typing import Sequence

from udpmon.base.jsonio import Json
from udpmon.views import states, summary, tables

WIDTH = 100
_GLUE = "\0"  # stands for a space at which a line must not break


def render(result: Json) -> str:
    """The verdict, the tables, the summary and the notes. Ends with a newline."""
    blocks = [
        [f"Verdict: {printable(states.label(result)).upper()}", *_list(summary.reasons(result))],
        _titled("Where", _list(result.get("segments", {}).get("conclusion", []))),
        *(table_lines(table) for table in tables.tables(result)),
        _titled("Summary", _rows(summary.rows(result))),
        _titled("Notes", _list(result.get("notes", []))),
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def printable(text: str) -> str:
    """The text with controls escaped, so that the far end's words cannot drive the terminal."""
    spaced = re.sub(r"\s", " ", text)
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in spaced)


def table_lines(table: tables.Table) -> list[str]:
    headings = [column.heading for column in table.columns]
    rows = [headings, *([printable(cell) for cell in row] for row in table.rows)]
    widths = [max(map(len, cells)) for cells in zip(*rows)]
    lines = (
        "   ".join(
            cell.rjust(width) if column.numeric else cell.ljust(width)
            for cell, width, column in zip(row, widths, table.columns)
        ).rstrip()
        for row in rows
    )
    return [table.title, *lines]


def section(title: str, sentences: Sequence[str]) -> list[str]:
    """The lines of a list that follows other text. An empty list has none."""
    return ["", title, *_list(sentences)] if sentences else []


def _titled(title: str, lines: list[str]) -> list[str]:
    return [title, *lines] if lines else []


def _list(sentences: Sequence[str]) -> list[str]:
    # Unwrapped, so that a command in a sentence can be copied and a reason found with grep.
    return [f"  - {printable(sentence)}" for sentence in sentences]


def _rows(rows: Sequence[summary.Row]) -> list[str]:
    margin = max((len(row.label) for row in rows), default=0) + 2
    return [
        line.replace(_GLUE, " ")
        for row in rows
        for line in textwrap.wrap(
            re.sub(r"(?<!,) ", _GLUE, printable(row.text)),
            WIDTH,
            initial_indent=row.label.ljust(margin),
            subsequent_indent=" " * margin,
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
