"""Names of catalog objects and columns."""

from __future__ import annotations

from collections.abc import Iterable

Name = tuple[str, ...]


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
