"""Writes NSI's requests and reads its replies. Nothing here touches the network.

Only the outer element of each schema has a namespace; those inside it have none.
"""

from __future__ import annotations

import re
import uuid
from typing import Iterable
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

import defusedxml.ElementTree

from udpmon.base.errors import InputError, quoted
from udpmon.base.times import iso_time, parse_time
from udpmon.network.model import Provider
from udpmon.network.nsi.circuit import Circuit, Terms

ACTION = "http://schemas.ogf.org/nsi/2013/12/connection/service/"
MEGABIT = 10**6  # NSI states capacity in Mbit/s.

_SOAP = "{http://schemas.xmlsoap.org/soap/envelope/}"
_TYPES = "{http://schemas.ogf.org/nsi/2013/12/connection/types}"
_HEADER = "{http://schemas.ogf.org/nsi/2013/12/framework/headers}nsiHeader"
_POINT_TO_POINT = "{http://schemas.ogf.org/nsi/2013/12/services/point2point}p2ps"
_PROTOCOL = "application/vnd.ogf.nsi.cs.v2.provider+soap"
_ETHERNET_SERVICE = "http://services.ogf.org/nsi/2013/12/descriptions/EVTS.A-GOLE"
_LONGEST_TEXT = 500
_MOST_COMPLAINTS = 5


class Malformed(Exception):
    """The reply is not what NSI prescribes. The message says how."""


class Fault(Exception):
    """The provider refused. The message is in its own words."""


def request(operation: str, connection_id: str | None = None) -> Element:
    """Any request but `reserve`."""
    return _filled(Element(_TYPES + operation), connectionId=connection_id)


def reserve(terms: Terms, global_id: str, description: str) -> Element:
    body = _filled(request("reserve"), globalReservationId=global_id, description=description)
    criteria = SubElement(body, "criteria", version="1")
    _filled(
        SubElement(criteria, "schedule"),
        startTime=iso_time(terms.start) if terms.start else None,
        endTime=iso_time(terms.end) if terms.end else None,
    )
    _filled(criteria, serviceType=_ETHERNET_SERVICE)
    _filled(
        SubElement(criteria, _POINT_TO_POINT),
        capacity=str(terms.capacity // MEGABIT),
        directionality="Bidirectional",
        symmetricPath="true",
        sourceSTP=terms.source,
        destSTP=terms.dest,
    )
    return body


def envelope(provider: Provider, body: Element, reply_to: str | None) -> bytes:
    root = Element(_SOAP + "Envelope")
    _filled(
        SubElement(SubElement(root, _SOAP + "Header"), _HEADER),
        protocolVersion=_PROTOCOL,
        correlationId=uuid.uuid4().urn,
        requesterNSA=provider.requester,
        providerNSA=provider.provider,
        replyTo=reply_to,
    )
    SubElement(root, _SOAP + "Body").append(body)
    return b'<?xml version="1.0" encoding="UTF-8"?>' + tostring(root)


def name(element: Element) -> str:
    """The element's name without its namespace."""
    return element.tag.rpartition("}")[2]


def _filled(parent: Element, **children: str | None) -> Element:
    for tag, text in children.items():
        if text is not None:
            SubElement(parent, tag).text = _plain(text)
    return parent


def opened(content: bytes) -> Element:
    """The body of a reply. It raises Fault or Malformed."""
    try:
        root = defusedxml.ElementTree.fromstring(content, forbid_dtd=True)
    except defusedxml.DefusedXmlException:
        raise Malformed("it declares a document type, which SOAP forbids") from None
    except (ParseError, ValueError, LookupError) as error:  # The last two are for encodings.
        raise Malformed(f"it is not XML ({error})") from None
    body = root.find(_SOAP + "Body/*")
    if body is None:
        raise Malformed("it is not a SOAP message")
    if name(body) in ("Fault", "serviceException"):
        raise Fault(complaints([body]) or _text(body, "faultstring") or "it gave no reason")
    return body


def complaints(replies: Iterable[Element]) -> str:
    """The words of each service exception and error event, with those of the networks below."""
    found = []
    for element in (inner for reply in replies for inner in reply.iter()):
        if name(element) == "errorEvent":
            found.append(_text(element, "event"))
        elif element.find("errorId") is not None:
            details = [f"error {_text(element, 'errorId')} from {_text(element, 'nsaId')}"]
            details += [
                f"{_plain(variable.get('type', ''))} {_text(variable, 'value')}"
                for variable in element.findall("variables/*")[:_MOST_COMPLAINTS]
            ]
            found.append(f"{_text(element, 'text')} ({', '.join(details)})")
    return "; ".join(list(dict.fromkeys(found))[:_MOST_COMPLAINTS])


def plain_words(content: bytes) -> str:
    """A reply that is plain text, as a web server's own refusal may be. A page is left out."""
    text = content[:_LONGEST_TEXT].decode(errors="ignore")
    return "" if "<" in text else _plain(text)


def connection_id(reply: Element) -> str:
    return _needed(reply, "connectionId")


def circuits(reply: Element) -> list[Circuit]:
    """Those in the answer to a query. Any other reply is refused, lest it pass for none."""
    if reply.tag != _TYPES + "querySummarySyncConfirmed":
        raise Malformed(f"it answers the query with {quoted(name(reply))}")
    return [_circuit(each) for each in reply if name(each) == "reservation"]


def _circuit(summary: Element) -> Circuit:
    state = _needed(summary, "connectionStates/reservationState")
    versions = {_whole(each.get("version", "0")): each for each in summary.findall("criteria")}
    newest = max(versions, default=0)
    in_force = _whole(_text(summary, "connectionStates/dataPlaneStatus/version") or "0")
    # While a change is under way, or has been refused, the older terms still hold.
    criteria = versions.get(in_force if state != "ReserveStart" else newest, versions.get(newest))
    return Circuit(
        id=connection_id(summary),
        requester=_text(summary, "requesterNSA"),
        reservation=state,
        provision=_text(summary, "connectionStates/provisionState") or "Released",
        lifecycle=_text(summary, "connectionStates/lifecycleState") or "Created",
        active=_text(summary, "connectionStates/dataPlaneStatus/active") in ("true", "1"),
        terms=None if criteria is None else _terms(criteria),
        global_id=_text(summary, "globalReservationId"),
        description=_text(summary, "description"),
    )


def _terms(criteria: Element) -> Terms | None:
    service = criteria.find(_POINT_TO_POINT)
    if service is None:
        return None
    mtu = _text(service, "parameter[@type='mtu']")
    return Terms(
        source=_needed(service, "sourceSTP"),
        dest=_needed(service, "destSTP"),
        capacity=_whole(_needed(service, "capacity")) * MEGABIT,
        start=_time(_text(criteria, "schedule/startTime")),
        end=_time(_text(criteria, "schedule/endTime")),
        mtu=int(mtu) if re.fullmatch("[1-9][0-9]{2,3}", mtu) else None,
        one_way=_text(service, "directionality") == "Unidirectional",
    )


def _time(text: str) -> float | None:
    """PolyNSI writes the start of 1970 for a time that is absent, and others a far year."""
    if not text or re.match("0001|19[67][0-9]|[3-9][0-9]{3}", text):
        return None
    try:
        return parse_time(text, assume_utc=True)
    except InputError:
        raise Malformed(f"{quoted(text)} is not a time") from None


def _whole(text: str) -> int:
    if not re.fullmatch(r"\s*\+?[0-9]{1,19}\s*", text):
        raise Malformed(f"{quoted(text)} is not a whole number")
    return int(text)


def _needed(parent: Element, path: str) -> str:
    text = _text(parent, path)
    if not text:
        raise Malformed(f"its {name(parent)} has no {path}")
    return text


def _text(parent: Element, path: str) -> str:
    return _plain(parent.findtext(path) or "")


def _plain(text: str) -> str:
    """One bounded line, which is fit for XML and cannot drive a terminal."""
    line = " ".join(text.split())[:_LONGEST_TEXT]
    return line if line.isprintable() else "".join(filter(str.isprintable, line))
