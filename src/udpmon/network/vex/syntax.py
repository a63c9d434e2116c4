"""From a schedule's text to its blocks, their definitions, and the statements in those."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Dict, Iterator, Mapping, NamedTuple

from udpmon.base.errors import InputError, quoted

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(r'(?P<text>[^*;"]+)|(?P<comment>\*[^\n]*)|(?P<end>;)|(?P<quote>")')
_QUOTED = re.compile(_STRING, re.DOTALL)
_FIELD = re.compile(rf"\s*({_STRING}\s*|[^:]*):", re.DOTALL)
_LITERAL = re.compile(r"start_literal\s*\(([^()]*)\)")
_QUANTITY = re.compile(r"([+-]?(?:\d{1,15}(?:\.\d{0,15})?|\.\d{1,15})(?:[eE][+-]?\d\d?)?)\s*(\S*)")
_KEY = re.compile(r"(?:ref ?\$)?[\w/-]+", re.ASCII)
# In these, a statement that is lost would change a station's rate or times.
_BLOCKS_READ = [
    "$GLOBAL",
    "$MODE",
    "$STATION",
    "$FREQ",
    "$TRACKS",
    "$BITSTREAMS",
    "$DATASTREAMS",
    "$SCHED",
]
_CUT_OFF = "the file may be cut off, so fetch it again"


class Statement(NamedTuple):
    """`key = field : field`. The key may be two words, as in `ref $FREQ` and `def Ef`."""

    line: int
    key: str
    value: str

    def fault(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")

    def fields(self, least: int = 1) -> list[str]:
        found = [each.strip() for each in _FIELD.findall(self.value + ":")]
        if "=" in self.value and any("=" in each and each[0] != '"' for each in found):
            raise self.fault(f"{self.key} runs on into the next statement; end it with ';'")
        if len(found) < least or (least and not any(found)):
            raise self.fault(f"{self.key} needs {least} values, with ':' between them")
        return [each[1:-1] if each.startswith('"') else each for each in found]

    def quantity(self, field: str, units: Mapping[str, int | Fraction]) -> Fraction:
        """A number of 0 or more, times the size of its unit."""
        found = _QUANTITY.fullmatch(field)
        size = next((units[u] for u in units if found and u.lower() == found[2].lower()), None)
        if not found or size is None or found[1].startswith("-"):
            example = f"16 {next(iter(units))}".strip()
            raise self.fault(f"{self.key} has {quoted(field)}, and needs a value like '{example}'")
        return Fraction(found[1]) * size


class Definition(NamedTuple):
    """A `def` or a `scan`. Statements that are in neither go into one with no name."""

    line: int
    name: str
    statements: list[Statement]

    def all(self, *keys: str) -> list[Statement]:
        return [each for each in self.statements if each.key in keys]


Blocks = Dict[str, "list[Definition]"]


def statements(text: str) -> Iterator[Statement]:
    """Comments and literal blocks are left out."""
    pieces: list[str] = []
    at = counted = 0
    line = 1
    while token := _TOKEN.match(text, at):
        kind, at = token.lastgroup, token.end()
        if kind == "comment":
            continue
        piece = token[0] if pieces else token[0].lstrip()
        if not pieces:
            line += text.count("\n", counted, at - len(piece))
            counted = at - len(piece)
        # A quote opens a string only at the start of a value. Elsewhere it means arc seconds.
        if kind == "quote" and pieces and pieces[-1].rstrip().endswith(("=", ":")):
            string = _QUOTED.match(text, token.start())
            if not string:
                raise InputError(f"line {line}: a quote is never closed; close it, or {_CUT_OFF}")
            piece, at = string[0], string.end()
        if kind != "end":
            pieces += [piece] if piece.strip() else []
        elif pieces:
            key, _, value = " ".join(pieces).partition("=")
            pieces = []
            literal = _LITERAL.fullmatch(key.strip())
            if literal:
                at = _end_of_literal(text, at, literal[1].strip(), line)
            else:
                yield Statement(line, " ".join(key.split()), value.strip())
    if pieces:
        raise InputError(f"line {line}: the last statement has no ';'; {_CUT_OFF}")


def _end_of_literal(text: str, start: int, tag: str, line: int) -> int:
    end = re.compile(rf"end_literal\s*\(\s*{re.escape(tag)}\s*\)\s*;").search(text, start)
    if not end:
        raise InputError(f"line {line}: start_literal has no end_literal; add it, or {_CUT_OFF}")
    return end.end()


def blocks(text: str) -> Blocks:
    """The definitions of each block, by the block's name, such as $SCHED."""
    if not re.match(r"(?:\s|\*.*\n)*VEX_rev\b", text):
        raise InputError("is not a VEX schedule: it does not begin with VEX_rev")
    found: Blocks = {}
    block: list[Definition] = [Definition(1, "", [])]
    inside: Definition | None = None
    is_scan = is_read = False
    for statement in statements(text.replace("\0", " ")):
        word, _, name = statement.key.partition(" ")
        if word not in ("def", "scan", "enddef", "endscan") and not word.startswith("$"):
            if is_read and not _KEY.fullmatch(statement.key):
                raise statement.fault(
                    f"{quoted(statement.key)} is not a keyword; begin a comment with '*'"
                )
            (inside or block[0]).statements.append(statement)
            if word == "VEX_rev" and not re.match(r"[12]\b", statement.value):
                raise statement.fault(f"VEX {quoted(statement.value)} is not 1.5 or 2, as is read")
            continue
        if statement.value or (" " in name if word in ("def", "scan") else name):
            raise statement.fault(f"{word} runs on into the next statement; end it with ';'")
        # Correlators' files often leave an enddef out, which loses nothing.
        if inside and is_scan and word != "endscan":
            raise statement.fault(f"scan {inside.name} of line {inside.line} has no endscan")
        inside, is_scan = None, word == "scan"
        if word.startswith("$"):
            is_read = word in _BLOCKS_READ
            block = found.setdefault(word, [Definition(statement.line, "", [])])
        elif word in ("def", "scan"):
            inside = Definition(statement.line, name, [])
            block.append(inside)
    if inside:
        what = "scan" if is_scan else "def"
        raise InputError(f"line {inside.line}: {what} {inside.name} never ends; {_CUT_OFF}")
    return found
