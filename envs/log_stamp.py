"""How an environment leaves its name in a trainer's log.

PyMARL-family trainers average each number in an episode's last `info` and log it as `<key>_mean`. They can
log no text, so the facts are in the key.
"""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, urlencode

PREFIX = "aerial_env:"
_LOGGED = re.compile(rf"{PREFIX}(.+)_mean$")


def stamp(backend: str, version: str, phi: float, k: int) -> str:
    return PREFIX + urlencode({"backend": backend, "version": version, "phi": float(phi), "k": int(k)})


def stamps_among(series: Iterable[str]) -> list[dict[str, str]]:
    """The facts of each environment that these names of logged series mention."""
    found = {match[1] for name in series if (match := _LOGGED.search(name))}
    return [dict(parse_qsl(text)) for text in sorted(found)]
