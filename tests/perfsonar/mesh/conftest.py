import json
from types import SimpleNamespace

import pytest

from support.meshes import write_list
from udpmon import cli
from udpmon.network import stations


@pytest.fixture
def generate(tmp_path, capsys):
    """Runs the command on a file, or on stations and settings."""

    def generate(*listed, path=None, options=(), **settings):
        path, out = path or write_list(tmp_path, *listed, **settings), tmp_path / "out"
        status = cli.main(["mesh", str(path), "--out", str(out), *options])
        shown = capsys.readouterr()
        return SimpleNamespace(
            status=status,
            stdout=shown.out,
            stderr=shown.err,
            out=out,
            mesh=stations.load(path) if status == 0 else None,
            read=lambda name: json.loads((out / name).read_text()),
        )

    return generate
