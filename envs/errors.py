"""The error that users see as one line, and the name lookup that raises it."""

import difflib
import re
from collections.abc import Iterable


class UserError(ValueError):
    """Bad input or a state that the user can mend. The message is one line and names the cause."""


def plain_name(name: str) -> str:
    """In lower case, with one underscore for each run of separators."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def known_name(typed: object, names: Iterable[str], kind: str) -> str:
    """The entry of `names` that `typed` means, whatever its letter case and separators."""
    by_plain = {plain_name(name): name for name in names}
    plain = plain_name(str(typed))
    if plain in by_plain:
        return by_plain[plain]
    nearest = difflib.get_close_matches(plain, by_plain, n=1)
    hint = (
        f"did you mean {by_plain[nearest[0]]!r}?"
        if nearest
        else f"choose from {', '.join(by_plain.values())}"
    )
    raise UserError(f"unknown {kind} {typed!r}: {hint}")
