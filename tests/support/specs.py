"""Specs for tests: from options, and at random."""

import shlex

from hypothesis import strategies as st

from udpmon.base.errors import InputError
from udpmon.model.load import load
from udpmon.model.options import cli_to_spec


def raw_spec(options=""):
    return cli_to_spec(["--dest", "correlator.example.net", *shlex.split(options)])


def spec_of(options=""):
    return load(raw_spec(options))


def is_valid(raw):
    try:
        load(raw)
    except InputError:
        return False
    return True


def _one_of(*choices):
    return st.one_of(*(st.fixed_dictionaries(choice) for choice in choices))


def _merged(*parts):
    return st.tuples(*parts).map(lambda dicts: {k: v for d in dicts for k, v in d.items()})


_sizes = st.sampled_from([24, 64, 200, 1000, 1452, 8972, 65507])
_spacings = st.sampled_from([0.5, 15.625, 200, 232.32, 233, 1000, 20000.5])
_rates = st.integers(10**5, 6 * 10**7) | st.sampled_from(["9M", "0.04G", "48Mi", "1G", "5e7"])
_modes = st.sampled_from(
    [
        "VDIF_8000-32-2-2",
        "vdifl_16-32-1-2",
        "VDIF_1000-48-2-2",
        "VDIF_8000-64/5-2-2",
        "Mark5B-16-1-2",
        "Mark5B-64-4-2",
        "VDIF_8000-4096-32-2",
    ]
)
_rate = _one_of(
    {},
    {"mode": _modes},
    {"bandwidth": _rates},
    {"bandwidth": _rates, "packet-size": _sizes},
    {"spacing": _spacings, "packet-size": _sizes},
)
_length = _one_of({}, {"duration": st.sampled_from(["PT5S", "1m", "PT1M1S", "61000ms", "P1D"])})
_packet_sizes = st.lists(_sizes, min_size=1, max_size=3)
_counts = st.sampled_from([1, 1000, 258_000, 259_000, 10**7])
_kind = _one_of(
    {"parallel": st.integers(1, 6)},
    {"parallel": st.integers(1, 3), "bidirectional": st.booleans()},
    {"other-sources": st.just(["b.example.org", "c.example.org"]), "reverse": st.booleans()},
    {"count": _counts},
    {"count": _counts, "burst-size": st.just(100), "burst-gap": st.sampled_from(["1ms", "PT9S"])},
    {"measurement": st.just("ramp"), "overload": st.booleans()},
    {"measurement": st.sampled_from(["sweep", "latency"])},
    {"measurement": st.sampled_from(["sweep", "latency"]), "packet-sizes": _packet_sizes},
    {"measurement": st.just("sweep"), "spacings": st.lists(_spacings, min_size=1, max_size=3)},
)
_rest = st.fixed_dictionaries(
    {"dest": st.just("correlator.example.net")},
    optional={
        "ip-version": st.sampled_from([4, 6]),
        "data-port": st.sampled_from([2630, 5201, 14233, 14233]),
        "reservation": st.fixed_dictionaries(
            {"capacity": _rates | st.just(""), "vlan": st.sampled_from(["", 7])}
        ),
    },
)

# Every way to state a rate and a length, around the default stream.
valid_specs = _merged(_rate, _length, _kind, _rest).filter(is_valid)
