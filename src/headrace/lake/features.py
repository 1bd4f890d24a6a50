"""Delta's table features: those we can write, and the protocol that a definition needs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyspark.sql import types as t

from headrace.errors import HeadraceError, did_you_mean, unsupported
from headrace.lake import definition as keys
from headrace.lake.definition import Definition
from headrace.plans.types import contains_type

_READER_FEATURES = frozenset({"timestampNtz", "variantType"})
#: The writer version that implied each feature before tables listed them.
_LEGACY_VERSIONS = {"appendOnly": 2, "invariants": 2, "checkConstraints": 3, "changeDataFeed": 4, "generatedColumns": 4}
_WRITABLE = {*_READER_FEATURES, *_LEGACY_VERSIONS, "identityColumns", "allowColumnDefaults", "vacuumProtocolCheck"}
_COLUMN_MAPPING = "delta.columnMapping.mode"

#: Properties that we act on, and what their values must be.
_HONOURED = {
    keys.APPEND_ONLY: ("true", "false"),
    keys.CHANGE_FEED: ("true", "false"),
    "delta.checkpointInterval": None,
    "delta.deletedFileRetentionDuration": None,
    "delta.logRetentionDuration": None,
}
#: Properties that choose how rows are laid out, never which. They are shown as set but stored under another prefix,
#: since other readers would otherwise expect that layout.
_LAYOUT = (
    "delta.autoOptimize",
    "delta.checkpoint.",
    "delta.checkpointPolicy",
    "delta.checkpointRetentionDuration",
    "delta.columnMapping.",
    "delta.compatibility.",
    "delta.dataSkipping",
    "delta.enableDeletionVectors",
    "delta.enableExpiredLogCleanup",
    "delta.enableIcebergCompat",
    "delta.enableInCommitTimestamps",
    "delta.enableRowTracking",
    "delta.enableTypeWidening",
    "delta.enableVariantShredding",
    "delta.feature.",
    "delta.isolationLevel",
    "delta.minReaderVersion",
    "delta.minWriterVersion",
    "delta.parquet.",
    "delta.random",
    "delta.setTransactionRetentionDuration",
    "delta.targetFileSize",
    "delta.tuneFileSizesForRewrites",
    "delta.universalFormat.",
)
_DECLARED = "headrace.declared."


@dataclass(frozen=True)
class Protocol:
    reader: int = 1
    writer: int = 2
    reader_features: frozenset[str] = frozenset()
    writer_features: frozenset[str] = frozenset()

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
        unused = {"columnMapping"} if definition.properties.get(_COLUMN_MAPPING, "none") == "none" else set()
        return sorted(self.features - _WRITABLE - unused)

    def check_writable(self, definition: Definition) -> None:
        if foreign := self.foreign_features(definition):
            way_round = "Copy it into a new table with CREATE TABLE ... AS SELECT."
            raise unsupported(f"changing a Delta table that uses {', '.join(foreign)}", way_round)


def stored_properties(properties: Mapping[str, str | None]) -> dict[str, str | None]:
    """A user's table properties under the keys that the log keeps them by. None, for removing a key, passes."""
    honoured = {key.lower(): key for key in _HONOURED}
    stored: dict[str, str | None] = {}
    for key, value in properties.items():
        if known := honoured.get(key.lower()):
            if value is not None and (choices := _HONOURED[known]):
                if value.lower() not in choices:
                    raise HeadraceError("DELTA_INVALID_PROPERTY", f"{key} is true or false, not '{value}'.")
                value = value.lower()
            stored[known] = value
        elif key.lower().startswith(tuple(prefix.lower() for prefix in _LAYOUT)):
            stored[_DECLARED + key] = value
        elif key.lower().startswith("delta."):
            message = f"'{key}' is not a Delta table property.{did_you_mean(key, [*_HONOURED, *_LAYOUT])}"
            raise HeadraceError("DELTA_UNKNOWN_CONFIGURATION", message, {"config": key})
        else:
            stored[key] = value
    return stored


def shown_properties(definition: Definition) -> dict[str, str]:
    """The inverse of `stored_properties`, without our own bookkeeping."""
    shown = {key.removeprefix(_DECLARED): value for key, value in definition.properties.items()}
    return {key: shown[key] for key in sorted(shown) if not key.startswith("headrace.")}


def _needed(definition: Definition) -> frozenset[str]:
    metadata = {key for column in definition.schema.fields for key in column.metadata}
    uses = {
        "checkConstraints": bool(definition.checks),
        "changeDataFeed": definition.is_on(keys.CHANGE_FEED),
        "generatedColumns": keys.GENERATED in metadata,
        "identityColumns": keys.IDENTITY_START in metadata,
        "allowColumnDefaults": keys.DEFAULT in metadata,
        "timestampNtz": contains_type(definition.schema, t.TimestampNTZType),
        "variantType": contains_type(definition.schema, t.VariantType),
    }
    return frozenset(feature for feature, used in uses.items() if used)
