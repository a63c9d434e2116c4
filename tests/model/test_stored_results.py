"""Results that users may have stored keep opening. The files are of real runs; never edit them."""

import re
from pathlib import Path

import pytest

from support import live
from udpmon.model.load import load
from udpmon.model.series import series

RESULTS = sorted((Path(__file__).parents[1] / "data" / "results").glob("*.json"))


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_a_stored_result_and_its_spec_are_valid_and_keep_their_series(path):
    result = live.checked(path.read_text())
    assert series(load(result["spec"]["json"])) == result["series"]


def keys_of(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        for inner in schema.values():
            yield from keys_of(inner)


def test_the_reference_names_every_key_of_the_schema():
    page = (live.ROOT / "docs/reference/result.md").read_text()
    named = {word for code in re.findall("`([^`]+)`", page) for word in code.split(".")}
    assert set(keys_of(live.RESULT_SCHEMA)) <= named
