"""`udpmon circuit list`, and what it makes of each kind of reply."""

import itertools
import json
import ssl
import subprocess
import threading

import pytest

from support import meshes, nsi, webserver
from support.nsi import Criteria, stp
from udpmon.network.nsi import client, messages

START, END = "2127-03-16T13:00:00Z", "2127-03-17T13:00:00Z"
KEYS = ("id", "stations", "start", "end", "capacity", "vlan", "active")

pytestmark = pytest.mark.usefixtures("listed")


def shown(circuit, *words):
    return [[row[key] for key in KEYS] for row in circuit("list", "--json", *words).json]


def test_a_circuit_is_matched_to_its_stations_whichever_way_it_was_booked(provider, circuit):
    ends = stp("JIVE", 1785), stp("noto", 1781)
    provider.add("A", Criteria(*ends, 2100, "2127-03-16T14:00:00.000+01:00", END), active=False)
    assert shown(circuit) == [["A", ["Noto", "JIVE"], START, END, 2_100_000_000, 1781, False]]


def test_what_opennsa_answered(reference_data):
    reply = (reference_data / "nsi/query-summary-sync-confirmed.xml").read_bytes()
    (found,) = messages.circuits(messages.opened(reply))
    assert (found.id, found.active, found.committed) == ("EX-0fdbf2269c", True, True)
    assert (found.terms.capacity, found.terms.end - found.terms.start) == (2_100_000_000, 585)


@pytest.mark.parametrize("absent", [None, "", "1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_absent_times_are_null(provider, circuit, absent):
    provider.add("A", Criteria(start=absent, end=absent))
    assert shown(circuit) == [["A", ["Onsala", "JIVE"], None, None, 1_100_000_000, 1782, True]]


@pytest.mark.parametrize("state", ["ReserveStart", "ReserveHeld", "ReserveFailed"])
def test_a_modified_circuit_has_its_last_committed_terms(provider, circuit, state):
    provider.add("A", Criteria(end=START), Criteria(megabits=4200, end=END), reservation=state)
    assert [row[3:5] for row in shown(circuit)] == [[END, 4_200_000_000]]


def test_a_change_that_is_only_held_does_not_count_even_if_it_is_listed(provider, circuit):
    provider.add("A", Criteria(), Criteria(megabits=4200), reservation="ReserveHeld")
    provider.tricks["querySummarySync"] = lambda _, usual: (
        200,
        usual()[1].replace(b"<version>2<", b"<version>1<"),
    )
    assert shown(circuit)[0][4] == 1_100_000_000


def test_circuits_that_do_not_stand_are_shown_only_on_request(provider, circuit):
    provider.add("A", lifecycle="Terminated")
    provider.add("B", Criteria(end="2021-01-01T00:00:00Z"))
    provider.add("C", reservation="ReserveHeld", provision="Released")
    provider.add("D", lifecycle="Failed")
    provider.add("E", provision="Released")
    assert [row[0] for row in shown(circuit)] == ["E"]
    rows = circuit("list", "--json", "--all").json
    assert [row["state"] for row in rows] == [
        *("terminated", "ended", "held", "failed", "not provisioned")
    ]
    assert not any(row["active"] for row in rows)


def test_other_requesters_circuits_are_shown_only_between_our_stations(provider, circuit):
    provider.add("theirs, here", requester="urn:other")
    provider.add("theirs, elsewhere", Criteria(source=stp("cern")), requester="urn:other")
    provider.add("ours, elsewhere", Criteria(source=stp("cern")))
    assert [row[:2] for row in shown(circuit)] == [
        ["theirs, here", ["Onsala", "JIVE"]],
        ["ours, elsewhere", ["JIVE"]],
    ]
    assert "topology:cern" in circuit("list").out


def test_stations_on_one_port_are_told_apart_by_their_vlans(tmp_path, provider, circuit):
    shared = [meshes.station(name, stp=stp("p", v)) for name, v in (("A", "5,7-9"), ("B", 6))]
    nsi.write_list(tmp_path, provider.url, *shared, meshes.correlator(stp=stp("jive", None)))
    for vlan in (6, 8, 10):
        provider.add(str(vlan), Criteria(source=stp("p", vlan)))
    assert [row[1] for row in shown(circuit)] == [["B", "Corr"], ["A", "Corr"], ["Corr"]]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("example.net:2026:topology:onsala?vlan=1782", "is not a port such as"),
        (stp("onsala", None) + "#vlan=1782", "is not a port such as"),
        (stp("onsala", None) + " vlan=1782", "is not a port such as"),
        (stp("onsala", None) + "?1782", "is not a label such as"),
        (stp("onsala", "1782;1783"), "is not a label such as"),
        (stp("onsala", "1780\u20131789"), "is not a label such as"),
        (stp("onsala", "1789-1780"), "the lower one first"),
        (stp("onsala", 4095), "from 1 to 4094"),
        (stp("JIVE", "1700,1789"), "is also that of Onsala"),
    ],
)
def test_a_port_that_could_not_be_matched_is_refused(tmp_path, provider, circuit, typed, said):
    ends = meshes.station("Onsala", stp=typed), meshes.correlator(stp=stp("jive"))
    nsi.write_list(tmp_path, provider.url, *ends)
    outcome = circuit("list")
    assert outcome.status == 2 and said in outcome.err


def test_a_reply_address_is_sent_only_to_a_provider_that_insists(provider, circuit):
    circuit("list")
    assert b"replyTo" not in provider.requests[0][1]
    provider.add("A")
    provider.tricks["querySummarySync"] = lambda request, usual: (
        usual() if request.findtext(".//replyTo") else nsi.fault("no replyTo field in the header")
    )
    assert shown(circuit)[0][0] == "A"


BOMB = b'<!DOCTYPE a [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]><a>&b;</a>'
BAD_REPLIES = {
    "refused querySummarySync: Not you (error 00705": nsi.fault("Not\nyou\x9b"),
    "HTTP status 503": (503, b"<h1>Back soon</h1>"),
    "client certificate": (403, b""),
    "HTTP status 406 (Unknown action)": (406, b"Unknown\x1b action\r\n"),
    "not a SOAP message": (200, b"<html/>"),
    "not XML": (200, nsi.envelope("<c:querySummarySyncConfirmed/>")[:-9]),
    "declares a document type": (200, BOMB),
    "unknown encoding": (200, b'<?xml version="1.0" encoding="none"?><a/>'),
    "answers the query with 'acknowledgment'": (200, nsi.envelope("<c:acknowledgment/>")),
    "is over 16 MiB": (200, itertools.repeat(b" " * 2**20)),
    "cannot reach": None,
}


@pytest.mark.parametrize("words", BAD_REPLIES)
def test_a_bad_reply_never_becomes_no_circuits(provider, circuit, words):
    provider.add("A")
    provider.tricks["querySummarySync"] = lambda *_: BAD_REPLIES[words]
    unknown = circuit("list", "--json")
    assert (unknown.status, unknown.out) == (3, "") and words in unknown.err

    provider.on_the_nth("querySummarySync", 3, lambda *_: BAD_REPLIES[words])
    fresh, stored = circuit("list", "--json"), circuit("list", "--json")
    assert (stored.status, stored.json, fresh.err) == (0, fresh.json, "")
    assert " s ago, at " in stored.err and words in stored.err


@pytest.mark.parametrize("spoilt", [Criteria(megabits="lots"), Criteria(end="soon")])
def test_a_reservation_that_cannot_be_read_is_not_passed_over(provider, circuit, spoilt):
    provider.add("A", spoilt)
    assert circuit("list").status == 3


def test_a_reply_that_trickles_is_given_up(provider, circuit, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_S", 0.2)
    over = threading.Event()
    trickle = iter(lambda: over.wait(0.02) or b" ", True)
    provider.tricks["querySummarySync"] = lambda *_: (200, trickle)
    outcome = circuit("list")
    over.set()
    assert outcome.status == 3 and "did not answer within 200 ms" in outcome.err


def test_the_json_of_a_stored_answer_has_its_time(tmp_path, provider, circuit):
    provider.add("A")
    circuit("list")
    (stored,) = (tmp_path / "cache/udpmon").iterdir()
    stored.write_text(json.dumps({**json.loads(stored.read_text()), "time": 1_700_000_000}))
    provider.tricks["querySummarySync"] = lambda *_: None
    assert circuit("list", "--json").json[0]["as-of"] == "2023-11-14T22:13:20Z"


def test_a_damaged_stored_answer_is_not_used(tmp_path, provider, circuit):
    circuit("list")
    (stored,) = (tmp_path / "cache/udpmon").iterdir()
    stored.write_text(stored.read_text()[:-5])
    provider.tricks["querySummarySync"] = lambda *_: None
    assert "no earlier answer is stored" in circuit("list").err


def test_a_list_without_a_provider_is_refused(tmp_path, circuit):
    meshes.write_list(tmp_path, meshes.station("A"), meshes.correlator())
    outcome = circuit("list")
    assert outcome.status == 2 and "names no provider" in outcome.err


def test_mutual_tls(tmp_path, circuit):
    server, ours = (tmp_path / name for name in ("server", "ours"))
    for folder in (server, ours):
        folder.mkdir()
        webserver.make_certificate(folder)
    context = webserver.tls_context(server / "node.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_verify_locations(ours / "node.pem")
    lock = "openssl pkey -in node.key -aes128 -passout pass:secret -out locked.key"
    subprocess.run(lock.split(), cwd=ours, check=True)

    with nsi.Provider().serving(context) as secure:
        nsi.write_list(tmp_path, secure.url)

        def said(url=secure.url, key="ours/node.key", ca="server/node.pem", pem="ours/node.pem"):
            own = f', "certificate": "{pem}", "key": "{key}"' if key else ""
            entry = f'{{"url": "{url}", "ca-file": "{ca}"{own}}}'
            (tmp_path / "nsi.json").write_text(f'{{"schema": 1, "providers": [{entry}]}}')
            return circuit("list").err

        assert "certificate is not trusted" in said(ca="ours/node.pem")
        assert "certificate is not trusted" in said(url=secure.url + "/other")
        assert "a client certificate that it accepts" in said(key=None)
        assert "a client certificate that it accepts" in said(
            key="server/node.key", pem="server/node.pem"
        )
        assert "not a matching pair" in said(key="server/node.key")
        assert "has a passphrase" in said(key="ours/locked.key")
        assert "gone.key is missing" in said(key="gone.key")
        assert not secure.requests
        assert said() == "" and secure.count("querySummarySync") == 1
        secure.tricks["querySummarySync"] = lambda *_: (500, b"<html>Request did not return bytes")
        assert "a client certificate that it accepts" in said()
