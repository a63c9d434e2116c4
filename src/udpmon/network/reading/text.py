"""From a file to a listing, whatever its encoding and form."""

from __future__ import annotations

import codecs
import os
import re

from udpmon.base.errors import InputError
from udpmon.network.reading import csv_form, yaml_form
from udpmon.network.reading.listing import Listing

MAX_BYTES = 8 * 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read(path: str | os.PathLike[str]) -> Listing:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"is over {MAX_BYTES // 2**20} MiB, which no station list is")
    text, guessed = _decode(data)
    text = re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff").rstrip("\x1a\0"))
    # Text that is pasted from a page or a mail brings spaces that YAML does not know.
    text = re.sub("[\u00a0\u2000-\u200a\u202f\u3000]", " ", text)
    if not text.strip():
        raise InputError("is empty; list the stations in it")
    suffix = os.path.splitext(path)[1].lower()
    is_yaml = suffix in (".yaml", ".yml", ".json") or re.search(
        r"(?im)^[{ ]*\"?stations\"?: *(?:$|[\[#])", text
    )
    listing = yaml_form.read(text) if is_yaml and suffix != ".csv" else csv_form.read(text)
    if guessed:
        listing.notes.append("the file is not UTF-8, and is read as Windows-1252; check the names")
    return listing


def _decode(data: bytes) -> tuple[str, bool]:
    """The text, and whether its encoding is a guess."""
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("is a workbook; save the sheet as CSV")
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        return data.decode(encoding or "utf-8"), False
    except UnicodeDecodeError:
        if encoding is None and b"\0" not in data:
            return data.decode("cp1252", errors="replace"), True
    raise InputError("is not text in a known encoding; save it as UTF-8")
