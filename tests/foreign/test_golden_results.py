"""The results of release 1.0.0, for the same input. Keys and notes may be added."""

import json
from pathlib import Path

import pytest

from support.scenes import SCENES

GOLDEN = Path(__file__).with_name("golden")


def assert_holds(new, old, where="result"):
    if where == "result.notes":
        assert [note for note in new if note in old] == old
    elif isinstance(old, dict):
        for key in old.keys() - {"name", "kernel", "version"}:
            assert key in new, f"{where}.{key}"
            assert_holds(new[key], old[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for pair in zip(new, old):
            assert_holds(*pair, where)
    else:
        assert new == (pytest.approx(old) if isinstance(old, float) else old), where


@pytest.mark.parametrize("scene", SCENES)
def test_recv(hear, scene):
    datagrams, how = SCENES[scene]()
    assert_holds(hear(datagrams, **how), json.loads((GOLDEN / f"recv-{scene}.json").read_text()))
