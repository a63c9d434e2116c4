"""The double against exchanges recorded from esmond 4.4.6."""

import json
import re

import pytest

from support.esmond import Esmond

# The other captures are of bulk writes, histograms and bad values, which we never send.
CAPTURES = ("01", "02", "03", "04", "06", "08", "09", "15", "17", "18", "19")
KEY = re.compile("[0-9a-f]{32}")
# Our client neither follows links, nor searches by time or by a name in an address field.
UNUSED_KEYS = ("url", "metadata-count-total", "metadata-previous-page", "metadata-next-page")
UNUSED_SEARCH = re.compile(r"archive/\?.*(time-|=[\w-]+\.(example|invalid))")


def comparable(value):
    if isinstance(value, list):
        return sorted(map(comparable, value), key=_place)
    if not isinstance(value, dict):
        return value
    return {
        key: item is not None if key == "time-updated" else comparable(item)
        for key, item in value.items()
        if key not in UNUSED_KEYS
    }


def _place(item):
    """Records and event types come in no fixed order; values do."""
    return item.get("event-type", item.get("metadata-key", "")) if isinstance(item, dict) else ""


@pytest.mark.parametrize("number", CAPTURES)
def test_capture(reference_data, number):
    (path,) = (reference_data / "esmond-captures").glob(f"{number}-*.json")
    esmond, keys = Esmond(), {}

    def ours(text):
        return KEY.sub(lambda found: keys.get(found[0], found[0]), text)

    for exchange in json.loads(path.read_text())["exchanges"]:
        request, real = exchange["request"], exchange["response"]
        if UNUSED_SEARCH.search(request["path"]):
            continue
        body = json.dumps(request.get("json"))
        status, reply = esmond(request["method"], ours(request["path"]), request["headers"], body)
        assert status == real["status"], exchange["note"]
        if isinstance(reply, dict) and "metadata-key" in reply:
            keys.setdefault(real["json"]["metadata-key"], reply["metadata-key"])
        expected = json.loads(ours(json.dumps(real.get("json"))))
        if re.search(r"archive/\?.*limit=", request["path"]):  # ordered by random keys
            reply, expected = len(reply), len(expected)
        assert comparable(reply) == comparable(expected), exchange["note"]
