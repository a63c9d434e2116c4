"""`udpmon watch --pcap`: every kind of file and packet gives the counts that were planted."""

import gzip
import random
import subprocess

import pytest

from support import captures, live, sampler
from support.captures import by_time, packets, pcap, pcapng
from support.watching import codes, counts, stations, stream


@pytest.fixture(scope="module")
def flawed():
    """Of 500 frames, three are lost, one is late and one comes twice."""
    frames = sampler.without(stream(0, 4, vtp=2**32 - 100), 200, 203, 330)
    return sampler.delayed([*frames[:401], *frames[400:]], 100, by=1)


PLANTED = (497, 3, 1, 1)


@pytest.mark.parametrize(
    ("write", "how", "wrapped"),
    [
        (pcap, {}, {}),
        (pcap, {"order": ">", "nano": True, "snap": 66}, {}),
        (pcap, {"snap": 65535}, {"version": 6, "vlans": (7,)}),
        (pcap, {"link": captures.RAW}, {"link": captures.RAW, "version": 6}),
        (pcap, {"link": captures.COOKED}, {"link": captures.COOKED}),
        (pcap, {"link": captures.COOKED_2}, {"link": captures.COOKED_2, "vlans": (5,)}),
        (pcapng, {}, {"vlans": (100, 7)}),
        (pcapng, {"order": ">", "digits": 6}, {"piece": 400}),
        (pcapng, {"links": (147, captures.ETHERNET)}, {"interface": 1, "version": 6, "piece": 400}),
    ],
)
def test_each_kind_of_file_gives_the_planted_counts(watch, flawed, write, how, wrapped):
    result = watch(write(packets(flawed, **wrapped), **how))
    assert counts(result) == counts(result["streams"]["json"][0]) == PLANTED
    assert counts(stations(result)["Ef"]) == PLANTED
    assert result["offered"]["mode"] == "VDIF_1000-1-2-2"
    assert result["offered"]["ip-version"] == wrapped.get("version", 4)
    assert result["start"].startswith("2026-03-01T12:00:00.03")
    assert stations(result)["Ef"]["clock-offset-s"] == pytest.approx(-0.03, abs=1e-5)
    assert "path-loss" not in codes(result)


@pytest.mark.parametrize("version", [4, 6])
def test_a_datagram_counts_only_if_all_its_fragments_came(watch, version):
    pieces = packets(stream(0, 4, vtp=0), version, piece=400)
    groups = [pieces[at : at + 3] for at in range(0, len(pieces), 3)]
    for place, piece in ((50, 0), (60, 1), (70, 2)):
        del groups[place][piece]
    groups[80].reverse()
    groups[90] = [groups[90][0], groups[90][0], groups[90][2]]
    groups[95].insert(1, groups[95][0])
    result = watch(pcap([piece for group in groups for piece in group]))
    assert counts(result) == (496, 4, 0, 0)
    assert result["packets"]["foreign"] == 0


@pytest.mark.parametrize("snap", [160, 65535])
@pytest.mark.parametrize(("vtp", "threads"), [(5, (0,)), (5, (0, 1)), (None, (0,)), (None, (0, 1))])
def test_frames_that_offload_joined_count_one_by_one(watch, snap, vtp, threads):
    frames = stream(0, 4, rate=250, vtp=vtp, threads=threads)
    came = sampler.without(frames, 300, 301, 302, 555, 800)
    result = watch(pcap(packets(captures.joined(came, (5, 1, 3, 8))), snap=snap))
    assert counts(result) == counts(result["streams"]["json"][0]) == (len(came), 5, 0, 0)
    assert "invalid" not in result["packets"]
    assert result["offered"]["mode"] == f"VDIF_1000-{2 * len(threads)}-{2 * len(threads)}-2"
    assert ("joined-unread" in result["note-codes"]) is (snap == 160)


def test_a_late_frame_inside_a_joined_packet_is_not_lost(watch):
    came = sampler.delayed(sampler.delayed(stream(0, 4, vtp=0), 203, by=1), 304, by=1)
    result = watch(pcap(packets(captures.joined(came, (4,)))))
    assert (result["packets"]["received"], result["packets"]["lost"]) == (500, 0)


def test_mark5b_halves(watch):
    came = sampler.without(sampler.mark5b_halves(start="2026-03-01T12:00:00"), 401)
    result = watch(pcap(packets(captures.joined(came, (2, 1, 4)))))
    assert counts(result) == (799, 1, 0, 0)
    assert stations(result)["192.0.2.1"]["clock-offset-s"] == pytest.approx(-0.4, abs=0.02)


def test_a_packet_seen_on_two_interfaces_counts_once(watch, flawed):
    seen = [packets(flawed, link=captures.COOKED_2, interface=number) for number in (2, 3)]
    assert counts(watch(pcap(by_time(*seen), link=captures.COOKED_2))) == PLANTED


def test_only_the_ports_and_hosts_asked_for_count(watch):
    ports = {2630: "Ef", 2631: "Wb", 4000: "Tr"}
    each = [
        packets(stream(0, 3, station=code, host=port % 100), port=port)
        for port, code in ports.items()
    ]
    content = pcap(by_time(*each))
    assert list(stations(watch(content))) == ["Ef"]
    assert list(stations(watch(content, "--data-port", "2631-2640,4000"))) == ["Wb", "Tr"]
    assert list(stations(watch(content, "--data-port=any", "--source=192.0.2.31"))) == ["Wb"]
    assert codes(watch(content, "--listen", "198.51.100.3")) == ["no-stream-seen"]
    assert "port 4000 were not counted" in live.reasons(watch(content, "--data-port", "9"))


def test_threads_that_one_socket_sends_to_several_ports_are_one_station(watch):
    each = [packets(stream(0, 4, vtp=0, threads=(n,)), port=2630 + n) for n in range(4)]
    result = watch(pcap(by_time(*each)), "--data-port=2630-2633", "--mode=VDIF_1000-4-8-2")
    assert counts(result) == (2000, 0, 0, 0)
    assert (codes(result), stations(result)["Ef"]["lost-s"]) == (["arrived"], 0)


def test_what_the_capture_says_it_missed_is_not_the_paths(watch):
    came = packets(sampler.without(stream(0, 4, vtp=0), *range(200, 240)))
    assert codes(watch(pcapng(came, drops=0)))[0] == "path-loss"
    result = watch(pcapng(came, drops=40))
    assert result["loss-location"] == {"sender": 0, "path": 0, "receiver": 40, "unknown": 0}
    assert result["verdict"]["state"] == "inconclusive"


def test_a_duration_counts_on_the_captures_clock(watch):
    assert counts(watch(pcap(packets(stream(0, 8, vtp=0))), "--duration=4s")) == (500, 0, 0, 0)


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_a_capture_that_is_cut_off_or_damaged_gives_the_counts_so_far(watch, flawed, write):
    whole = write(packets(flawed))
    result = watch(whole[:-9])
    assert (counts(result), result["partial"]) == ((496, 3, 1, 1), True)
    assert "capture-cut-off" in result["note-codes"]
    result = watch(whole + bytes(4096))
    assert (counts(result), codes(result)[0]) == (PLANTED, "capture-damaged")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a", b"", "is empty"),
        ("a", pcap([]), "holds no packets"),
        ("a", pcapng([]), "holds no packets"),
        ("a", pcap([])[:11], "cut off before"),
        ("a", b"VEX_rev = 1.5;\n" * 9, "not a pcap or pcapng capture"),
        ("a.gz", gzip.compress(pcap([])), "zcat"),
        ("a", pcap([]) + b"\xff" * 99, "damaged at byte 24"),
        ("a", pcapng([]) + captures.block(3, bytes(64)), "without times"),
        ("a", pcap([captures.Packet(10**18, b"", 99)], link=105), "link type 105"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_nothing_to_count_is_refused(command, name, content, words):
    status, out, err = command(content, name=name)
    assert (status, out) == (2, "")
    assert words in err


def test_too_short_a_snap_length_is_named(command, flawed):
    assert "-s 160" in command(pcap(packets(flawed), snap=54))[2]


def test_a_clock_that_leaps_neither_hangs_nor_loses_a_packet(watch):
    frames = packets(stream(0, 4, vtp=0))
    for leap in (-3600, 20 * 365 * 86400):
        later = [each._replace(time=each.time + leap * 10**9) for each in frames[400:]]
        assert counts(watch(pcap(frames[:400] + later))) == (500, 0, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("write", [pcap, pcapng])
def test_changed_bytes_never_give_a_traceback(command, flawed, write):
    chance, whole = random.Random(1), write(packets(flawed), snap=90)
    for _ in range(40):
        content = bytearray(whole)
        for _ in range(chance.choice((1, 10, 100))):
            content[chance.randrange(len(content))] = chance.randrange(256)
        status, out, err = command(bytes(content), "--json")
        assert live.checked(out) if out else (status == 2 and err)


def test_a_pipe_is_read_too(env, flawed):
    words = [*live.UDPMON, "watch", "--json", "--pcap", "-"]
    done = subprocess.run(
        words, input=pcap(packets(flawed)), env=env, capture_output=True, timeout=60
    )
    assert counts(live.checked(done.stdout)) == PLANTED


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--data-port", "2640-2630"], "--data-port"),
        (["--data-port", "70000"], "--data-port"),
        (["--archive-every", "0.1s"], "--archive-every"),
        (["--station", "Ef"], "give --schedule"),
        (["--csv", "/no/such/folder/a.csv"], "cannot write"),
        (["--pcap", "/no/such/file"], "No such file"),
        (["--pcap", "/"], "cannot be read"),
    ],
)
def test_bad_options_are_named(command, options, words):
    status, _, err = command(b"", *options)
    assert status == 2
    assert words in err
