"""The frames and style sheets that travel with a page, in a mail, a saved web page or its folder."""

from dataclasses import dataclass
from functools import reduce
from urllib.parse import unquote, urljoin

from rebut.corpus.readers import limits


@dataclass(eq=False)
class Resource:
    text: str
    address: str = ""  # which the addresses in its text start from
    is_hidden: bool = False  # a frame that the page around it does not show


class Bundle:
    """Nothing is ever fetched: an address that is not here stays unknown."""

    def __init__(self) -> None:
        self._resources: dict[str, Resource] = {}
        self._size = 0  # of all that was asked for; many frames may link one large sheet

    def add(self, resource: Resource, *addresses: str) -> None:
        for address in filter(None, map(_key, addresses)):
            self._resources.setdefault(address, resource)

    def find(self, *addresses: str) -> Resource | None:
        """What the last address stands for. Each is relative to the one before it."""
        try:
            whole = reduce(urljoin, map(str.strip, addresses))
        except ValueError:
            return None
        found = self._resources.get(_key(whole)) or self._resources.get(_key(addresses[-1]))
        self._size += len(found.text) if found else 0
        limits.check_size(self._size, limits.MAX_DOCUMENT, "MB of linked styles and frames")
        return found


def _key(address: str) -> str:
    """A mail's header escapes other signs than a page does, and may be folded anywhere."""
    return "".join(unquote(address.partition("#")[0]).split())
