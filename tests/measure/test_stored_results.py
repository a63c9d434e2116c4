"""Results that users may have stored keep opening. The files are of real runs; never edit them."""

from pathlib import Path

import pytest

from support import live
from udpmon.spec.load import load
from udpmon.spec.series import series

RESULTS = sorted((Path(__file__).parents[1] / "data" / "results").glob("*.json"))


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_a_stored_result_and_its_spec_are_valid_and_keep_their_series(path):
    result = live.checked(path.read_text())
    assert series(load(result["spec"]["json"])) == result["series"]
