import time

import pytest

from support.meshes import SLOW, correlator, station, write_list
from support.results import make_result
from udpmon import cli
from udpmon.archive import open_archive


class Mesh:
    """Two telescopes and a correlator, with an archive of made-up runs."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys, self.archive = folder, capsys, folder / "runs.sqlite"
        mets = {**station("Mets"), "name": "Metsähovi"}
        listed = [station("Onsala", code="On"), mets, correlator("JIVE")]
        self.list = write_list(folder, *listed, esmond=None, via="serve")

    def store(self, sender, *states, make=make_result, age_s=60, series=SLOW, **keys):
        """Runs a second apart, oldest first."""
        ends = {"sender": f"{sender}.example.net", "receiver": "jive.example.net"}
        with open_archive(str(self.archive)) as archive:
            for before, state in enumerate(reversed(states)):
                start = time.time() - age_s - before
                archive.store(make(state, start=start, series=series, **ends, **keys))

    def watched(self, sender, state, code, series="watch:streams", **keys):
        verdict = make_result(state)["verdict"]
        extra = {"verdict": {**verdict, "codes": [code], "reasons": [f"It is {code}."]}}
        self.store(sender, state, series=series, extra=extra, **keys)

    def check(self, *words):
        words = ["check", "--stations", self.list, "--archive", self.archive, *words]
        try:
            status = cli.main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        (line,) = self._capsys.readouterr().out.splitlines()
        return status, line

    def metrics(self):
        path = self.folder / "udpmon.prom"
        self.check("--textfile", path)
        return path.read_text(encoding="utf-8")


@pytest.fixture
def mesh(tmp_path, capsys):
    return Mesh(tmp_path, capsys)
