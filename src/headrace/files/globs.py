"""Hadoop's glob patterns: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}` and backslash escapes."""

from __future__ import annotations

import fnmatch
import glob
import re

_SPECIAL = re.compile(r"[*?\[{\\]")
_INNERMOST_BRACES = re.compile(r"(?<!\\)\{([^{}]*)\}")


def has_glob(text: str) -> bool:
    return _SPECIAL.search(text) is not None


def alternatives(pattern: str) -> list[str]:
    """The pattern as patterns of Python's `fnmatch`, one for each choice in its braces."""
    braces = _INNERMOST_BRACES.search(pattern)
    if braces is None:
        return [re.sub(r"\\(.)", lambda escaped: glob.escape(escaped[1]), pattern.replace("[^", "[!"))]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [each for choice in braces[1].split(",") for each in alternatives(before + choice + after)]


def matcher(pattern: str) -> re.Pattern[str]:
    """Here `*` matches slashes too."""
    return re.compile("|".join(fnmatch.translate(each) for each in alternatives(pattern)))
