"""Finds the style sheets that were saved beside a web page. They decide what it hides and strikes out."""

import html
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urljoin

from rebut.corpus import paths
from rebut.corpus.parsing import Job
from rebut.corpus.readers import is_page, limits
from rebut.system.text import Unreadable

_LINK = re.compile(
    rb"""(?i)(?:<link\s[^<>]{0,500}?\bhref\s*=|@import\s*(?:url\()?)\s*(?:"([^"]{1,999})"|'([^']{1,999})'|([^\s<>();]+))"""
)
_LOCAL = re.compile(r"(?i)([^/\\:?#\0][^\\:?#\0]*\.css)(?:[?#].*)?")  # no host, drive or root
_MOST_LINKS = 500


def with_style_sheets(job: Job, load: Callable[[str], bytes]) -> Job:
    """`load` takes a path from the page's folder, and gives no bytes if there is no such file."""
    if job.settings.as_code or not is_page(job.name):
        return job
    sheets: dict[str, bytes] = {}
    linking = [("", "", job.data)]
    for base, folder, data in linking:
        for found in _LINK.finditer(data):
            link = html.unescape(b"".join(found.groups(b"")).decode(errors="replace")).strip()
            local = _LOCAL.fullmatch(unquote(link))
            if local and (address := urljoin(base, link)) not in sheets:
                path = posixpath.join(folder, local[1])  # an address loses the `..` that it begins with
                sheets[address] = load(path)
                linking.append((address, posixpath.dirname(path), sheets[address]))
                limits.check(len(sheets), _MOST_LINKS, "linked style sheets", "Print it to PDF.")
                limits.check_size(sum(map(len, sheets.values())), limits.MAX_PLAIN, "MB of linked styles")
    linked = tuple((address, data) for address, data in sheets.items() if data)
    return replace(job, settings=replace(job.settings, style_sheets=linked))


def load_from(folder: Path, name: str) -> bytes:
    with suppress(OSError, Unreadable):
        if (folder / name).is_file():  # a pipe would never end
            return paths.load(folder / name, limits.MAX_PLAIN + 1)
    return b""
