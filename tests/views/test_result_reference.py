"""The reference of the result's keys is made from the schema."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/reference/result.md"


def test_the_page_is_current():
    command = [sys.executable, ROOT / "packaging/result_reference.py"]
    assert PAGE.read_text() == subprocess.check_output(command, text=True), "run `make docs`"


def test_every_key_has_a_meaning():
    assert [line for line in PAGE.read_text().splitlines() if line.endswith("|  |")] == []
