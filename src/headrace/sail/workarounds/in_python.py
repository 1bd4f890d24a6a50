"""What the embedded engine cannot compute, for one row. It is sent as text, and imports the standard library alone."""

from __future__ import annotations

import json
import re
from base64 import b64decode
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache, lru_cache
from typing import Any

_STEP = re.compile(r"\.([^.\[]+)|\['([^'?]+)'\]|\[([0-9]+|\*)\]")
_EVERY = slice(None)
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
_REQUOTED = {"\\'": "'", '"': '\\"'}
_encoded = json.JSONEncoder(ensure_ascii=False).encode
_BITS = {"byte": 8, "short": 16, "integer": 32, "long": 64}
_NOT_FINITE = ("NaN", "Infinity", "+Infinity", "-Infinity", "+INF", "-INF")


class _Fraction(float):
    """Keeps the digits that a float loses."""

    def __init__(self, digits: str) -> None:
        self.digits = digits


def _loaded(document: str, *, single_quotes: bool = True, controls: bool = True, nan: bool = False) -> Any:
    """The first value, whatever follows it, or a ValueError. The keywords say what is let pass beyond JSON."""
    text = _double_quoted(document) if single_quotes and "'" in document else document
    try:
        return _decoder(controls, nan).raw_decode(text.lstrip())[0]
    except RecursionError:
        raise ValueError("nested too deeply") from None


@cache
def _decoder(controls: bool, nan: bool) -> json.JSONDecoder:
    def constant(name: str) -> float:
        if not nan:
            raise ValueError(name)
        return float(name)

    return json.JSONDecoder(strict=not controls, parse_float=_Fraction, parse_constant=constant)


def _double_quoted(document: str) -> str:
    def requoted(string: re.Match[str]) -> str:
        return '"' + re.sub(r'\\.|"', lambda sign: _REQUOTED.get(sign[0], sign[0]), string[0][1:-1]) + '"'

    return _QUOTED.sub(requoted, document)


def standard_json(document: str | None) -> str | None:
    """What Spark's path functions read the document as; None if they find it broken."""
    try:
        return None if document is None else _written(_loaded(document))
    except ValueError:
        return None


def json_at(document: str | None, path: str | None, keeps_gaps: bool) -> str | None:
    """Spark's `get_json_object`. With `keeps_gaps`, `[*]` always gives an array with one item for each, as in `:`."""
    if document is None or path is None or (steps := _steps(path)) is None:
        return None
    try:
        value = _loaded(document)
    except ValueError:
        return None
    if _EVERY not in steps:
        found = _at(value, steps)
        return None if not found else found[0] if isinstance(found[0], str) else _written(found[0])
    at = steps.index(_EVERY)
    if _EVERY in steps[at + 1 :]:
        raise ValueError("A JSON path with more than one [*] needs `--engine spark`.")
    arrays = [array for array in _at(value, steps[:at]) if isinstance(array, list)]
    groups = [_at(item, steps[at + 1 :]) for array in arrays for item in array]
    if keeps_gaps:
        return _written([(group or [None])[0] for group in groups]) if arrays else None
    found = [item for group in groups for item in group]
    is_bare = len(found) == 1 and not (at and isinstance(steps[at - 1], int))
    return _written(found[0] if is_bare else found) if found else None


@lru_cache(maxsize=1000)
def _steps(path: str) -> list[Any] | None:
    if not path.startswith("$") or _STEP.sub("", path[1:]):
        return None
    return [key or quoted or (_EVERY if index == "*" else int(index)) for key, quoted, index in _STEP.findall(path)]


def _at(value: Any, steps: list[Any]) -> list[Any]:
    """The one value there, or none. A field that is null counts as absent."""
    for step in steps:
        is_item = isinstance(step, int) and isinstance(value, list) and step < len(value)
        if not is_item and not (isinstance(step, str) and isinstance(value, dict) and value.get(step) is not None):
            return []
        value = value[step]
    return [value]


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_written(key)}:{_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_written, value)) + "]"
    return java_double(value) if isinstance(value, float) else _encoded(value)


def java_double(value: float) -> str:
    if not value or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    if not Decimal(value).is_finite():
        return json.dumps(value)
    digits, _, exponent = f"{Decimal(repr(value)).normalize():E}".partition("E")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def from_json(
    document: str | None, schema: str, fails_fast: bool, single_quotes: bool, controls: bool, nan: bool
) -> Any:
    """Spark's, but that dates and timestamps stay text. `schema` is in its JSON form."""
    if document is None or not document.strip():
        return None
    kind, faults = _type(schema), list[Exception]()
    try:
        value = _loaded(document, single_quotes=single_quotes, controls=controls, nan=nan)
        if isinstance(value, dict) and kind["type"] == "array" and "fields" in kind["elementType"]:
            value = [value]
        if value is None:
            raise ValueError("null")
        result = _conformed(value, kind, faults)
    except (ValueError, ArithmeticError, OSError) as error:
        faults.append(error)
        result = (None,) * len(kind["fields"]) if "fields" in kind else None
    if faults and fails_fast:
        raise ValueError(f"[MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION] The mode FAILFAST met {document[:200]}")
    return result


@cache
def _type(schema: str) -> Any:
    return json.loads(schema)


def _conformed(value: Any, kind: Any, faults: list[Exception]) -> Any:
    """Raises if the value is not of the type. A struct's field that is not becomes None, and is added to `faults`."""
    if value is None:
        return None
    if isinstance(kind, str):
        return _atom(value, kind)
    if kind["type"] == "array" and isinstance(value, list):
        return [_conformed(item, kind["elementType"], faults) for item in value]
    if kind["type"] == "array" or not isinstance(value, dict):
        raise ValueError(kind["type"])
    if kind["type"] == "map":
        return {key: _conformed(item, kind["valueType"], faults) for key, item in value.items()}
    row = []
    for field in kind["fields"]:
        try:
            row.append(_conformed(value.get(field["name"]), field["type"], faults))
        except (ValueError, ArithmeticError, OSError) as error:
            faults.append(error)
            row.append(None)
    return tuple(row)


def _atom(value: Any, kind: str) -> Any:
    is_text, is_integer = isinstance(value, str), type(value) is int
    is_number = is_integer or isinstance(value, float)
    if kind == "string":
        return value if is_text else _written(value)
    if kind in _BITS and is_integer and -(limit := 1 << _BITS[kind] - 1) <= value < limit:
        return value
    if kind in ("double", "float") and (is_number or value in _NOT_FINITE):
        return float(value)
    if kind.startswith("decimal") and (is_number or is_text):
        precision, scale = map(int, re.findall("[0-9]+", kind))
        exact = Decimal(value.replace(",", "") if is_text else getattr(value, "digits", value))
        if exact.is_finite():
            return exact.quantize(Decimal(1).scaleb(-scale), ROUND_HALF_UP, Context(prec=precision))
    if kind == "timestamp" and is_integer:
        return datetime.fromtimestamp(value, UTC).isoformat()
    if kind == "binary" and is_text:
        return b64decode(value, validate=True)
    if (kind == "boolean" and isinstance(value, bool)) or (kind.startswith(("date", "timestamp")) and is_text):
        return value
    raise ValueError(kind)


def with_nulls(document: str | None, schema: str) -> str | None:
    """What `to_json` wrote, with the fields that it left out."""

    def written(value: Any, kind: Any) -> str:
        if value is None or isinstance(kind, str):
            return value.digits if isinstance(value, _Fraction) else _written(value)
        if kind["type"] == "array":
            return "[" + ",".join(written(item, kind["elementType"]) for item in value) + "]"
        kinds = {field["name"]: field["type"] for field in kind.get("fields", ())}
        kinds = kinds or dict.fromkeys(value, kind.get("valueType"))
        return "{" + ",".join(f"{_written(key)}:{written(value.get(key), one)}" for key, one in kinds.items()) + "}"

    return None if document is None else written(_loaded(document), _type(schema))
