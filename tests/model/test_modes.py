import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from udpmon.model.modes import STANDARD_MODES, ModeError, parse_mode


def suggestion(error):
    return re.search(r"(\S+) would work$", str(error))[1]


@pytest.mark.parametrize(
    "text, name, packet_rate, datagram_bytes",
    [
        ("VDIF_8000-4096-32-2", "VDIF_8000-4096-32-2", 64000, 8040),
        ("vdif_8000-2048/2-16-2/4", "VDIF_8000-1024-16-2", 16000, 8040),
        ("VDIFCL_8000-1024-8-2", "VDIFLC_8000-1024-8-2", 16000, 8024),
        ("VDIF_8000-64/5-2-2", "VDIF_8000-64/5-2-2", 200, 8040),
        ("MARK5B-1024-16-2", "Mark5B-1024-16-2", 25600, 5016),
    ],
)
def test_modes(text, name, packet_rate, datagram_bytes):
    mode = parse_mode(text)
    assert (mode.name, mode.packet_rate, mode.datagram_bytes) == (name, packet_rate, datagram_bytes)


@pytest.mark.parametrize(
    "text, rule, nearby",
    [
        ("VDIF_8001-1024-16-2", "multiple of 8", "VDIF_8000-1024-16-2"),
        ("VDIF_8192-1000-16-2", "whole frames", "VDIF_8000-1000-16-2"),
        ("VDIF_8032-2048-16-2", "whole frames", "VDIF_8000-2048-16-2"),
        ("VDIF-4096-32-2", "payload size", "VDIF_8000-4096-32-2"),
        ("VDIF_8000-512-12-2", "power of 2", "VDIF_8000-512-8-2"),
        ("Mark5B-4096-16-2", "15 bits", "VDIF_8192-4096-16-2"),
    ],
)
def test_an_impossible_mode_names_the_rule_and_a_nearby_mode(text, rule, nearby):
    with pytest.raises(ModeError, match=rule) as caught:
        parse_mode(text)
    assert suggestion(caught.value) == nearby


@given(st.from_regex(r"(VDIFL?C?_[0-9]{1,5}|Mark5B)(-[0-9]{1,5}){3}", fullmatch=True))
def test_every_name_and_every_suggestion_is_a_mode(text):
    try:
        name = parse_mode(text).name
    except ModeError as error:
        name = suggestion(error)
    assert parse_mode(name).name == name


def test_the_standard_modes_double_from_32_mbit():
    assert [mode.data_bps for mode in STANDARD_MODES] == [32e6 * 2**n for n in range(11)]
    assert all(parse_mode(mode.name) == mode for mode in STANDARD_MODES)


def test_the_reference_vectors(reference_data):
    vectors = json.loads((reference_data / "vectors.json").read_text())
    fields = "format legacy complex payload_bytes header_bytes channels bits data_bps"
    for vector in vectors["modes"]:
        mode = parse_mode(vector["mode"])
        for field in (*fields.split(), "frames_per_second", "datagrams_per_frame"):
            assert getattr(mode, field) == vector[field], (vector["mode"], field)
        assert mode.datagram_bytes == vector["vtp"]["datagram_bytes"]
        assert mode.packet_rate * mode.datagram_bytes * 8 == vector["vtp"]["udp_payload_bps"]
    for vector in vectors["invalid_modes"]:
        with pytest.raises(ModeError) as caught:
            parse_mode(vector["mode"])
        assert caught.value.code == vector["code"], vector["mode"]
