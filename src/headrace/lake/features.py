"""Delta's table features: those we can write, and the protocol that a definition needs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import types as t

from headrace.errors import unsupported
from headrace.lake import definition as keys
from headrace.lake.definition import Definition
from headrace.lake.properties import COLUMN_MAPPING, HONOURED, canonical_key, checked_value
from headrace.plans.types import contains_type, filter_metadata

_READER_FEATURES = frozenset({"timestampNtz", "variantType"})
#: The writer version that implied each feature before tables listed them.
_LEGACY_VERSIONS = {"appendOnly": 2, "invariants": 2, "checkConstraints": 3, "changeDataFeed": 4, "generatedColumns": 4}
_WRITABLE = {*_READER_FEATURES, *_LEGACY_VERSIONS, "identityColumns", "allowColumnDefaults", "vacuumProtocolCheck"}
#: Properties that choose a layout are shown as set but stored under this prefix, since other readers would otherwise
#: expect that layout.
_DECLARED = "headrace.declared."
#: Properties and column metadata that describe the files of one table, and mean nothing in a copy.
_PHYSICAL = ("delta.columnMapping.", "delta.rowTracking.", "delta.inCommitTimestamp", "delta.typeChanges")


@dataclass(frozen=True)
class Protocol:
    reader: int = 1
    writer: int = 2
    reader_features: frozenset[str] = frozenset()
    writer_features: frozenset[str] = frozenset()

    @staticmethod
    def of_action(action: Mapping[str, Any]) -> Protocol:
        features = (frozenset(action.get(key) or ()) for key in ("readerFeatures", "writerFeatures"))
        return Protocol(action["minReaderVersion"], action["minWriterVersion"], *features)

    @property
    def features(self) -> frozenset[str]:
        if self.writer == 7:
            return self.writer_features
        implied = {**_LEGACY_VERSIONS, "columnMapping": 5, "identityColumns": 6}
        return frozenset(feature for feature, version in implied.items() if version <= self.writer)

    def supporting(self, definition: Definition) -> Protocol:
        """This protocol, raised no further than the definition needs."""
        needed = _needed(definition)
        if needed <= self.features:
            return self
        if self.writer < 7 and needed <= _LEGACY_VERSIONS.keys():
            return Protocol(self.reader, max(_LEGACY_VERSIONS[feature] for feature in needed))
        mapping = {"columnMapping"} if self.reader == 2 and needed & _READER_FEATURES else set()
        readers = self.reader_features | (needed & _READER_FEATURES) | mapping
        return Protocol(3 if readers else self.reader, 7, readers, self.features | needed)

    def action(self) -> dict[str, Any]:
        action: dict[str, Any] = {"minReaderVersion": self.reader, "minWriterVersion": self.writer}
        if self.reader == 3:
            action["readerFeatures"] = sorted(self.reader_features)
        if self.writer == 7:
            action["writerFeatures"] = sorted(self.writer_features)
        return action

    def foreign_features(self, definition: Definition) -> list[str]:
        """Those that we can neither write nor read as plain Parquet files."""
        unused = {"columnMapping"} if definition.properties.get(COLUMN_MAPPING, "none") == "none" else set()
        return sorted(self.features - _WRITABLE - unused)

    def check_writable(self, definition: Definition) -> None:
        if foreign := self.foreign_features(definition):
            way_round = "Copy it into a new table with CREATE TABLE ... AS SELECT."
            raise unsupported(f"changing a Delta table that uses {', '.join(foreign)}", way_round)


def stored_properties(properties: Mapping[str, str | None]) -> dict[str, str | None]:
    """A user's table properties under the keys that the log keeps them by. None, for removing a key, passes."""
    stored: dict[str, str | None] = {}
    for key, value in properties.items():
        if not key.lower().startswith("delta."):
            stored[key] = value
            continue
        # Another program, or an earlier release, may have stored the property under one of these.
        stored |= dict.fromkeys((canonical_key(key), _DECLARED + key))
        stored[_stored_key(canonical_key(key))] = None if value is None else checked_value(key, value)
    return stored


def _stored_key(key: str) -> str:
    is_layout = key.startswith("delta.") and key not in HONOURED and not key.startswith(keys.CHECK_PREFIX)
    return _DECLARED + key if is_layout else key


def property_of(definition: Definition, key: str) -> str:
    """In lower case, whether the log keeps it under its own name or as declared. Empty if it is not set."""
    names = (key.lower(), _DECLARED + key.lower())
    return next((value.lower() for name, value in definition.properties.items() if name.lower() in names), "")


def has_column_mapping(definition: Definition) -> bool:
    """Really, or as declared."""
    return property_of(definition, COLUMN_MAPPING) not in ("", "none")


def as_copied(definition: Definition) -> Definition:
    """For a new table like one that another program may have written: its layout is only declared."""
    schema = filter_metadata(definition.schema, lambda key: not key.startswith(_PHYSICAL))
    kept = (key for key in definition.properties if key == COLUMN_MAPPING or not key.startswith(_PHYSICAL))
    properties = {_stored_key(key): definition.properties[key] for key in kept}
    return replace(definition, schema=schema, properties=properties)


def shown_properties(definition: Definition) -> dict[str, str]:
    """The inverse of `stored_properties`, without our own bookkeeping."""
    shown = {key.removeprefix(_DECLARED): value for key, value in definition.properties.items()}
    return {key: shown[key] for key in sorted(shown) if not key.startswith("headrace.")}


def _needed(definition: Definition) -> frozenset[str]:
    metadata = {key for column in definition.schema.fields for key in column.metadata}
    uses = {
        "invariants": bool(definition.invariants),
        "checkConstraints": bool(definition.checks),
        "changeDataFeed": definition.is_on(keys.CHANGE_FEED),
        "generatedColumns": keys.GENERATED in metadata,
        "identityColumns": keys.IDENTITY_START in metadata,
        "allowColumnDefaults": keys.DEFAULT in metadata,
        "timestampNtz": contains_type(definition.schema, t.TimestampNTZType),
        "variantType": contains_type(definition.schema, t.VariantType),
    }
    return frozenset(feature for feature, used in uses.items() if used)
