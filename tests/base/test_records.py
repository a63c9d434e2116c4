from dataclasses import dataclass, field
from typing import List, Optional, Tuple

import pytest

from udpmon.base import records


@dataclass
class Extra:
    marker: int
    more_ns: int = 0


@dataclass
class Record:
    packet_rate: float
    bins: List[Tuple[int, int]] = field(default_factory=list)
    phase: Optional[str] = records.always(None)
    extra: Optional[Extra] = records.inline("marker")


@pytest.mark.parametrize(
    "record, written",
    [
        (Record(5), {"packet-rate": 5.0, "phase": None}),
        (
            Record(0.5, [(1, 2)], "step", Extra(0, 7)),
            {"packet-rate": 0.5, "bins": [[1, 2]], "phase": "step", "marker": 0, "more-ns": 7},
        ),
    ],
)
def test_a_record_is_written_and_read_back(record, written):
    assert records.write(record) == written
    assert type(records.write(record)["packet-rate"]) is float
    assert records.read(Record, {**written, "from-a-later-release": 1}) == record


def test_a_whole_number_may_have_been_rewritten_as_a_float():
    (pair,) = records.read(Record, {"packet-rate": 1, "bins": [[1.8e18, 2.0]]}).bins
    assert pair == (18 * 10**17, 2) and type(pair[1]) is int


@pytest.mark.parametrize(
    "value, named",
    [
        ([], "it"),
        ({}, "packet-rate"),
        ({"packet-rate": "5"}, "packet-rate"),
        ({"packet-rate": True}, "packet-rate"),
        ({"packet-rate": None}, "packet-rate"),
        ({"packet-rate": float("inf")}, "packet-rate"),
        ({"packet-rate": 10**400}, "packet-rate"),
        ({"packet-rate": 1, "bins": [[1]]}, "bins"),
        ({"packet-rate": 1, "bins": [[1, 2.5]]}, "bins"),
        ({"packet-rate": 1, "marker": "x"}, "marker"),
    ],
)
def test_a_wrong_value_is_refused_by_its_key(value, named):
    with pytest.raises(records.FormatError, match=named):
        records.read(Record, value)
