"""Bounds on input, far above real use, that keep a wrong file from exhausting the machine."""

from headrace.errors import HeadraceError

MAX_RECORD_CHARACTERS = 128 * 2**20
MAX_DOCUMENT_CHARACTERS = 512 * 2**20
MAX_NESTING = 100
MAX_COLUMNS = 20_480


def past_limit(file: str, what: str, advice: str = "") -> HeadraceError:
    return HeadraceError("FILE_LIMIT_EXCEEDED", f"{file} has {what}. {advice}".rstrip(), {"path": file})


def too_deep(file: str) -> HeadraceError:
    return past_limit(file, f"values nested more than {MAX_NESTING} levels deep")


def too_wide(file: str, limit: int = MAX_COLUMNS) -> HeadraceError:
    return past_limit(file, f"more than {limit} columns", "If its keys are data, declare them as a MAP in a schema.")
