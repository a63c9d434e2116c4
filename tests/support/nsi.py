"""A double of an NSI provider, and station lists that name it.

It keeps to the standard where OpenNSA does not: a request takes effect only after it has been
acknowledged and polled for, criteria appear once they are committed, and errors can be queried.
"""

import itertools
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from support import meshes, webserver
from udpmon.base.times import iso_time, parse_time

NETWORK = "urn:ogf:network:example.net:2026"
PROVIDER, REQUESTER = f"{NETWORK}:nsa", "urn:ogf:network:vlbi.example.org:2026:nsa"
SCHEMAS = "http://schemas.ogf.org/nsi/2013/12"

_SETTLES = {
    "ReserveChecking": "ReserveHeld",
    "ReserveCommitting": "ReserveStart",
    "ReserveAborting": "ReserveStart",
    "Provisioning": "Provisioned",
    "Terminating": "Terminated",
}


def stp(port, vlan="1780-1789"):
    return f"{NETWORK}:topology:{port}" + (f"?vlan={vlan}" if vlan else "")


def write_list(folder, url, *stations, **settings):
    """By default, Onsala and Noto send to JIVE, and each has a port."""
    usual = (
        meshes.station("Onsala", code="On", stp=stp("onsala")),
        meshes.station("Noto", code="Nt", stp=stp("noto")),
        meshes.correlator("JIVE", stp=stp("jive")),
    )
    nsi = {"url": url, "provider": PROVIDER, "requester": REQUESTER}
    return meshes.write_list(folder, *(stations or usual), nsi=nsi, **settings)


def write_two_modes(folder, provider, start, megabits, **settings):
    """Onsala has two modes, and a circuit of each size for a day, every other day from `start`."""
    for number, size in enumerate(megabits):
        opens = start + 2 * number * 86400
        provider.add(f"{size}M", Criteria(megabits=size, start=opens, end=opens + 86400))
    modes = [meshes.SLOW, meshes.FAST]
    onsala = meshes.station("Onsala", code="On", stp=stp("onsala"), modes=modes, host="127.0.0.3")
    jive = meshes.correlator("JIVE", stp=stp("jive"), host="127.0.0.2")
    return write_list(folder, provider.url, onsala, jive, **settings)


def write_schedule(folder, start, seconds, **rates):
    """One scan. Each keyword is a station's code, with the Msample/s of its one 2-bit channel."""
    refs = "".join(f"ref $FREQ = F{code}:{code}; " for code in rates)
    channel = "chan_def = : 4966 MHz : U : 4 MHz : &CH01 : &BBC01 : &NoCal;"
    tracks = "fanout_def = : &CH01 : sign : 1 : 2; fanout_def = : &CH01 : mag : 1 : 3;"
    path = folder / "ex001.vex"
    path.write_text(
        "VEX_rev = 1.5;\n$GLOBAL; ref $EXPER = EX001;\n"
        "$EXPER; def EX001; exper_name = EX001; enddef;\n"
        f"$MODE; def M; {refs}ref $TRACKS = T; enddef;\n"
        f"$TRACKS; def T; track_frame_format = VDIF1032; {tracks} enddef;\n$FREQ;\n"
        + "".join(
            f"def F{code}; sample_rate = {rate} Ms/sec; {channel} enddef;\n"
            for code, rate in rates.items()
        )
        + "$STATION;\n"
        + "".join(f"def {code}; enddef;\n" for code in rates)
        + f"$SCHED; scan No1; start = {time.strftime('%Yy%jd%Hh%Mm%Ss', time.gmtime(start))};\n"
        + "mode = M;\n"
        + "".join(f"station = {code} : 0 sec : {seconds} sec : 0 GB : : : 1;\n" for code in rates)
        + "endscan;\n"
    )
    return path


@dataclass
class Criteria:
    source: str = stp("onsala", 1782)
    dest: str = stp("jive", 1782)
    megabits: int = 1100
    start: object = None  # Unix seconds, or the text to send, or None to leave it out
    end: object = None
    direction: str = "Bidirectional"

    def xml(self, version):
        times = "".join(
            f"<{tag}>{value if isinstance(value, str) else iso_time(value)}</{tag}>"
            for tag, value in (("startTime", self.start), ("endTime", self.end))
            if value is not None
        )
        return (
            f'<criteria version="{version}"><schedule>{times}</schedule>'
            f"<serviceType>{SCHEMAS}/EVTS</serviceType><p:p2ps><capacity>{self.megabits}</capacity>"
            f"<directionality>{self.direction}</directionality><sourceSTP>{self.source}</sourceSTP>"
            f"<destSTP>{self.dest}</destSTP></p:p2ps></criteria>"
        )


@dataclass
class Reservation:
    id: str
    versions: list  # the committed Criteria, oldest first
    reservation: str = "ReserveStart"
    provision: str = "Provisioned"
    lifecycle: str = "Created"
    requester: str = REQUESTER
    global_id: str = ""
    description: str = ""
    active: object = None  # None follows the states and the clock.
    held: object = None
    errors: list = field(default_factory=list)

    def xml(self):
        newest = self.versions[-1] if self.versions else Criteria()
        started = not isinstance(newest.start, (int, float)) or newest.start <= time.time()
        due = started and (self.provision, self.lifecycle) == ("Provisioned", "Created")
        active = due if self.active is None else self.active
        return (
            f"<reservation><connectionId>{escape(self.id)}</connectionId>"
            f"<globalReservationId>{self.global_id}</globalReservationId>"
            f"<description>{escape(self.description)}</description>"
            + "".join(each.xml(number) for number, each in enumerate(self.versions, 1))
            + f"<requesterNSA>{self.requester}</requesterNSA><connectionStates>"
            f"<reservationState>{self.reservation}</reservationState>"
            f"<provisionState>{self.provision}</provisionState>"
            f"<lifecycleState>{self.lifecycle}</lifecycleState><dataPlaneStatus>"
            f"<active>{str(active).lower()}</active><version>{len(self.versions)}</version>"
            "<versionConsistent>true</versionConsistent></dataPlaneStatus></connectionStates>"
            "</reservation>"
        )

    def settle(self):
        if self.reservation == "ReserveCommitting" and self.held:
            self.versions.append(self.held)
        if self.reservation == "ReserveChecking" and self.errors:
            self.reservation = "ReserveFailed"
        for machine in ("reservation", "provision", "lifecycle"):
            setattr(self, machine, _SETTLES.get(getattr(self, machine), getattr(self, machine)))


def exception(words):
    return f"<nsaId>{PROVIDER}</nsaId><errorId>00705</errorId><text>{escape(words)}</text>"


def envelope(body):
    return (
        '<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" '
        f'xmlns:c="{SCHEMAS}/connection/types" xmlns:p="{SCHEMAS}/services/point2point">'
        f"<s:Body>{body}</s:Body></s:Envelope>"
    ).encode()


def fault(words):
    detail = f"<c:serviceException>{exception(words)}</c:serviceException>"
    return 500, envelope(
        f"<s:Fault><faultstring>No</faultstring><detail>{detail}</detail></s:Fault>"
    )


class Provider:
    """`tricks` has a function for an operation, which is called in place of it.

    It gets the request, and a function that does what is usual. It returns a status and a body, or
    None to hang up.
    """

    def __init__(self):
        self.url = None
        self.reservations, self.requests, self.tricks = {}, [], {}
        self.frozen = False  # No request takes effect.
        self._numbers = itertools.count(1)

    def add(self, name, *versions, **keys):
        self.reservations[name] = Reservation(name, list(versions or [Criteria()]), **keys)
        return self.reservations[name]

    def standing(self):
        return [one for one in self.reservations.values() if one.lifecycle != "Terminated"]

    def count(self, operation):
        return sum(name == operation for name, _ in self.requests)

    def on_the_nth(self, operation, number, trick):
        self.tricks[operation] = lambda request, usual: (
            trick(request, usual) if self.count(operation) == number else usual()
        )

    @contextmanager
    def serving(self, tls=None):
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                content = self.rfile.read(int(self.headers["Content-Length"]))
                reply = provider._respond(self.headers["SOAPAction"], content)
                if reply:
                    self.send_response(reply[0])
                    self.end_headers()
                    self.wfile.writelines([reply[1]] if isinstance(reply[1], bytes) else reply[1])

            def log_message(self, *_):
                pass

        with webserver.listening(Handler, tls) as root:
            self.url = f"{root}/NSI/services/CS2"
            yield self

    def _respond(self, action, content):
        request = ElementTree.fromstring(content)
        operation = request[1][0].tag.rpartition("}")[2]
        if action != f'"{SCHEMAS}/connection/service/{operation}"':
            return 406, b"Invalid SOAP action"
        self.requests.append((operation, content))
        trick = self.tricks.get(operation, lambda _, usual: usual())
        return trick(request, lambda: self._usual(operation, request))

    def _usual(self, operation, request):
        name = request.findtext(".//connectionId")
        if operation == "reserve":
            return self._reserve(request)
        if operation == "querySummarySync":
            found = [one for one in list(self.reservations.values()) if name in (None, one.id)]
            body = "".join(one.xml() for one in found)
            for one in () if self.frozen else found:
                one.settle()
            return _confirmed(operation, body)
        one = self.reservations[name]
        if operation.startswith("query"):
            errors = (
                f"<c:error><serviceException>{exception(words)}</serviceException></c:error>"
                for words in one.errors
            )
            return _confirmed(operation, "".join(errors))
        machine, before, after = {
            "reserveCommit": ("reservation", ["ReserveHeld"], "ReserveCommitting"),
            "reserveAbort": ("reservation", ["ReserveHeld", "ReserveFailed"], "ReserveAborting"),
            "provision": ("provision", ["Released"] * len(one.versions), "Provisioning"),
            "terminate": ("lifecycle", ["Created", "Failed", "PassedEndTime"], "Terminating"),
        }[operation]
        if getattr(one, machine) not in before:
            return fault(f"{operation} is no transition from {getattr(one, machine)}")
        setattr(one, machine, after)
        return 200, envelope("<c:acknowledgment/>")

    def _reserve(self, request):
        def text(tag):
            return request.findtext(f".//{tag}")

        ends = (text(tag).replace("-1789", "") for tag in ("sourceSTP", "destSTP"))
        times = (text(tag) and parse_time(text(tag)) for tag in ("startTime", "endTime"))
        one = Reservation(f"EX-{next(self._numbers)}", [], "ReserveChecking", "Released")
        one.global_id, one.description = text("globalReservationId"), text("description")
        one.held = Criteria(*ends, int(text("capacity")), *times)
        self.reservations[one.id] = one
        return 200, envelope(
            f"<c:reserveResponse><connectionId>{one.id}</connectionId></c:reserveResponse>"
        )


def _confirmed(operation, body):
    return 200, envelope(f"<c:{operation}Confirmed>{body}</c:{operation}Confirmed>")
