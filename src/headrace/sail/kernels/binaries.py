"""String functions of bytes, which Sail would read as UTF-8."""

from __future__ import annotations

import codecs
import operator
import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from headrace.sail.kernels.columns import each_row, failure

_CHARSETS = ("iso-8859-1", "us-ascii", "utf-16", "utf-16be", "utf-16le", "utf-32", "utf-8")
_SINGLE_BYTE = re.compile("(windows-|cp)125[0-8]|iso-8859-([2-9]|13|15)|latin1|koi8-[ru]")
_LITTLE_ENDIAN = {"utf-16": codecs.BOM_UTF16_LE, "utf-32": codecs.BOM_UTF32_LE}


def reverse(values: pa.Array) -> pa.Array:
    return pc.binary_reverse(values)


def recoded(values: pa.Array, charsets: pa.Array, *, knows_more: bool, replaces: bool) -> list[Any]:
    """`encode` of strings, or `decode` of bytes. Java writes big-endian, with a byte order mark only in UTF-16.

    `knows_more` allows Java's other charsets. `replaces` puts a sign for what a charset lacks, in place of an error.
    """
    errors = "replace" if replaces else "strict"

    def converted(value: str | bytes, written: str) -> str | bytes:
        if (charset := written.lower()) not in _CHARSETS and knows_more:
            if not _SINGLE_BYTE.fullmatch(charset):
                raise failure(
                    "NOT_SUPPORTED", f"The embedded engine lacks the charset {written}. Use `--engine spark`."
                )
        elif charset not in _CHARSETS:
            raise failure(
                "INVALID_PARAMETER_VALUE.CHARSET", f"A charset is one of {', '.join(_CHARSETS)}, not {written}."
            )
        ordered = f"{charset}-be" if charset in _LITTLE_ENDIAN else charset.replace("utf-16", "utf-16-")
        try:
            if isinstance(value, str):
                return ("\ufeff" * bool(value and charset == "utf-16") + value).encode(ordered, errors)
            has_mark = charset in _LITTLE_ENDIAN and value.startswith(
                (_LITTLE_ENDIAN[charset], "\ufeff".encode(ordered))
            )
            return value.decode(charset if has_mark else ordered, errors)
        except UnicodeError:
            raise failure("MALFORMED_CHARACTER_CODING", f"A value cannot be written or read in {written}.") from None

    return each_row(converted, values, charsets)


def contains(values: pa.Array, parts: pa.Array) -> list[bool | None]:
    return each_row(operator.contains, values, parts)
