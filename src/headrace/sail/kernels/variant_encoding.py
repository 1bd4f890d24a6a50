"""Parquet's binary encoding of a VARIANT, to and from Python values.

Objects are dicts and arrays are lists. What Python has no type for, or none with the same range, is a `Tagged`.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence
from decimal import Context, Decimal
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import pyarrow as pa

from headrace.sail.kernels.columns import failure

#: The ids of the primitive types.
NULL, TRUE, FALSE, INT8, INT16, INT32, INT64, DOUBLE, DECIMAL4, DECIMAL8, DECIMAL16 = range(11)
DATE, TIMESTAMP, TIMESTAMP_NTZ, FLOAT, BINARY, LONG_STRING = range(11, 17)
UUID = 20
_PRIMITIVE, SHORT_STRING, OBJECT, _ARRAY = range(4)
_LAYOUTS = {
    **{INT8: "<b", INT16: "<h", INT32: "<i", INT64: "<q", DOUBLE: "<d"},
    **{DATE: "<i", TIMESTAMP: "<q", TIMESTAMP_NTZ: "<q", FLOAT: "<f", UUID: "16s"},
}
DECIMAL_BYTES = {DECIMAL4: 4, DECIMAL8: 8, DECIMAL16: 16}
_EXACT = Context(prec=80)
#: Stands for SQL's NULL, since None is JSON's.
ABSENT: Any = ...


class Tagged(NamedTuple):
    """A date in days, a timestamp in microseconds, a 32-bit float, or the bytes of a UUID."""

    kind: int
    value: Any


def values_of(variants: pa.Array) -> Iterator[Any]:
    known: dict[bytes, list[str]] = {}
    parts = (variants.is_valid(), variants.field("value"), variants.field("metadata"))
    for is_valid, value, metadata in zip(*(part.to_pylist() for part in parts), strict=True):
        if not is_valid:
            yield ABSENT
        elif value and value[0] & 3 < OBJECT:
            yield decoded(value, None)
        else:
            yield decoded(value, metadata, known)


def decoded(value: bytes, metadata: bytes | None, known: dict[bytes, list[str]] | None = None) -> Any:
    """`known` keeps the keys of the metadata that was read before, which most rows of a column share."""
    known = {} if known is None else known
    try:
        if metadata is not None and metadata not in known:
            known[metadata] = _keys(metadata)
        return _read(value, 0, known[metadata] if metadata else [])
    except (IndexError, KeyError, ValueError, struct.error):
        raise failure("MALFORMED_VARIANT", "The binary form of a VARIANT is malformed.") from None


def _keys(metadata: bytes) -> list[str]:
    width = (metadata[0] >> 6) + 1
    (count,) = _numbers(metadata, 1, width, 1)
    start = 1 + (count + 2) * width
    return [
        metadata[start + a : start + b].decode() for a, b in pairwise(_numbers(metadata, 1 + width, width, count + 1))
    ]


def _numbers(data: bytes, at: int, width: int, count: int) -> Sequence[int]:
    if at + width * count > len(data):
        raise IndexError
    if width == 1:
        return data[at : at + count]
    return [int.from_bytes(data[start : start + width], "little") for start in range(at, at + width * count, width)]


def _read(data: bytes, at: int, keys: list[str]) -> Any:
    basic, info, at = data[at] & 3, data[at] >> 2, at + 1
    if basic == SHORT_STRING:
        return data[at : at + info].decode()
    if basic == _PRIMITIVE:
        return _primitive(data, at, info)
    count_width = 4 if info & (16 if basic == OBJECT else 4) else 1
    (count,), width, id_width = _numbers(data, at, count_width, 1), (info & 3) + 1, (info >> 2 & 3) + 1
    offsets = at + count_width + count * id_width * (basic == OBJECT)
    start = offsets + (count + 1) * width
    items = [_read(data, start + offset, keys) for offset in _numbers(data, offsets, width, count)]
    if basic == _ARRAY:
        return items
    return {keys[key]: item for key, item in zip(_numbers(data, at + count_width, id_width, count), items, strict=True)}


def _primitive(data: bytes, at: int, kind: int) -> Any:
    if kind <= FALSE:
        return (None, True, False)[kind]
    if kind in DECIMAL_BYTES:
        unscaled = int.from_bytes(data[at + 1 : at + 1 + DECIMAL_BYTES[kind]], "little", signed=True)
        return Decimal(unscaled).scaleb(-data[at], _EXACT)
    if kind in (BINARY, LONG_STRING):
        content = data[at + 4 : at + 4 + _numbers(data, at, 4, 1)[0]]
        return content if kind == BINARY else content.decode()
    (value,) = struct.unpack_from(_LAYOUTS[kind], data, at)
    return value if kind <= DOUBLE else Tagged(kind, value)


def encoded(value: Any) -> dict[str, bytes] | None:
    """As Arrow takes a VARIANT."""
    if value is ABSENT:
        return None
    ids: dict[str, int] = {}
    data = _written(value, ids)
    keys = [key.encode(errors="replace") for key in ids]
    offsets = [0, *accumulate(map(len, keys))]
    width = _width(max(offsets[-1], len(keys)))
    metadata = bytes([1 | width - 1 << 6]) + _packed([len(keys), *offsets], width) + b"".join(keys)
    return {"value": data, "metadata": metadata}


def _width(largest: int) -> int:
    return (largest.bit_length() + 7) // 8 or 1


def _packed(numbers: Iterable[int], width: int) -> bytes:
    return bytes(numbers) if width == 1 else b"".join(number.to_bytes(width, "little") for number in numbers)


def _written(value: Any, ids: dict[str, int]) -> bytes:
    kind = type(value)
    if kind is str:
        text = value.encode(errors="replace")
        return bytes([len(text) << 2 | SHORT_STRING]) + text if len(text) < 64 else _sized(LONG_STRING, text)
    if kind is int:
        bits = max(value, ~value).bit_length()
        return _fixed(INT8 if bits < 8 else INT16 if bits < 16 else INT32 if bits < 32 else INT64, value)
    if kind is Decimal:
        _, digits, exponent = value.as_tuple()
        size = max(len(digits), -exponent)
        tag = DECIMAL4 if size <= 9 else DECIMAL8 if size <= 18 else DECIMAL16
        unscaled = int(value.scaleb(-exponent, _EXACT))
        return bytes([tag << 2, -exponent]) + unscaled.to_bytes(DECIMAL_BYTES[tag], "little", signed=True)
    if kind is dict or kind is list:
        return _container(value, ids)
    if kind is bytes:
        return _sized(BINARY, value)
    if kind is float or kind is Tagged:
        return _fixed(DOUBLE, value) if kind is float else _fixed(*value)
    return bytes([(NULL if value is None else TRUE if value else FALSE) << 2])


def _fixed(kind: int, value: Any) -> bytes:
    return bytes([kind << 2]) + struct.pack(_LAYOUTS[kind], value)


def _sized(kind: int, content: bytes) -> bytes:
    return bytes([kind << 2]) + len(content).to_bytes(4, "little") + content


def _container(value: dict[str, Any] | list[Any], ids: dict[str, int]) -> bytes:
    keys = sorted(value) if isinstance(value, dict) else []
    own = [ids.setdefault(key, len(ids)) for key in keys]
    items = [_written(item, ids) for item in (map(value.get, keys) if isinstance(value, dict) else value)]
    offsets = [0, *accumulate(map(len, items))]
    is_large, width, id_width = len(items) > 255, _width(offsets[-1]), _width(max(own, default=0))
    if isinstance(value, dict):
        header = is_large << 6 | id_width - 1 << 4 | width - 1 << 2 | OBJECT
    else:
        header = is_large << 4 | width - 1 << 2 | _ARRAY
    count = len(items).to_bytes(4 if is_large else 1, "little")
    return b"".join([bytes([header]), count, _packed(own, id_width), _packed(offsets, width), *items])
