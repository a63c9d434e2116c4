"""Reading a text file that a person saved, from any editor or spreadsheet."""

from __future__ import annotations

import json
import os
import re
from typing import NamedTuple

from udpmon.base.errors import InputError

MAX_BYTES = 8 * 2**20
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Text(NamedTuple):
    content: str  # Every line ends in "\n" alone.
    notes: list[str]  # What the user should be told about how the file was read.


def read(path: str | os.PathLike[str], may_hold_nul: bool = False) -> Text:
    """The file's text. The message of an InputError is worded to follow the file's name."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"is over {MAX_BYTES // 2**20} MiB, the most that is read")
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise InputError("is a workbook; save the sheet as CSV")
    notes = []
    try:
        # This tells UTF-8, UTF-16 and UTF-32 apart in any text, with or without a byte-order mark.
        content = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        # A few station names are too little to tell code pages apart by statistics.
        content = data.decode("cp1252", errors="replace")
        notes.append("the file is not UTF-8, and is read as Windows-1252; check the names")
    content = content.lstrip("\ufeff").rstrip("\x1a\0")
    if notes and "\0" in content and not may_hold_nul:
        raise InputError("is not text in a known encoding; save it as UTF-8")
    if not content.strip():
        raise InputError("is empty")
    return Text(re.sub(r"\r+\n?", _line_feeds, content), notes)


def _line_feeds(line_end: re.Match[str]) -> str:
    """Carriage returns before a line feed are one line end. Without it, each is one."""
    return "\n" if line_end[0].endswith("\n") else "\n" * len(line_end[0])
