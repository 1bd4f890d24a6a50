"""Delta's table features: those we can read and write, and the protocol that a definition needs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import types as t

from headrace.errors import unsupported
from headrace.lake import definition as keys
from headrace.lake.definition import Definition
from headrace.lake.properties import COLUMN_MAPPING, DELETION_VECTORS, HONOURED, canonical_key, checked_value
from headrace.plans.types import contains_type, filter_metadata

TYPE_CHANGES = "delta.typeChanges"

_READER_FEATURES = frozenset(
    {"columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}
    | {name + stage for name in ("typeWidening", "variantShredding", "variantType") for stage in ("", "-preview")}
)
#: The writer version that implied each feature before tables listed them.
_LEGACY_VERSIONS = {"appendOnly": 2, "invariants": 2, "checkConstraints": 3, "changeDataFeed": 4, "generatedColumns": 4}
_WRITABLE = {
    *(*_READER_FEATURES, *_LEGACY_VERSIONS, "allowColumnDefaults", "checkpointProtection", "clustering"),
    *("domainMetadata", "identityColumns", "inCommitTimestamp", "materializePartitionColumns", "rowTracking"),
    *("collations", "collations-preview"),
}
#: Properties that choose a layout are shown as set but stored under this prefix, since other readers would otherwise
#: expect that layout.
DECLARED = "headrace.declared."
#: Properties and column metadata that describe the files of one table, and mean nothing in a copy.
_PHYSICAL = ("delta.columnMapping.", "delta.rowTracking.", "delta.inCommitTimestamp", TYPE_CHANGES)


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
        needed = frozenset(name for name in _needed(definition) if f"{name}-preview" not in self.features)
        if needed <= self.features:
            return self
        if self.writer < 7 and needed <= _LEGACY_VERSIONS.keys():
            return Protocol(self.reader, max(_LEGACY_VERSIONS[feature] for feature in needed))
        writers = (self.features | needed) - ({"columnMapping"} if self.reader == 1 else set())
        if self.reader < 3 and not needed & _READER_FEATURES:
            return Protocol(self.reader, 7, frozenset(), writers)
        return Protocol(3, 7, self.reader_features | (writers & _READER_FEATURES), writers)

    def action(self) -> dict[str, Any]:
        action: dict[str, Any] = {"minReaderVersion": self.reader, "minWriterVersion": self.writer}
        if self.reader == 3:
            action["readerFeatures"] = sorted(self.reader_features)
        if self.writer == 7:
            action["writerFeatures"] = sorted(self.writer_features)
        return action

    def check_readable(self) -> None:
        if self.reader > 3 or self.reader_features - _READER_FEATURES:
            unknown = ", ".join(sorted(self.reader_features - _READER_FEATURES)) or f"reader version {self.reader}"
            raise unsupported(f"reading a Delta table that uses {unknown}")

    def check_writable(self) -> None:
        if foreign := [f"writer version {self.writer}"] if self.writer > 7 else sorted(self.features - _WRITABLE):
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
        stored |= dict.fromkeys((canonical_key(key), DECLARED + key))
        stored[_stored_key(canonical_key(key))] = None if value is None else checked_value(key, value)
    return stored


def _stored_key(key: str) -> str:
    is_layout = key.startswith("delta.") and key not in HONOURED and not key.startswith(keys.CHECK_PREFIX)
    return DECLARED + key if is_layout else key


def property_of(definition: Definition, key: str) -> str:
    """In lower case, whether the log keeps it under its own name or as declared. Empty if it is not set."""
    names = (key.lower(), DECLARED + key.lower())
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
    shown = {key.removeprefix(DECLARED): value for key, value in definition.properties.items()}
    return {key: shown[key] for key in sorted(shown) if not key.startswith("headrace.")}


def _needed(definition: Definition) -> frozenset[str]:
    metadata = {key for column in definition.schema.fields for key in column.metadata}
    uses = {
        "invariants": bool(definition.invariants),
        "checkConstraints": bool(definition.checks),
        "changeDataFeed": definition.is_on(keys.CHANGE_FEED),
        "deletionVectors": definition.is_on(DELETION_VECTORS),
        "generatedColumns": keys.GENERATED in metadata,
        "identityColumns": keys.IDENTITY_START in metadata,
        "allowColumnDefaults": keys.DEFAULT in metadata,
        "timestampNtz": contains_type(definition.schema, t.TimestampNTZType),
        "variantType": contains_type(definition.schema, t.VariantType),
    }
    return frozenset(feature for feature, used in uses.items() if used)
