"""Bounds on input, far above real use, that keep a wrong file from exhausting the machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql.types import ArrayType, DataType, StructType

from headrace.errors import HeadraceError

MAX_RECORD_CHARACTERS = 128 * 2**20
MAX_DOCUMENT_CHARACTERS = 512 * 2**20
MAX_BINARY_BYTES = 2**30
MAX_NESTING = 100
MAX_COLUMNS = 20_480


class TooDeep(Exception):
    """Raised where the file is not known; `within` names it."""


class TooWide(Exception):
    """Raised where the file is not known; `within` names it."""


@contextmanager
def within(file: str) -> Iterator[None]:
    try:
        yield
    except (TooDeep, RecursionError):
        raise past_limit(file, f"values nested more than {MAX_NESTING} levels deep") from None
    except TooWide as error:
        raise too_wide(file, *error.args) from None


def check_width(kind: DataType) -> None:
    if _width(kind) > MAX_COLUMNS:
        raise TooWide


def _width(kind: DataType) -> int:
    if isinstance(kind, StructType):
        return sum(_width(field.dataType) for field in kind)
    return _width(kind.elementType) if isinstance(kind, ArrayType) else 1


def past_limit(file: str, what: str, advice: str = "") -> HeadraceError:
    return HeadraceError("FILE_LIMIT_EXCEEDED", f"{file} has {what}. {advice}".rstrip(), {"path": file})


def too_wide(file: str, limit: int = MAX_COLUMNS) -> HeadraceError:
    return past_limit(file, f"more than {limit} columns", "If its keys are data, declare them as a MAP in a schema.")


def too_long(file: str, line: int) -> HeadraceError:
    advice = "Check the options lineSep and quote; for one large JSON array, set multiLine to true."
    return past_limit(file, f"a record of more than {MAX_RECORD_CHARACTERS} characters, from line {line}", advice)


def too_large(file: str) -> HeadraceError:
    what = f"more than {MAX_DOCUMENT_CHARACTERS} characters in one document"
    return past_limit(file, what, "Split it, or write one record a line.")
