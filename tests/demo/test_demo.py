import json
import re
import shlex

import pytest

from support import live
from support.results import failed_result, make_result
from udpmon.archive import open_archive
from udpmon.demo import __main__ as demo
from udpmon.demo import loopback, mesh, stream
from udpmon.network import stations

TUNED = 64 << 20


def modes_tried(buffer_bytes, *results):
    tried, remaining = [], list(results)
    last = stream.run(buffer_bytes, lambda spec: tried.append(spec["mode"]) or remaining.pop(0))
    assert last is results[-1]
    return tried


def test_a_tuned_host_runs_a_gigabit():
    assert modes_tried(TUNED, make_result()) == ["VDIF_8000-1024-16-2"]
    assert stream.buffer_advice(TUNED) is None


def test_a_busy_host_steps_down_twice_and_says_so(capsys):
    tried = modes_tried(TUNED, *(make_result("inconclusive") for _ in range(3)))
    assert [int(mode.split("-")[1]) for mode in tried] == [1024, 512, 32]
    assert capsys.readouterr().out.count("steps down") == 2


def test_a_run_that_cannot_be_made_ends_the_demo(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loopback, "measure", lambda spec: failed_result("No engine."))
    assert demo.main() == 3
    said = capsys.readouterr().out
    assert "No engine." in said and "steps down" not in said


@pytest.mark.slow
def test_real_runs_with_the_stock_socket_buffer(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, value in live.environment(tmp_path).items():
        monkeypatch.setenv(name, value)
    measure, small = loopback.measure, {"buffer-size": stream.STOCK_RMEM_MAX}
    monkeypatch.setattr(stream, "rmem_max", lambda: stream.STOCK_RMEM_MAX)
    monkeypatch.setattr(loopback, "measure", lambda spec, *more: measure({**spec, **small}, *more))
    few = [each for each in mesh.STATIONS if each[0] in ("Medicina", "Yebes", "JIVE")]
    monkeypatch.setattr(mesh, "STATIONS", few)

    assert demo.main() == 0
    said = capsys.readouterr().out
    assert "Sending VDIF_1000-128-4-2" in said and "Verdict: " in said
    assert "sudo sysctl -w net.core.rmem_max=67108864" in said
    assert re.search(r"^Ys +no-go +VDIF_1000-32-4-2 needs an MTU of 1068", said, re.MULTILINE)
    assert "Preflight of DEMO" in (demo.FOLDER / "preflight.html").read_text()
    site = next(shlex.split(line) for line in said.splitlines() if " site --archive" in line)
    archive, listed = open_archive(site[-3]), stations.load(site[-1])
    lossy, idle = (archive.latest(*cell.key) for cell in listed.cells())
    assert idle["verdict"]["state"] == "idle"
    assert lossy["verdict"]["state"] != "pass" and lossy["packets"]["lost"] > 0
    assert json.loads(demo.RESULT.read_text()) == lossy
