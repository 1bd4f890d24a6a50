"""Hadoop's glob patterns: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}` and backslash escapes."""

from __future__ import annotations

import fnmatch
import glob
import re

from headrace.errors import HeadraceError

_MOST_ALTERNATIVES = 10_000
_SPECIAL = re.compile(r"[*?\[{\\]")
_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")


def has_glob(text: str) -> bool:
    return _SPECIAL.search(text) is not None


def alternatives(pattern: str) -> list[str]:
    """The pattern as patterns of Python's `fnmatch`, one for each choice in its braces."""
    found, pending = [], [pattern]
    while pending:
        each = pending.pop()
        if braces := _INNERMOST_BRACES.search(each):
            pending += [each[: braces.start()] + choice + each[braces.end() :] for choice in braces[1].split(",")]
        else:
            found.append(re.sub(r"\\(.)", lambda escaped: glob.escape(escaped[1]), each.replace("[^", "[!")))
        if len(found) > _MOST_ALTERNATIVES:
            raise HeadraceError("INVALID_GLOB", f"The pattern {pattern} has more than {_MOST_ALTERNATIVES} choices.")
    # Access is granted by the folder in front of the pattern.
    if any(each.startswith("/") or ".." in each.split("/") for each in found):
        raise HeadraceError("INVALID_GLOB", f"The pattern {pattern} leads out of its folder.")
    return found


def matcher(pattern: str) -> re.Pattern[str]:
    """Here `*` matches slashes too."""
    return re.compile("|".join(fnmatch.translate(each) for each in alternatives(pattern)))
