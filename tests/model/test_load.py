from fractions import Fraction

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.specs import spec_of
from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.base.hosts import canonical_node
from udpmon.model.load import canonical_host, load
from udpmon.model.spec import Reservation


def payload_bps(spec):
    return spec.packet_rate * spec.packet_size * 8


@pytest.mark.parametrize(
    "options, bps, size, seconds, rate_given",
    [
        ("", 50_000_000, 1452, 10, False),
        ("--mode VDIF_8000-4096-32-2", 4_116_480_000, 8040, 10, True),
        ("--spacing 15.625 --packet-size 8040", 4_116_480_000, 8040, 10, True),
        ("--spacing 0.1 --packet-size 100", 8_000_000_000, 100, 10, True),
        ("-b 100M --packet-size 1250 --count 10", 10**8, 1250, Fraction(1, 1000), True),
        ("-b 10M --packet-size 1250 --count 1000 --burst-size 100", 10**7, 1250, 1.9, True),
        ("--measurement latency", 50_000_000, 1452, 10, False),
        ("--measurement ramp", 10**9, 1452, 30, False),
        ("--measurement ramp --reservation-capacity 1518M", 1452 * 10**6, 1452, 30, False),
        (
            "--measurement ramp --reservation-capacity 1542M --reservation-vlan 7 --ip-version 6",
            *(1452 * 10**6, 1452, 30, False),
        ),
        ("--measurement sweep -b 2G --packet-sizes 8972,64", 2 * 10**9, 8972, 30, True),
        ("--measurement sweep --spacings 80,8 --packet-sizes 64,1000", 10**9, 1000, 30, True),
    ],
)
def test_rate_size_and_length(options, bps, size, seconds, rate_given):
    spec = spec_of(options)
    assert (payload_bps(spec), spec.packet_size, spec.rate_given) == (bps, size, rate_given)
    assert spec.duration == Fraction(str(seconds))


def test_the_other_defaults():
    spec = load({"dest": "192.0.2.1"}, default_port=5201)
    assert (spec.data_port, spec.single_ended_port, spec.ip_version) == (5201, 14233, 4)
    assert (spec.interval, spec.loss_warn, spec.loss_fail, spec.offload) == (1, 1e-4, 1e-3, True)


def test_one_threshold_moves_the_other_out_of_its_way():
    strict, lax = spec_of("--loss-fail 0"), spec_of("--loss-warn 2%")
    assert (strict.loss_warn, strict.loss_fail, lax.loss_warn, lax.loss_fail) == (0, 0, 0.02, 0.02)


def test_a_reservation_may_be_all_strings_and_empty_means_absent():
    empty = dict.fromkeys(("id", "windows", "capacity", "mtu", "vlan"), "")
    spec = load({"dest": "a", "reservation": empty, "quiet": "", "station": ""})
    assert (spec.reservation, spec.quiet, spec.station) == (Reservation(), (), None)
    full = {"id": "c1", "windows": "1970-01-02T00:00Z/PT1H", "capacity": "10G", "mtu": "9000"}
    spec = load({"dest": "a", "reservation": {**full, "vlan": "12"}})
    assert spec.reservation == Reservation("c1", ((86400, 90000),), 10**10, 9000, 12)


def test_a_stream_that_does_not_fit_its_reservation_is_still_a_valid_spec():
    spec = spec_of("--mode VDIF_8000-4096-32-2 --reservation-capacity 1G --reservation-mtu 1500")
    assert payload_bps(spec) > spec.reservation.capacity


@pytest.mark.parametrize(
    "options, message",
    [
        ("--mode VDIF_8000-1024-16-2 -b 1G", "mode or bandwidth, not both"),
        ("--mode VDIF_8000-1024-16-2 --packet-size 100", "mode sets the packet size"),
        ("--mode VDIF_8-32-1-2", "at least 16 bytes"),
        ("--mode VDIF_8000-1024-16-2 --station Eff", "two-character"),
        ("--station Ef", "without mode"),
        ("-b 1G --spacing 10", "bandwidth or spacing"),
        ("--spacing 0", "bandwidth above what the host can do"),
        ("--measurement sweep --spacings 10,0", "unpaced"),
        ("--measurement sweep --spacings 1,2 -b 1M", "above its ceiling"),
        ("--spacing 0.001", "1 Tbit/s"),
        ("-b 100", "100 Mbit/s is 100M"),
        ("-b 0", "bandwidth: must be from 1"),
        ("--count 5 -t 5s", "count or duration"),
        ("--count 99999999999", "more than 7 days"),
        ("-t 99ms", "from 0.1 s to 7 days"),
        ("-t 8d", "7 days"),
        ("-i 0s", "interval: must be"),
        ("--measurement ramp -t 2s", "from 3 s"),
        ("--measurement latency -t 0.5s", "from 1 s"),
        ("--measurement latency --packet-sizes 63,100", "64 bytes or more"),
        ("--measurement soak", "one of stream, sweep, ramp, latency"),
        ("--packet-size 23", "at least 24"),
        ("--packet-size 65508", "at most 65507"),
        ("--measurement ramp -P 2", "parallel goes with measurement stream"),
        ("--measurement sweep --count 5", "count goes with"),
        ("--measurement latency --bidirectional", "bidirectional goes with"),
        ("--measurement sweep --other-sources b", "other-sources goes with"),
        ("--measurement ramp --other-sources b --overload", "overload or other-sources"),
        ("--other-sources b --other-source-modes Mark5B-32-4-2", "no meaning without mode"),
        ("--mode Mark5B-32-4-2 --other-sources b,c --other-source-modes Mark5B-32-4-2", "list 2"),
        ("--mode Mark5B-32-4-2 --other-sources b --other-source-modes VDIF", "other-source-modes:"),
        ("--overload", "overload goes with measurement ramp"),
        ("--packet-sizes 100", "sweep or latency"),
        ("--burst-size 10 -P 2", "one flow"),
        ("--burst-size 10 --bidirectional", "one path"),
        ("--burst-size 10 --mode VDIF_8000-32-2-2", "evenly spaced"),
        ("--burst-gap 1s", "without burst-size"),
        ("--bidirectional --reverse", "both directions"),
        ("--bidirectional --other-sources b", "one receiver"),
        ("--bidirectional -P 17", "34 flows"),
        ("--other-sources b,B.", "twice"),
        ("--other-sources b,c --other-source-nodes d", "must list 2"),
        ("--loss-warn 0.1 --loss-fail 0.01", "must not be above"),
        ("--ip-version 6 --dest 192.0.2.1", "ip-version is 6, but 192.0.2.1 is an IPv4"),
        ("--source ::1 --dest 192.0.2.1", "::1 is IPv6, but"),
        ("--data-port 80", "at least 1024"),
        ("--reservation-vlan 4095", "reservation.vlan"),
        ("--quiet 2026-01-31T12:00/PT1H", "quiet: .* no time zone"),
    ],
)
def test_a_senseless_spec_is_refused_with_the_reason(options, message):
    with pytest.raises(InputError, match=message):
        spec_of(options)


@pytest.mark.parametrize(
    "raw, message",
    [
        ([], "must be an object"),
        ({}, "needs 'dest'"),
        ({"dst": "a"}, "did you mean 'dest'"),
        ({"dest": "a", "schema": 3, "new": 1}, "reads schema 1 or 2"),
        ({"dest": "a", "parallel": True}, "parallel must be a whole number"),
        ({"dest": "a", "reservation": {"capacty": 1}}, "did you mean 'capacity'"),
        ({"dest": "a", "spacing": float("nan")}, "NaN"),
    ],
)
def test_a_malformed_spec_is_refused(raw, message):
    with pytest.raises(InputError, match=message):
        load(raw)


SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(max_size=8),
    st.sampled_from(["1G", "1e99T", "0s", "sweep", "VDIF_8000-32-2-2", "P9999999999W/PT1S", 100]),
)


@settings(max_examples=200, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(sorted(schema.read("spec")["properties"])),
        SCALARS
        | st.lists(SCALARS, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "windows", "capacity", "vlan"]), SCALARS),
        max_size=2,
    )
)
def test_any_json_gives_a_spec_or_one_ascii_line(extra):
    try:
        assert load({"dest": "a", **extra}).duration > 0
    except InputError as error:
        assert str(error).isascii() and str(error).isprintable()


@pytest.mark.parametrize(
    "text, host",
    [
        ("Telescope.Example.ORG.", "telescope.example.org"),
        ("[2001:DB8:0::1]", "2001:db8::1"),
        ("::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_a_host_has_one_spelling(text, host):
    assert canonical_host(text) == host


@pytest.mark.parametrize(
    "text",
    [
        "",
        "-x",
        "a b",
        "a:443",
        "https://a",
        "127.1",
        "010.0.0.1",
        "0x7f000001",
        "192.0.2.256",
        "224.0.0.1",
        "ff02::1",
        "0.0.0.0",
        "255.255.255.255",
        "fe80::1%eth0",
        "a..b",
        "a\nb",
    ],
)
def test_what_is_not_one_host_is_refused(text):
    with pytest.raises(InputError):
        canonical_host(text)


def test_a_node_may_have_a_port():
    nodes = [canonical_node(text) for text in ("A:8443", "2001:db8::1", "[2001:db8::1]:443")]
    assert nodes == ["a:8443", "[2001:db8::1]", "[2001:db8::1]:443"]


@pytest.mark.parametrize("name", ["spec", "policy", "limit"])
def test_the_schemas_are_draft_7(name):
    jsonschema.Draft7Validator.check_schema(schema.read(name))
