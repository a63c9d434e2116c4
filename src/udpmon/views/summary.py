"""The verdict and the summary rows, alike in the text, the HTML and the report."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from udpmon.base.jsonio import Json, lookup
from udpmon.views import figures


class Row(NamedTuple):
    label: str
    text: str


def reasons(result: Json) -> list[str]:
    """The sentences that explain the verdict. A failed run's error is among them."""
    given = list(lookup(result, "verdict.reasons") or [])
    error = result.get("error")
    if error and not any(error.rstrip(".").lower() in reason.lower() for reason in given):
        given.insert(0, error)
    return given


def run_rows(result: Json) -> list[Row]:
    """The rows that say which run this is."""
    return _rows(figures.RUN_FIGURES, result)


def figure_rows(result: Json) -> list[Row]:
    """The rows that say what was measured."""
    return _rows(figures.FIGURES, result)


def host_rows(result: Json) -> list[Row]:
    """One row for each end."""
    found = (
        _row(f"{end.title()} host", figures.HOST_FIGURES, lookup(result, f"hosts.{end}") or {})
        for end in ("sender", "receiver")
    )
    return [row for row in found if row.text]


def rows(result: Json) -> list[Row]:
    return run_rows(result) + figure_rows(result) + host_rows(result)


def _rows(table: Sequence[figures.Figure], result: Json) -> list[Row]:
    labels = dict.fromkeys(figure.label for figure in table if figure.label)
    found = (_row(name, [each for each in table if each.label == name], result) for name in labels)
    return [row for row in found if row.text]


def _row(label: str, shown: Sequence[figures.Figure], source: Json) -> Row:
    return Row(label, ", ".join(filter(None, (figure.words(source) for figure in shown))))
