"""What the site's pages show, read from their markup."""

import html
import re

from support.site import words


def cells(reply):
    """The tone and the text of each cell of the grids."""
    found = re.findall(r'<a class="cell (\w+)"[^>]*>(.*?)</a>', reply.get_data(True), re.S)
    return [(tone, words(inner)) for tone, inner in found]


def listed(reply):
    return re.findall(r'href="/run/([\w-]+)"', reply.get_data(True))


def link(reply, text):
    """The address of the first link whose words hold this text, or None."""
    links = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', reply.get_data(True), re.S)
    return next((html.unescape(href) for href, inner in links if text in words(inner)), None)


def reload_s(reply):
    found = re.search(r'http-equiv="refresh" content="(\d+)"', reply.get_data(True))
    return found and int(found[1])
