"""Names of catalog objects and columns."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

Name = tuple[str, ...]

_REFERENCE = "__headrace_relation_"


def quote(part: str) -> str:
    return "`" + part.replace("`", "``") + "`"


def quoted(name: Iterable[str]) -> str:
    """`a`.`b`, as Spark's messages spell names; always parses back to the same parts."""
    return ".".join(map(quote, name))


def lowered(name: Iterable[str]) -> Name:
    return tuple(part.lower() for part in name)


def split_name(text: str) -> Name:
    """The parts of a dotted name, where backticks protect dots."""
    parts, in_quotes = [""], False
    for index, character in enumerate(text):
        if character == "`":
            in_quotes = not in_quotes
            if in_quotes and text[index - 1 : index] == "`":
                parts[-1] += "`"
        elif character == "." and not in_quotes:
            parts.append("")
        else:
            parts[-1] += character
    return tuple(parts)


def reference_name(number: int) -> str:
    """What bound SQL calls a relation that travels beside it."""
    return f"{_REFERENCE}{number}"


def is_reference(name: str) -> bool:
    return name.startswith(_REFERENCE)


def like(pattern: str | None, name: str) -> bool:
    """SHOW's patterns: `*` stands for any text and `|` separates alternatives."""
    alternatives = ["*"] if pattern is None else pattern.strip().lower().split("|")
    return any(fnmatchcase(name.lower(), alternative) for alternative in alternatives)
