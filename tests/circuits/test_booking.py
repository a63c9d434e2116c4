"""`udpmon circuit book` and `release`."""

import io
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import meshes, nsi
from support.nsi import Criteria
from udpmon.base.times import iso_time
from udpmon.network.nsi import client

START = int(time.time()) + 86400
END = START + 3600
HOUR = ("--start", iso_time(START), "--end", "1h")
ONE = ("--source", "Onsala", *HOUR, "--yes")
BOTH = (*ONE, "--source", "nt")

pytestmark = pytest.mark.usefixtures("listed")


def terms(provider):
    return [one.versions[-1] for one in provider.standing()]


def refuse(*_):
    return nsi.fault("No capacity is left")


def test_a_pair_gets_the_wire_rate_of_its_mode_and_a_margin(provider, circuit):
    (row,) = circuit("book", *ONE, "--mode", "VDIF_8000-4096-32-2", "--json").json
    # 64,000 frames a second: 8,000 bytes of samples, 32 of VDIF, 8 of VTP, 8 of UDP, 20 of IP,
    # 18 of Ethernet, 4 of its tag and 20 of its preamble and gap make 4,152.3 Mbit/s.
    ends = nsi.stp("onsala", 1780), nsi.stp("jive", 1780)
    assert terms(provider) == [Criteria(*ends, 4153, START - 900, END + 900)]
    assert (row["id"], row["vlan"], row["state"]) == ("EX-1", 1780, "scheduled")


def test_ipv6_costs_more_and_an_untagged_port_less(tmp_path, provider, circuit):
    onsala = meshes.station("Onsala", stp=nsi.stp("onsala", None), circuit_address="2001:db8::1")
    nsi.write_list(tmp_path, provider.url, onsala, meshes.correlator(stp=nsi.stp("jive", None)))
    circuit("book", *ONE, "--mode", "VDIF_1000-1024-16-2")
    assert terms(provider)[0].megabits == 1154  # 128,000 frames a second, of 1,126 bytes


def test_a_schedule_gets_a_circuit_for_each_station_and_only_once(tmp_path, provider, circuit):
    schedule = nsi.write_schedule(tmp_path, START, 600, On=8, Nt=16, Ef=8)
    words = ("--schedule", schedule, "--margin", "1min", "--yes")
    first, again = circuit("book", *words), circuit("book", *words)
    assert (first.status, again.status, provider.count("reserve")) == (0, 0, 2)
    assert [(one.megabits, one.start, one.end) for one in terms(provider)] == [
        (18, START - 60, START + 660),
        (36, START - 60, START + 660),
    ]
    assert "Ef gets no circuit: it is not in the station list" in first.out
    assert "keep EX-1" in again.out and "booked already" in again.err


def test_a_circuit_from_now_is_booked_once_and_has_no_start(provider, circuit):
    for _ in range(2):
        assert circuit("book", "--source", "On", "--end", "1h", "--yes").status == 0
    assert [one.start for one in terms(provider)] == [None]


@pytest.mark.parametrize(("typed", "status"), [("y\n", 0), ("\n", 3), ("no\n", 3), ("", 2)])
def test_it_shows_the_booking_and_asks(provider, circuit, monkeypatch, typed, status):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    outcome = circuit("book", *ONE[:-1])
    assert (outcome.status, provider.count("reserve")) == (status, status == 0)
    assert "1.039 Gbit/s" in outcome.out and "Go ahead?" in outcome.err


def test_a_booking_that_was_cut_off_before_provisioning_is_finished(provider, circuit):
    left = provider.add("A", Criteria(start=START, end=END), provision="Released")
    assert circuit("book", *ONE).status == 0
    assert (left.provision, provider.count("reserve")) == ("Provisioned", 0)


@pytest.mark.parametrize(
    ("criteria", "keys"),
    [
        (Criteria(megabits=1000), {}),
        (Criteria(start=START + 60), {}),
        (Criteria(), {"reservation": "ReserveHeld", "provision": "Released"}),
    ],
)
def test_no_second_circuit_is_booked_beside_one_that_falls_short(provider, circuit, criteria, keys):
    provider.add("A", criteria, **keys)
    outcome = circuit("book", *BOTH)
    assert (outcome.status, provider.count("reserve")) == (2, 0) and "Circuit A" in outcome.err


def test_neighbours_shorten_the_margins(provider, circuit):
    provider.add("before", Criteria(end=START - 300))
    provider.add("after", Criteria(start=END + 60))
    circuit("book", *ONE)
    assert (terms(provider)[-1].start, terms(provider)[-1].end) == (START - 299, END + 59)


@pytest.mark.parametrize("operation", ["reserve", "reserveCommit", "provision"])
def test_a_refusal_halfway_leaves_nothing_held_and_spares_the_rest(provider, circuit, operation):
    earlier = provider.add("earlier", Criteria(end=START - 9000))
    provider.on_the_nth(operation, 2, refuse)
    outcome = circuit("book", *BOTH)
    assert (outcome.status, provider.standing()) == (1, [earlier])
    assert f"Noto to JIVE: the provider refused {operation}: No capacity is left" in outcome.err


def after_the_second_reserve(provider, change):
    def trick(_, usual):
        reply = usual()
        change(provider.reservations["EX-2"])
        return reply

    provider.on_the_nth("reserve", 2, trick)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda one: one.errors.append("VLAN in use"), "EX-2 was not held: VLAN in use"),
        (lambda one: setattr(one, "reservation", "ReserveTimeout"), "as ReserveTimeout"),
        (lambda one: setattr(one, "held", None), "EX-2 was not committed"),
        (lambda one: setattr(one.held, "megabits", 1000), "(it has 1 Gbit/s)"),
        (lambda one: setattr(one.held, "end", START + 1), "other times than were asked for"),
    ],
)
def test_a_refusal_that_comes_later_is_found_by_polling(provider, circuit, change, said):
    after_the_second_reserve(provider, change)
    outcome = circuit("book", *BOTH)
    assert (outcome.status, provider.standing()) == (1, []) and said in outcome.err


def test_a_reservation_whose_reply_was_lost_is_found_and_ended(provider, circuit):
    provider.on_the_nth("reserve", 2, lambda _, usual: usual() and None)
    assert circuit("book", *BOTH).status == 3
    assert (len(provider.reservations), provider.standing()) == (2, [])


def test_lost_acknowledgements_and_polls_do_not_spoil_a_booking(provider, circuit):
    for operation, number in (("reserveCommit", 1), ("provision", 1), ("querySummarySync", 3)):
        provider.on_the_nth(operation, number, lambda _, usual: usual() and None)
    assert circuit("book", *ONE).status == 0
    assert [one.provision for one in provider.standing()] == ["Provisioned"]


def test_a_held_circuit_is_aborted_if_it_cannot_be_terminated(provider, circuit):
    provider.tricks.update(reserveCommit=refuse, terminate=refuse)
    assert "Nothing of this booking is held" in circuit("book", *ONE).err
    assert [(one.reservation, one.versions) for one in provider.standing()] == [
        ("ReserveStart", [])
    ]


def test_a_provider_that_never_confirms_is_given_up(provider, circuit, monkeypatch):
    monkeypatch.setattr(client, "CONFIRMATION_S", 0.05)
    provider.frozen = True
    outcome = circuit("book", *ONE)
    assert (outcome.status, provider.count("terminate")) == (3, 1)
    assert "not held within 50 ms: the provider has it as ReserveChecking" in outcome.err
    assert "These may still stand" in outcome.err


def test_a_signal_ends_what_was_booked(provider, circuit):
    after_the_second_reserve(provider, lambda _: os.kill(os.getpid(), signal.SIGTERM))
    assert "interrupted. Nothing of this booking is held" in circuit("book", *BOTH).err
    assert (len(provider.reservations), provider.standing()) == (2, [])


def test_nothing_is_booked_on_the_strength_of_a_stored_answer(provider, circuit):
    circuit("list")
    provider.tricks["querySummarySync"] = lambda *_: None
    assert (circuit("book", *ONE).status, provider.count("reserve")) == (3, 0)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--source", "Onsala"), "give --schedule, or --source and --end"),
        (("--source", "Onsla", *HOUR), "did you mean 'Onsala'"),
        (("--source", "JIVE", *HOUR), "gives JIVE no modes"),
        (("--source", "On", "--dest", "On", *HOUR), "with --dest"),
        (("--source", "On", "--start", "2021-01-01 10:00", "--end", "1h"), "which has passed"),
        (("--source", "On", "--end", "0s"), "--end must be after --start"),
        (("--source", "On", "--end", "soon"), "--end: 'soon' is not a time"),
        ((*ONE, "--capacity", "1000"), "check the unit"),
        ((*ONE, "--schedule", "x.vex"), "--schedule gives the modes and times"),
    ],
)
def test_bad_input_is_refused_before_anything_is_booked(provider, circuit, words, said):
    outcome = circuit("book", *words, "--yes")
    assert (outcome.status, provider.count("reserve")) == (2, 0) and said in outcome.err


def test_release_ends_only_what_is_named_and_may_be_repeated(provider, circuit):
    kept, _ = provider.add("A"), provider.add("B")
    circuit("list")
    assert circuit("release", "B").out == "Circuit B is released.\n"
    assert circuit("release", "B").out == "Circuit B had been released.\n"
    assert provider.standing() == [kept]
    provider.tricks["querySummarySync"] = lambda *_: None
    assert [row["id"] for row in circuit("list", "--json").json] == ["A"]


@pytest.mark.parametrize(("name", "said"), [("C", "no circuit 'C'"), ("B", "is not ours")])
def test_release_ends_nothing_if_one_name_is_wrong(provider, circuit, name, said):
    provider.add("A")
    provider.add("B", requester="urn:other")
    outcome = circuit("release", "A", name)
    assert (outcome.status, provider.count("terminate")) == (2, 0) and said in outcome.err


def test_a_refused_release_does_not_stop_the_others(provider, circuit):
    stuck, _ = provider.add("A"), provider.add("B")
    provider.on_the_nth("terminate", 1, refuse)
    outcome = circuit("release", "A", "B")
    assert (outcome.status, provider.standing()) == (1, [stuck]) and "No capacity" in outcome.err


def test_every_kind_of_request_is_valid_by_the_standards_schemas(tmp_path, provider, circuit):
    folder = os.environ.get("UDPMON_TEST_NSI_SCHEMAS")
    if not folder or not shutil.which("xmllint"):
        pytest.skip("UDPMON_TEST_NSI_SCHEMAS names no folder of schemas, or xmllint is absent")
    provider.tricks["querySummarySync"] = lambda request, usual: (
        usual() if request.findtext(".//replyTo") else nsi.fault("no replyTo")
    )
    circuit("book", "--source", "Noto", "--end", "1h", "--yes")
    after_the_second_reserve(provider, lambda one: one.errors.append("VLAN in use"))
    provider.tricks["terminate"] = refuse
    circuit("book", *ONE)
    assert len({operation for operation, _ in provider.requests}) == 8

    parts = {
        "http://schemas.xmlsoap.org/soap/envelope/": "envelope",
        f"{nsi.SCHEMAS}/connection/types": "ogf_nsi_connection_types_v2_0",
        f"{nsi.SCHEMAS}/framework/headers": "ogf_nsi_framework_headers_v2_0",
        f"{nsi.SCHEMAS}/services/point2point": "ogf_nsi_services_p2p_v2_0",
    }
    imports = "".join(
        f'<import namespace="{space}" schemaLocation="{Path(folder, name).as_uri()}.xsd"/>'
        for space, name in parts.items()
    )
    Path("all.xsd").write_text(
        f'<schema xmlns="http://www.w3.org/2001/XMLSchema">{imports}</schema>'
    )

    def complaint(message):
        command = ["xmllint", "--nonet", "--noout", "--schema", "all.xsd", "-"]
        done = subprocess.run(command, input=message, capture_output=True, timeout=60)
        return done.stderr if done.returncode else None

    assert {complaint(message) for _, message in provider.requests} == {None}
    # A SOAP envelope lets anything through that has no schema, so each part is shown to have one.
    reserve = next(message for operation, message in provider.requests if operation == "reserve")
    for tag in (b"correlationId", b"criteria", b"directionality"):
        assert complaint(reserve.replace(tag, b"other"))
