"""A result as an ASCII HTML fragment, readable with no style sheet."""

from __future__ import annotations

from html import escape
from typing import Sequence

from udpmon.base.jsonio import Json
from udpmon.views import states, summary, tables


def render(result: Json) -> str:
    """The verdict, the tables, the summary and the notes, in one ``div``."""
    parts = [
        f"<h2>Verdict: {escape(states.label(result).upper())}</h2>",
        _list(summary.reasons(result)),
        *(_titled(table.title, table_markup(table)) for table in tables.tables(result)),
        _titled("Summary", rows_markup(summary.rows(result))),
        _titled("Notes", _list(result.get("notes", []))),
    ]
    markup = "\n".join(['<div class="udpmon-result">', *filter(None, parts), "</div>\n"])
    return markup.encode("ascii", "xmlcharrefreplace").decode()


def table_markup(table: tables.Table) -> str:
    sides = [' align="right"' if column.numeric else ' align="left"' for column in table.columns]

    def line(tag: str, cells: Sequence[str]) -> str:
        inner = (f"<{tag}{side}>{escape(cell)}</{tag}>" for side, cell in zip(sides, cells))
        return f"<tr>{''.join(inner)}</tr>"

    head = line("th", [column.heading for column in table.columns])
    body = "\n".join(line("td", row) for row in table.rows)
    return f"<table>\n<thead>{head}</thead>\n<tbody>\n{body}\n</tbody>\n</table>"


def rows_markup(rows: Sequence[summary.Row]) -> str:
    lines = "\n".join(
        f'<tr><th scope="row" align="left">{escape(label)}</th><td>{escape(text)}</td></tr>'
        for label, text in rows
    )
    return lines and f'<table class="rows">\n{lines}\n</table>'


def _titled(title: str, markup: str) -> str:
    return markup and f"<h3>{escape(title)}</h3>\n{markup}"


def _list(sentences: Sequence[str]) -> str:
    lines = "\n".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return lines and f"<ul>\n{lines}\n</ul>"
