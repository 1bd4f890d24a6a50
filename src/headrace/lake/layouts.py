"""How Parquet files store their columns. Sail cannot read files in one scan unless they agree on that.

Files differ after a schema has evolved, and between programs: Spark has timestamps as INT96, Polars has large strings.
Our own files carry a digest of their layout in their names, so that as a rule no file is opened to find it out.
"""

from __future__ import annotations

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import types as t

from headrace.lake.data_files import OURS
from headrace.storage.copies import described
from headrace.storage.operations import for_each
from headrace.storage.paths import AnyPath, StorePath

_TAGGED = re.compile(rf"{OURS}[0-9a-f]+-[0-9]+-(\w+)\.parquet$")
#: Ends the tag of a file with TINYINT or SMALLINT, which mergeSchema widens without writing the file again.
_NARROW = "n"
_NUMBERS = {"int8": t.ByteType(), "int16": t.ShortType(), "int32": t.IntegerType(), "float": t.FloatType()}
_UNUSUAL = re.compile(r"(dictionary|large_list|fixed_size_list)<")
_ARROW_SCHEMA = b"ARROW:schema"
_FOOTER_GUESS = 1 << 16


@dataclass(frozen=True)
class _Column:
    type: pa.DataType
    #: The same for two files only if they store the column alike.
    spelled: str


Layout = dict[str, _Column]


@dataclass(frozen=True)
class Scan:
    """Files that can be read together."""

    files: list[AnyPath]
    #: The table's, with the narrower types that these files store.
    schema: t.StructType
    #: The files' columns, if they have Arrow types that Sail reads only when it is given no schema.
    inferred: tuple[str, ...] = ()


def layout_tag(file: Path) -> str:
    """For the name of a new file."""
    text = repr([(name, column.spelled) for name, column in _layout(pq.read_metadata(file)).items()])
    return _digest(text.encode()) + _NARROW * bool(re.search(r"\bint(8|16)\b", text))


def tag_in(name: str) -> str:
    """Empty for a file of another program or of an earlier release."""
    return found[1] if (found := _TAGGED.search(name)) else ""


def stored_types(file: AnyPath) -> dict[str, pa.DataType]:
    """By the names that the file has for its columns."""
    return {name: column.type for name, column in _layout_of(file).items()}


def alike(files: Sequence[AnyPath], schema: t.StructType) -> list[Scan]:
    """The files of a table in as few scans as their layouts allow."""
    tagged: dict[str | AnyPath, list[AnyPath]] = {}
    for file in files:
        tagged.setdefault(tag_in(file.name) or file, []).append(file)
    if len(tagged) < 2 and all(isinstance(tag, str) and not tag.endswith(_NARROW) for tag in tagged):
        return [Scan(list(files), schema)]
    groups: list[tuple[Layout, list[AnyPath]]] = []
    layouts = for_each(files[0], _layout_of, [some[0] for some in tagged.values()])
    for layout, some in zip(layouts, tagged.values(), strict=True):
        for columns, members in groups:
            if all(columns.get(name, column).spelled == column.spelled for name, column in layout.items()):
                columns.update(layout)
                members.extend(some)
                break
        else:
            groups.append((dict(layout), some))
    return [_scan(members, columns, schema) for columns, members in groups]


def _scan(files: list[AnyPath], layout: Layout, schema: t.StructType) -> Scan:
    is_unusual = any(_UNUSUAL.search(column.spelled) for column in layout.values())
    stored = _struct_as_stored(schema, {name: column.type for name, column in layout.items()})
    return Scan(files, stored, tuple(layout) if is_unusual else ())


def _struct_as_stored(struct: t.StructType, stored: Mapping[str, pa.DataType]) -> t.StructType:
    kinds = (_as_stored(f.dataType, stored[f.name]) if f.name in stored else f.dataType for f in struct)
    return t.StructType(
        [t.StructField(f.name, kind, f.nullable, f.metadata) for f, kind in zip(struct, kinds, strict=True)]
    )


def _as_stored(wanted: t.DataType, stored: pa.DataType) -> t.DataType:
    """`wanted`, except where it has been widened since the file was written."""
    match wanted:
        case t.StructType() if pa.types.is_struct(stored):
            return _struct_as_stored(wanted, {field.name: field.type for field in stored})
        case t.ArrayType() if pa.types.is_list(stored) or pa.types.is_large_list(stored):
            return t.ArrayType(_as_stored(wanted.elementType, stored.value_type), wanted.containsNull)
        case t.MapType() if pa.types.is_map(stored):
            key, value = _as_stored(wanted.keyType, stored.key_type), _as_stored(wanted.valueType, stored.item_type)
            return t.MapType(key, value, wanted.valueContainsNull)
        case t.NumericType():
            return _NUMBERS.get(str(stored), wanted)
    return wanted


@lru_cache(maxsize=20_000)
def _layout_of(file: AnyPath) -> Layout:
    """A table's file never changes. One that cannot be opened is the engine's to report."""
    try:
        return _layout(pq.read_metadata(file if isinstance(file, Path) else pa.BufferReader(_footer(file))))
    except pa.ArrowInvalid:
        return {}


def _footer(file: StorePath) -> bytes:
    size = described(file).listed_stat().st_size
    end = b"".join(file.client.read(file.key, max(0, size - _FOOTER_GUESS), size))
    needed = min(size, int.from_bytes(end[-8:-4], "little") + 8)
    return end if needed <= len(end) else b"".join(file.client.read(file.key, size - needed, size))


def _layout(footer: pq.FileMetaData) -> Layout:
    """Sail goes by the Arrow schema that a writer may note, and by the names inside a map, which pyarrow hides."""
    noted = (footer.metadata or {}).get(_ARROW_SCHEMA, b"")
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(noted))) if noted else footer.schema.to_arrow_schema()

    def spelled(field: pa.Field) -> str:
        if "map<" not in (text := str(field.type)):
            return f"{text} "
        paths = [leaf.path for leaf in footer.schema if leaf.path.startswith(f"{field.name}.")]
        return f"{text} {_digest(noted)} {paths}"

    return {field.name: _Column(field.type, spelled(field)) for field in schema}


def _digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:10]
