"""Read a station list's file in whichever of the two forms it has."""

from __future__ import annotations

import os
import re

from udpmon.base import textfile
from udpmon.network.reading import csv_form, yaml_form
from udpmon.network.reading.listing import Listing


def read(path: str | os.PathLike[str]) -> Listing:
    text, notes = textfile.read(path)
    # Text that is pasted from a web page or a mail has spaces that YAML does not count as spaces.
    text = re.sub("[\u00a0\u2000-\u200a\u202f\u3000]", " ", text)
    suffix = os.path.splitext(path)[1].lower()
    is_yaml = suffix in (".yaml", ".yml", ".json") or re.search(
        r"(?im)^[{ ]*\"?stations\"?: *(?:$|[\[#])", text
    )
    listing = yaml_form.read(text) if is_yaml and suffix != ".csv" else csv_form.read(text)
    listing.notes += notes
    return listing
