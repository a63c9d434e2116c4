"""Reading VEX. The expected rates are channels x bits x samples a second, worked out by hand."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.meshes import correlator, station, write_list
from support.schedules import FUTURE_UTC, scan, schedule, setup
from udpmon import cli
from udpmon.base.errors import InputError
from udpmon.network.vex.experiment import parse

PLAIN = schedule({"Ef": {}, "On": {"channels": 2}})
VEX2 = """VEX_rev = 2.0;
$MODE; def main; ref $FREQ = f; {refs} enddef;
$STATION; def Ef; enddef;
$FREQ; def f; chan_def = : 4980 MHz : U : 16 MHz : &CH01 : &BBC01;
  chan_def = : 4996 MHz : U : 16 MHz : &CH02 : &BBC02; enddef;
{blocks}
$SCHED;
"""


@pytest.fixture
def read(tmp_path, capsys):
    def stations(content, *options):
        path = tmp_path / "trial.vex"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        status = cli.main(["schedule", str(path), "--json", *options])
        out, err = capsys.readouterr()
        if status:
            assert status == 2
            raise InputError(err)
        return {each["code"]: each for each in json.loads(out)["stations"]}

    return stations


def test_times_scans_and_bytes(read):
    scans = [
        scan("No0001", ["Ef"], seconds=60),
        scan("No0002", ["Ef", "On"], "2099y075d23h59m", seconds=90).replace("90 sec", "1.5 min"),
        scan("No0003", ["On"], "2099y076d01h", seconds=30).replace("&n : 1", "&n : 0"),
    ]
    found = read(schedule({"Ef": {}, "On": {"channels": 2}, "Mc": {}}, scans))
    assert list(found) == ["Ef", "On"]
    ef, on = found.values()
    assert (ef["start"], ef["end"], ef["scans"]) == (FUTURE_UTC, "2099-03-17T00:00:30Z", 2)
    assert (ef["data-rate"], ef["mode"], ef["bytes"]) == (32e6, "VDIF_1000-32-4-2", 4e6 * 150)
    assert (on["end"], on["scans"], on["bytes"]) == ("2099-03-17T01:00:30Z", 2, 2e6 * 90)


@pytest.mark.parametrize(
    ("keywords", "mode", "assumed"),
    [
        ({"frame": "VDIF5032"}, "VDIF_5000-32-4-2", None),
        ({"frame": "VDIF/8032/2"}, "VDIF_8000-32-4-2", None),
        ({"frame": "VDIF_8032-32-4-2"}, "VDIF_8000-32-4-2", None),
        ({"frame": "VDIF_8000-32-4-2"}, "VDIF_8000-32-4-2", None),
        ({"frame": "VDIFL5016"}, "VDIFL_5000-32-4-2", None),
        ({"frame": "INTERLACEDVDIF/0:1:2:3/5032/2"}, "VDIF_5000-32-4-2", None),
        ({"frame": "VDIFC/8032/2"}, "VDIFC_8000-32-4-2", None),
        ({"frame": "VDIFC/8032/2", "sample_rate": "2 Ms/sec"}, "VDIFC_8000-32-4-2", None),
        ({"frame": "Mark5B"}, "Mark5B-32-4-2", None),
        ({"frame": "MARK5B", "bits": ["sign"]}, "Mark5B-16-4-1", None),
        ({"frame": "VDIF/8032/4", "bits": []}, "VDIF_8000-64-4-4", None),
        ({"sample_rate": "500 ks/sec"}, "VDIF_1000-4-4-2", None),
        ({"frame": "VDIF"}, "VDIF_8000-32-4-2", "No frame size"),
        ({"frame": "Mark4"}, "VDIF_8000-32-4-2", "Mark4 is no packet format"),
        ({"frame": "NONE"}, "VDIF_8000-32-4-2", "NONE is no packet format"),
        ({"frame": None}, "VDIF_8000-32-4-2", "No format"),
        ({"bits": []}, "VDIF_1000-32-4-2", "No bits"),
        ({"sample_rate": None}, "VDIF_1000-32-4-2", "No sample rate"),
        ({"channels": 6}, "VDIF_1000-48-2-2", "6 channels are taken to be in 3 threads"),
        ({"frame": "MARK5B", "sample_rate": "512 Ms/sec"}, "VDIF_8000-4096-4-2", "cannot hold"),
    ],
)
def test_modes_of_vex_1(read, keywords, mode, assumed):
    found = read(schedule({"Ef": keywords}))["Ef"]
    assert (found["mode"], found["data-rate"]) == (mode, int(mode.split("-")[1]) * 1e6)
    assert [assumed in each for each in found["assumed"]] == [True] * bool(assumed)


@pytest.mark.parametrize(
    ("block", "statements", "mode"),
    [
        (
            "DATASTREAMS",
            "datastream = &A : VDIF; thread = &A : &t0 : 0 : 1 : 32 Ms/sec : 2 : real : 5000;"
            " thread = &A : &t1 : 1 : 1 : 32 Ms/sec : 2 : real : 5000;",
            "VDIF_5000-128-2-2",
        ),
        (
            "DATASTREAMS",
            "datastream = &A : VDIF; thread = &A : &t0 : 0 : 2 : 16 Ms/sec : 8 : complex : 8000;",
            "VDIFC_8000-512-2-8",
        ),
        (
            "BITSTREAMS",
            "stream_sample_rate = 32 Ms/sec; stream_def = &CH01 : sign : 0 : 0;"
            " stream_def = &CH01 : mag : 1 : 1;",
            "Mark5B-64-1-2",
        ),
    ],
)
def test_modes_of_vex_2(read, block, statements, mode):
    text = VEX2.format(
        refs=f"ref ${block} = d:Ef;", blocks=f"${block}; def d; {statements} enddef;"
    )
    assert read(text + scan("a", ["Ef"]))["Ef"]["mode"] == mode


def test_the_rate_is_that_of_the_fastest_mode_that_the_stations_own_scans_use(read):
    more = setup("wide", 16) + "\n$MODE; def wide; ref $FREQ = wide; ref $TRACKS = wide; enddef;"
    scans = [scan("a", ["Ef", "On"]), scan("b", ["Ef"], "2099y076d", "wide")]
    found = read(schedule({"Ef": {}, "On": {}}, scans, more))
    assert found["Ef"]["modes"] == ["VDIF_1000-128-16-2", "VDIF_1000-32-4-2"]
    assert (found["Ef"]["data-rate"], found["On"]["data-rate"]) == (128e6, 32e6)


def test_a_long_key_gives_way_to_the_sites_code(read):
    text = schedule({"EFLSBERG": {}}, more="$SITE; def s; site_ID = Ef; enddef;")
    assert list(read(text.replace("def EFLSBERG;", "def EFLSBERG; ref $SITE = s;"))) == ["Ef"]


@pytest.mark.parametrize(
    ("keywords", "listed", "mode"),
    [
        ({"frame": "Mark4"}, "Mark5B-32-4-2", "Mark5B-32-4-2"),
        ({"frame": "VDIF"}, "VDIF_5000-1024-16-2", "VDIF_5000-32-4-2"),
        ({"bits": []}, "VDIF_1000-16-4-1", "VDIF_1000-16-4-1"),
        ({}, "VDIF_8000-16-4-1", "VDIF_1000-32-4-2"),
    ],
)
def test_the_list_settles_only_what_was_assumed(read, tmp_path, keywords, listed, mode):
    stations = write_list(tmp_path, station("Eff", code="Ef", modes=[listed]), correlator("JIVE"))
    found = read(schedule({"Ef": keywords}), "--stations", str(stations))["Ef"]
    assert (found["mode"], found["assumed"]) == (mode, [])


@pytest.mark.parametrize(
    "rewritten",
    [
        PLAIN.replace("\n", " "),
        PLAIN.replace("\n", "\r\n").replace(" = ", "\t=\r\n  "),
        PLAIN.replace(" : ", ' * a comment; with " and : in it\n : '),
        "* Made by a program.\n\n" + PLAIN.replace("TRIAL;", 'TRIAL; note = "a * b; \\" $SCHED;";'),
        PLAIN.replace("$SCHED;", "$SOURCE; def a; dec = 41d30'42.1\"; enddef; $SCHED;"),
        PLAIN.replace(
            "$SCHED;", '$P; def a; start_literal(x);\n"$SCHED; *\nend_literal(x); enddef;$SCHED;'
        ),
        PLAIN.replace("$SCHED;", "$CLOCK; def Ef; clock_early = : 1 usec; def On; enddef; $SCHED;"),
        PLAIN.replace("00m00s", "00m00.00s"),
        PLAIN.encode().replace(b"$MODE;", b"* J\xfcrgen \0\0\n$MODE;"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("utf-8-sig"),
        PLAIN.replace(";", ";\0"),
    ],
    ids=range(12),
)
def test_the_layout_does_not_matter(read, rewritten):
    assert read(rewritten) == read(PLAIN)


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("mode = main;", "mode = other;", "MODE defines no 'other'"),
        ("mode = main;", "mode = main", "end it with ';'"),
        ("station = On", "station = Xx", "STATION defines no 'Xx'"),
        ("ref $FREQ = ofOn", "ref $FREQ = gone", "FREQ defines no 'gone'"),
        ("station = On", "late station = On", "'late station' is not a keyword"),
        ("ref $FREQ = ofOn", "# ref $FREQ = ofOn", "is not a keyword"),
        ("2099y075d", "2099y375d", "is not a time"),
        ("On : 0 sec : 600 sec", "On : 0 sec : 600 ft", "needs a value like '16 sec'"),
        ("On : 0 sec : 600 sec", "On : 0 sec : 1e40 sec", "check that"),
        ("4 Ms/sec", "fast", "needs a value like '16 Ms/sec'"),
        ("TRIAL;", '"TRIAL;', "a quote is never closed"),
        ("$SCHED;", "start_literal(); $SCHED;", "has no end_literal"),
        ("endscan;", "scan next;", "has no endscan"),
        ("VEX_rev = 1.5", "VEX_rev = 3.0", "is not 1.5 or 2"),
    ],
)
def test_a_fault_gets_its_line_and_its_cause(read, good, bad, cause):
    line = PLAIN[: PLAIN.index(good)].count("\n") + 1
    with pytest.raises(InputError, match=f"trial.vex: line {line}: .*{cause}"):
        read(PLAIN.replace(good, bad, 1))


def test_a_file_that_is_cut_off_anywhere_says_so():
    for length in range(len("VEX_rev"), len(PLAIN.rstrip())):
        with pytest.raises(InputError, match=r"line \d+: .*cut off"):
            parse(PLAIN[:length], "")


def test_a_misspelt_line_of_a_scan_is_named():
    line = PLAIN[: PLAIN.index("station = On")].count("\n") + 1
    (note,) = parse(PLAIN.replace("station = On", "staton = On"), "").notes
    assert note.startswith(f"Line {line}: a scan has no 'staton'")


def test_a_cut_between_scans_shows_against_the_nominal_stop():
    text = PLAIN.replace("TRIAL;", "TRIAL; exper_nominal_stop = 2099y076d;")
    assert "not cut off" in parse(text, "").notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"$EXPER R1900\n", "not a VEX"), (b"*" * (9 << 20), "over 8 MiB")],
    ids=["empty", "sked", "huge"],
)
def test_other_files_are_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


PIECES = [*';:="*\n$&\\(', "", "0", "-1", "1e99", "9" * 40, "def ", "enddef;", "scan", "ref $FREQ"]
PIECES += ["start_literal();", "thread = :::1:1 Ms/sec:2:real:0;", "VDIF/0/0", "\u0663", "\0"]


@settings(
    max_examples=int(os.environ.get("UDPMON_TEST_FUZZ_EXAMPLES", 300)),
    derandomize=True,
    deadline=None,
)
@given(
    st.lists(
        st.tuples(st.integers(0, len(PLAIN)), st.integers(0, 12), st.sampled_from(PIECES)),
        max_size=4,
    )
)
def test_a_damaged_schedule_is_read_or_refused(edits):
    text = PLAIN
    for at, length, piece in edits:
        text = text[:at] + piece + text[at + length :]
    try:
        experiment = parse(text, "")
    except InputError as error:
        assert "line " in str(error) or "not a VEX" in str(error)
    else:
        for each in experiment.stations.values():
            assert each.window[0] <= each.window[1] and each.data_bytes >= 0
            assert each.assumptions or each.modes[0].data_bps == each.setups[0].data_bps


@pytest.mark.skipif(
    "UDPMON_REFERENCE_DATA" not in os.environ, reason="UDPMON_REFERENCE_DATA is not set"
)
def test_real_schedules_give_what_another_reader_found(read):
    folder = Path(os.environ["UDPMON_REFERENCE_DATA"]) / "vex"
    expected = json.loads((folder / "expected.json").read_text())
    assert len(expected) > 10
    for name, known in expected.items():
        found = read((folder / name).read_bytes())
        assert list(found) == list(known["stations"]), name
        for code, figures in known["stations"].items():
            assert figures.items() <= found[code].items(), (name, code)
