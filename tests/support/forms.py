"""Filling in the site's forms, without a browser."""

import html
import re
import time

from support.site import PASSWORD, USER, words
from udpmon.base.times import iso_time

ENDS = {"source": "onsala", "dest": "jive"}


def token(client, address):
    return re.search(r'name="token" value="(\w+)"', client.get(address).get_data(True))[1]


def log_in(client, password=PASSWORD, name=USER, address="/login"):
    form = {"name": name, "password": password, "token": token(client, "/login")}
    return client.post(address, data=form)


def submit(client, **fields):
    return client.post("/test/advanced", data={"token": token(client, "/test"), **ENDS, **fields})


def wait_for(client, started, text):
    """Reload the progress page, as a browser does, until it or the report says this."""
    assert started.status_code == 303, words(started)
    deadline = time.monotonic() + 30
    while text not in (page := words(client.get(started.location, follow_redirects=True))):
        assert time.monotonic() < deadline, page
        time.sleep(0.01)
    return page


def marked(reply):
    """The names of the fields that a page marks as wrong."""
    return set(re.findall(r'id="([\w-]+)"[^>]* aria-invalid="true"', reply.get_data(True)))


def typed(reply):
    """The text fields that a page has filled."""
    fields = re.findall(r'<input id="([\w-]+)"[^>]* value="([^"]+)"', reply.get_data(True))
    return {name: html.unescape(value) for name, value in fields}


def alert(reply):
    """The words of the notice above a form."""
    return words(re.search(r'role="alert">(.*?)</section>', reply.get_data(True), re.S)[1])


def from_now(start_s, end_s, **keys):
    """A window for a station list."""
    now = int(time.time())
    return {"start": iso_time(now + start_s), "end": iso_time(now + end_s), **keys}
