"""For the same input, `send` and `recv` give release 07008f4's result. Keys may be added.

One sentence of advice, which every loss was given whatever its cause, has gone.
"""

import json
from pathlib import Path

import pytest

from support.release import differences
from support.scenes import SCENES
from udpmon.cli import command_parser
from udpmon.model.load import load
from udpmon.model.observation import read_observation
from udpmon.procedures.send import framed
from udpmon.views.results import merged

GOLDEN = Path(__file__).with_name("golden")
OF_THIS_HOST = tuple(f"hosts.receiver.{key}" for key in ("name", "kernel", "version"))


def golden(name):
    text = (GOLDEN / f"{name}.json").read_text()
    return json.loads(
        text.replace(" Ask the network's operators to check its error and discard counters.", "")
    )


@pytest.mark.parametrize("scene", SCENES)
def test_recv(receive, scene):
    datagrams, how = SCENES[scene]()
    old, new = golden(f"recv-{scene}"), receive(datagrams, **how)
    if scene == "mark5b":  # Its frames are dated half a day ahead, which is now said.
        assert new["note-codes"][-1] == "station-clock-ahead"
        new["notes"].pop()
    assert [each for each in differences(old, new) if each[0] not in OF_THIS_HOST] == []


@pytest.mark.parametrize("name", ["vdif", "udpmon", "closed-port"])
def test_send(name):
    case = golden(f"send-{name}")
    args = command_parser("send").parse_args(case["options"])
    spec = framed(load(case["result"]["spec"]["json"]), args.threads, not args.no_vtp)
    own = read_observation(
        {
            **case["participant"],
            "send": {"timeline": {"width": 1, "rows": []}, **case["participant"]["send"]},
        }
    )
    assert list(differences(case["result"], json.loads(json.dumps(merged(spec, [own]))))) == []
