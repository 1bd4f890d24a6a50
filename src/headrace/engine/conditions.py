"""An engine's errors under Spark's condition names, which Sail does not give."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pyspark.errors import PySparkException
from pyspark.errors.exceptions import connect

from headrace.errors import MALFORMED, HeadraceError, disk_full

_ANALYSIS, _ARITHMETIC = connect.AnalysisException, connect.ArithmeticException
_RUNTIME = connect.SparkRuntimeException
_TRY_SPARK = "If Databricks runs this, try it with `--engine spark`."

#: Sail's message, then Spark's condition, exception and message. Named groups become message parameters.
_SAIL_MESSAGES: list[tuple[str, str, type[connect.SparkConnectGrpcException], str]] = [
    (
        r"Cannot cast string '<far summer>'",  # See `sail.workarounds.far_summers`.
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        "The embedded engine lacks clock changes after 2099, and so cannot place a time from March to November of a "
        f"later year in this zone. {_TRY_SPARK}",
    ),
    (
        r"Cannot cast string (?P<expression>'.*') to value of (?P<targetType>.+) type",
        "CAST_INVALID_INPUT",
        connect.NumberFormatException,
        "The value {expression} cannot be cast to {targetType} because it is malformed. "
        "Use `try_cast` to get NULL instead.",
    ),
    # Integer arithmetic is done in a wider type, so these two casts stand for it; see `sail.workarounds.integers`.
    (
        r"Can't cast value (?P<value>-?\d+) to type Int|value of (?P<long>\S+) is out of range Int64",
        "ARITHMETIC_OVERFLOW",
        _ARITHMETIC,
        "Integer overflow. Cast the operands to a wider type, or use `try_add`, `try_multiply` and their kin.",
    ),
    (r"Can't cast value|is out of range Int", "CAST_OVERFLOW", _ARITHMETIC, "{message}"),
    (
        r"(?P<value>\S+) is too (?:large|small) to store in a Decimal|Cannot cast to Decimal.*Overflowing on",
        "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
        _ARITHMETIC,
        "A value does not fit its decimal type. Use `try_cast` to get NULL instead. {message}",
    ),
    (
        r"invalid (?:timestamp|date): (?P<expression>.*)",
        "CAST_INVALID_INPUT",
        connect.DateTimeException,
        "The value '{expression}' is not a date or timestamp. Use `try_cast` to get NULL instead.",
    ),
    (
        r"(?i)remainder by zero",
        "REMAINDER_BY_ZERO",
        _ARITHMETIC,
        "Remainder by zero. Use `try_mod` to get NULL instead.",
    ),
    (
        r"element_at: the index is out of bounds",
        "INVALID_ARRAY_INDEX_IN_ELEMENT_AT",
        connect.ArrayIndexOutOfBoundsException,
        "The index is out of bounds. Use `try_element_at` to get NULL instead.",
    ),
    (
        r"the index 0 is invalid|field position must not be zero",
        "INVALID_INDEX_OF_ZERO",
        _RUNTIME,
        "Indexes start at 1.",
    ),
    (
        r"keys and values lists in the same row must have equal lengths",
        "_LEGACY_ERROR_TEMP_2128",
        _RUNTIME,
        "A map needs as many values as keys.",
    ),
    (r'nulls for non-nullable StructArray field "key"', "NULL_MAP_KEY", _RUNTIME, "A map's key cannot be NULL."),
    (
        r"does not match the expected regex pattern|^The format is invalid",
        "INVALID_FORMAT",
        connect.IllegalArgumentException,
        "{message}",
    ),
    (r"Invalid percent-encoding", "CANNOT_DECODE_URL", connect.IllegalArgumentException, "{message}"),
    (r"Illegal input for day of week", "ILLEGAL_DAY_OF_WEEK", connect.IllegalArgumentException, "{message}"),
    (r"bit_get: position", "INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", connect.IllegalArgumentException, "{message}"),
    (r"Cannot cast value .* to value of Boolean type", "CAST_INVALID_INPUT", _RUNTIME, "{message}"),
    (
        r'Invalid timezone "[A-Z]{3}": failed to parse',
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        f"The embedded engine parses no abbreviation of a time zone by a pattern. {_TRY_SPARK}",
    ),
    (
        r"Encountered non UTF-8 data",
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        f"The embedded engine has no strings that are not valid UTF-8. {_TRY_SPARK}",
    ),
    (
        r"cannot convert timestamp value",
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        f"The embedded engine has no years past 260,000. {_TRY_SPARK}",
    ),
    (
        r"Timestamp out of range",
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        "The embedded engine cannot add this interval: the result is out of range, or in an hour that the clocks skip "
        f"or repeat. {_TRY_SPARK}",
    ),
    (
        r"Spark `unbase64`: Invalid",
        "CONVERSION_INVALID_INPUT",
        connect.IllegalArgumentException,
        "A value given to `unbase64` is not base64. Use `try_to_binary(value, 'base64')` to get NULL instead.",
    ),
    (
        r"when parsing (?:a JSON value|a field name|an object|an array|a string)|^expected `.` (?:or `.` )?but found"
        r"|in literal `(?:true|false|null)`|(?:character(?: `.`)?|input|surrogate) in a (?:string|unicode)"
        r"|^leading zeros are not|^a number (?:must|cannot)|^an exponent must",
        "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
        _RUNTIME,
        "The document given to `schema_of_json` is not JSON: {message}.",
    ),
    (
        r"Invalid argument type for \w+ conversion",
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        f"The embedded engine cannot format a value in this way. {_TRY_SPARK}",
    ),
    (
        r"invalid datetime pattern",
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        f"The embedded engine cannot use this pattern: {{message}}. {_TRY_SPARK}",
    ),
    (
        r"Expects group index between|group index must be non-negative",
        "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX",
        _RUNTIME,
        "{message}",
    ),
    (
        r"regex parse error",
        "NOT_SUPPORTED",
        connect.UnsupportedOperationException,
        f"The embedded engine cannot use this regular expression: {{message}}. {_TRY_SPARK}",
    ),
    (
        r"(?i)(divide|division) by zero",
        "DIVIDE_BY_ZERO",
        _ARITHMETIC,
        "Division by zero. Use `try_divide` to get NULL instead.",
    ),
    (r"(?i)arithmetic overflow|Int\d+ overflow on negative", "ARITHMETIC_OVERFLOW", _ARITHMETIC, "{message}"),
    (
        r"unknown (?:table )?function: (?P<routineName>\S+)",
        "UNRESOLVED_ROUTINE",
        _ANALYSIS,
        f"Cannot resolve routine `{{routineName}}`. {_TRY_SPARK}",
    ),
    (
        r"expected (?:\w+ datetime field|datetime literal|.* at byte offset)|datetime value does not match format",
        "CANNOT_PARSE_TIMESTAMP",
        connect.DateTimeException,
        "{message}",
    ),
]
#: Through `raise_error` or our Python functions, whose text may hold anything. Ours come inside the last.
_RAISED = ("SCALAR_SUBQUERY_TOO_MANY_ROWS", MALFORMED, "USER_RAISED_EXCEPTION")
#: As `sail.kernels.columns.failure` writes it.
_FROM_KERNEL = re.compile(r"(?s)RuntimeError: <kernel error>\[([A-Z_0-9.]+)\] (.*)</kernel error>")
_KERNEL_EXCEPTIONS: dict[str, type[PySparkException]] = {
    "NOT_SUPPORTED": connect.UnsupportedOperationException,
    "ARITHMETIC_OVERFLOW": _ARITHMETIC,
}
_NAMED_IN_MESSAGE = re.compile(r"\[([A-Z][A-Z_]+(?:\.[A-Z_]+)?)\] ?")
_NO_ROOM = re.compile(
    r"(No space left on device|Disk quota exceeded|File too large) \(os error|IOException: (No space .*)"
)
_NO_MEMORY = re.compile(
    r"(?:Failed to allocate additional \S+ \S+|Additional allocation failed) for (\w+)"
    r"|Not enough memory to continue external sort|Memory Exhausted while|DiskManager is disabled"
)
#: The starts of the conditions that speak of a query or the engine, and of no row.
_WITHOUT_VALUES = (
    *("UNRESOLVED_", "AMBIGUOUS_REFERENCE", "PARSE_SYNTAX_ERROR", "MISSING_AGGREGATION", "NUM_COLUMNS_MISMATCH"),
    *("DATATYPE_MISMATCH", "NOT_SUPPORTED", "MEMORY_LIMIT_EXCEEDED"),
)
WITHHELD_ROWS = "No value is shown, since a row filter, a column mask or a view may hide it."


class EngineError(HeadraceError):
    """`exception` is the PySpark class under which user code sees it."""

    def __init__(
        self,
        name: str,
        message: str,
        parameters: Mapping[str, str] | None = None,
        exception: type[PySparkException] = _RUNTIME,
    ) -> None:
        super().__init__(name, message, parameters)
        self.exception = exception


class OutOfMemory(EngineError):
    """`operator` is the engine's name for the step that asked in vain, if it has told.

    `grown` is given if the machine's memory ran out, not the engine's: what the process had gained during the query.
    """

    def __init__(self, operator: str = "", *, grown: int = 0) -> None:
        advice = "Make it hold fewer rows at once, or use `--engine spark`."
        if grown:
            message = f"The query was stopped, since the machine's memory was about to run out. {advice}"
        else:
            message = (
                f"The query's {operator or 'sort'} does not fit the engine's memory, even with spilling. {advice} "
                "`memory_limit` in headrace.yml sets that memory, which is by default a share of the machine's."
            )
        super().__init__("MEMORY_LIMIT_EXCEEDED", message)
        self.operator, self.grown = operator, grown


def engine_error(error: PySparkException) -> HeadraceError:
    """A full disk is no EngineError, since another plan would not get past it."""
    message = error.getMessage().partition("\n\nJVM stacktrace:")[0]
    if found := _FROM_KERNEL.search(message):
        return EngineError(found[1], found[2], None, _KERNEL_EXCEPTIONS.get(found[1], _RUNTIME))
    if not any(f"[{name}] " in message for name in _RAISED) and (found := _NO_ROOM.search(message)):
        return disk_full(f"The engine cannot write: {found[1] or found[2]}")
    if condition := error.getCondition():
        return EngineError(
            condition, message.removeprefix(f"[{condition}] "), error.getMessageParameters(), type(error)
        )
    if isinstance(error, connect.PythonException) and f"[{MALFORMED}] " not in message:
        return EngineError("PYTHON_EXCEPTION", message, None, type(error))
    if "Error during planning: Plan: [" in message:  # The plan that it quotes holds the texts of other errors.
        return EngineError("ENGINE_ERROR", f"The engine made a plan that it cannot run. {_TRY_SPARK}")
    for name in _RAISED:
        if f"[{name}] " in message:
            return EngineError(name, message.rpartition(f"[{name}] ")[2])
    if found := _NO_MEMORY.search(message):
        return OutOfMemory(found[1] or "")
    for pattern, name, exception, text in _SAIL_MESSAGES:
        if found := re.search(pattern, message):
            parameters = {key: value for key, value in found.groupdict().items() if value}
            return EngineError(name, text.format(message=message, **parameters), parameters, exception)
    if found := _NAMED_IN_MESSAGE.search(message):
        return EngineError(found[1], message[found.end() :], None, type(error))
    if isinstance(error, connect.UnsupportedOperationException):
        return EngineError(
            "NOT_SUPPORTED", f"The engine does not support this: {message}. {_TRY_SPARK}", None, type(error)
        )
    return EngineError("ENGINE_ERROR", f"{message.rstrip('.')}. {_TRY_SPARK}", None, type(error))


def may_quote_values(condition: str) -> bool:
    """Whether the engine's message under this condition may hold a value of a row."""
    return not condition.startswith(_WITHOUT_VALUES)


def without_values(error: HeadraceError) -> HeadraceError:
    if isinstance(error, EngineError) and may_quote_values(error.name):
        return EngineError(error.name, WITHHELD_ROWS, None, error.exception)
    return error
