"""Fails if Python would have to compile any module under a folder before it could run it."""

import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from unittest import mock

sources = sorted(Path(sys.argv[1]).rglob("*.py"))
assert sources, "there are no modules"
for source in sources:
    refusal = SystemExit(f"{source} has no bytecode, or it is stale")
    with mock.patch.object(SourceFileLoader, "source_to_code", side_effect=refusal):
        SourceFileLoader(source.stem, str(source)).get_code(source.stem)
