"""The drops and backlogs of the interfaces' queueing disciplines."""

from __future__ import annotations

import struct
from collections import defaultdict
from typing import NamedTuple

from udpmon.host import netlink

_HEADER = struct.Struct("=BxxxiIII")  # tcmsg
_KIND, _STATS = 1, 7
_BASIC_STATS, _QUEUE_STATS = 1, 3
_ROOT, _INGRESS = 0xFFFFFFFF, 0xFFFFFFF1
_MAJOR = 0xFFFF0000
_MULTIQUEUE = ("mq", "mqprio")


class Queue(NamedTuple):
    """The whole tree of disciplines through which an interface sends, or its ingress filter."""

    interface: int
    kind: str
    drops: int
    backlog: int = 0  # bytes
    delayed: int = 0  # the bytes of that backlog which netem holds back on purpose
    sent: int = 0  # bytes
    length: int = 0  # the packets in the backlog

    @property
    def is_filter(self) -> bool:
        return self.kind in ("ingress", "clsact")


class _Discipline(NamedTuple):
    handle: int
    parent: int
    own: Queue


def _parse(answer: bytes) -> _Discipline:
    _, interface, handle, parent, _ = _HEADER.unpack_from(answer)
    found = netlink.attributes(answer[_HEADER.size :])
    stats = netlink.attributes(found.get(_STATS, b""))
    length, backlog, drops = struct.unpack_from("=III", stats.get(_QUEUE_STATS, bytes(12)))
    (sent,) = struct.unpack_from("=Q", stats.get(_BASIC_STATS, bytes(8)))
    kind = netlink.text(found.get(_KIND, b""))
    return _Discipline(handle, parent, Queue(interface, kind, drops, backlog, 0, sent, length))


def _tree(root: _Discipline, below: list[_Discipline]) -> Queue:
    """Sum up a tree. A parent's figures usually include its children's, so they are not added."""

    def children(parent: _Discipline) -> list[Queue]:
        if not parent.handle and parent is not root:
            return []
        return [each.own for each in below if each.parent & _MAJOR == parent.handle]

    top = children(root)
    delayed = sum(
        each.own.backlog - sum(child.backlog for child in children(each))
        for each in (root, *below)
        if each.own.kind == "netem"
    )
    backlog = max(root.own.backlog, sum(child.backlog for child in top))
    return root.own._replace(
        kind=top[0].kind if top and root.own.kind in _MULTIQUEUE else root.own.kind,
        drops=max(root.own.drops, sum(child.drops for child in top)),
        backlog=backlog,
        length=max(root.own.length, sum(child.length for child in top)),
        delayed=min(max(delayed, 0), backlog),
    )


def read_queues() -> list[Queue]:
    """The queues of every interface of this network namespace. A refusal raises OSError."""
    answers = netlink.ask(netlink.GET_QDISC, _HEADER.pack(0, 0, 0, 0, 0), dump=True)
    disciplines = [_parse(answer) for answer in answers]
    below = defaultdict(list)
    for each in disciplines:
        if each.parent not in (_ROOT, _INGRESS):
            below[each.own.interface].append(each)
    return [
        _tree(each, below[each.own.interface]) if each.parent == _ROOT else each.own
        for each in disciplines
        if each.parent in (_ROOT, _INGRESS)
    ]
