"""Run the demo, and leave its runs under build/demo."""

from __future__ import annotations

import os
import shlex
import signal
import sys
from pathlib import Path

from udpmon.archive import Archive, open_archive
from udpmon.base.errors import EXIT_FAIL, EXIT_NOT_MEASURED, EXIT_OK, UdpmonError
from udpmon.base.jsonio import Json, dumps
from udpmon.demo import loopback, mesh, preflight, stream
from udpmon.model.state import State
from udpmon.views import states, summary, text
from udpmon.views.phrases import fill

FOLDER = Path("build/demo")
ARCHIVE, STATIONS, RESULT = (
    FOLDER / name for name in ("runs.sqlite", "stations.yaml", "lossy.json")
)

# A busy host is no fault of the demo's, so "inconclusive" is not among these.
_STATUSES = {State.FAIL.word: EXIT_FAIL, states.NOT_MEASURED: EXIT_NOT_MEASURED}


def main() -> int:
    try:
        FOLDER.mkdir(parents=True, exist_ok=True)
        with open_archive(str(ARCHIVE)) as archive:
            return _demo(archive)
    except (UdpmonError, OSError, KeyboardInterrupt) as error:
        print(f"udpmon demo: {str(error) or 'interrupted'}", file=sys.stderr)
        return EXIT_NOT_MEASURED


def _demo(archive: Archive) -> int:
    buffer_bytes = stream.rmem_max()
    result = stream.run(buffer_bytes, loopback.measure)
    archive.store(result)
    print(f"\n{text.render(result)}")
    status = _STATUSES.get(states.label(result), EXIT_OK)
    if status == EXIT_OK:
        _preflight()
        _mesh(archive)
        _diagnosis(archive)
        _say_what_next()
    advice = stream.buffer_advice(buffer_bytes)
    if advice:
        print(f"\n{advice}")
    return status


def _preflight() -> None:
    print(f"Now the preflight of an experiment, from its schedule, {FOLDER / 'demo.vex'}.\n")
    print(preflight.run(FOLDER, FOLDER / "preflight.sqlite"))


def _mesh(archive: Archive) -> None:
    print("Now a mesh on loopback addresses. One path is faulty, and one station is observing.")
    mesh.write_stations(STATIONS)
    for cell, result in mesh.run(STATIONS):
        archive.store(result)
        if mesh.is_faulty(cell):
            RESULT.write_text(dumps(result, indent=2) + "\n")
        path = f"{cell.path.sender.name} to {cell.path.receiver.name}"
        print(f"  {path:<22}{states.label(result):<14}{_remark(result, mesh.is_faulty(cell))}")


def _diagnosis(archive: Archive) -> None:
    print("\nNow a diagnosis of the faulty path. Loopback has no routers, so it cannot name a hop.")
    result = mesh.diagnose(STATIONS)
    archive.store(result)
    for reason in summary.reasons(result):
        print(f"  - {reason}")


def _remark(result: Json, faulty: bool) -> str:
    counts = fill("{packets.lost:count} of {packets.sent:count} packets lost", result)
    if faulty and counts:
        return f"{counts}, through the lossy relay"
    return counts if states.label(result) == State.PASS.word else summary.reasons(result)[0]


def _say_what_next() -> None:
    beside_python = Path(sys.executable).with_name("udpmon")
    if beside_python.exists():
        inside = Path.cwd() in beside_python.parents
        udpmon = shlex.quote(os.path.relpath(beside_python) if inside else str(beside_python))
    else:
        udpmon = f"{shlex.quote(sys.executable)} -m udpmon"
    print(
        f"\nThe preflight's page for the operators is {FOLDER / 'preflight.html'}\n"
        "To see the mesh, run this and open http://127.0.0.1:8233/\n"
        f"    {udpmon} site --archive {ARCHIVE} --stations {STATIONS}\n"
        "To plot the faulty path into one file:\n"
        f"    {udpmon} report {RESULT} --out {FOLDER / 'lossy.html'}"
    )


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
