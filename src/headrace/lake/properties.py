"""The table properties that Delta Lake and Databricks know, and the values that each takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from headrace.errors import HeadraceError, did_you_mean
from headrace.lake.definition import APPEND_ONLY, CHANGE_FEED, CHECK_PREFIX

COLUMN_MAPPING = "delta.columnMapping.mode"
MAX_COLUMN_ID = "delta.columnMapping.maxColumnId"
DELETION_VECTORS = "delta.enableDeletionVectors"
ISOLATION_LEVEL = "delta.isolationLevel"
RETENTION = "delta.deletedFileRetentionDuration"
#: The session's settings under this prefix are properties of the tables that it makes.
DEFAULTS_PREFIX = "spark.databricks.delta.properties.defaults."

_FEATURE_PREFIX = "delta.feature."
_UNIT_SECONDS = {
    "microsecond": 1e-6,
    "millisecond": 1e-3,
    "second": 1,
    "minute": 60,
    "hour": 3600,
    "day": 86400,
    "week": 604800,
}
_TERM = rf"([+-]?)\s*([0-9]+|[0-9]*\.[0-9]*(?<=[0-9])(?=\s+second))\s+({'|'.join(_UNIT_SECONDS)})s?(?:\s+|$)"


def interval_seconds(text: str) -> float | None:
    """Of `interval 1 day 12 hours` or `2 weeks`. None unless it is a fixed length of time, which a month is not."""
    terms = re.sub(r"^interval\s+", "", text.strip().lower())
    if not terms or re.sub(_TERM, "", terms):
        return None
    seconds = sum(float(sign + count) * _UNIT_SECONDS[unit] for sign, count, unit in re.findall(_TERM, terms))
    return seconds if seconds >= 0 else None


@dataclass(frozen=True)
class _Values:
    described: str
    #: Gives the value as the log is to keep it, or None if it is not one of these.
    stored: Callable[[str], str | None]


def _one_of(*choices: str) -> _Values:
    spelled = {choice.lower(): choice for choice in choices}
    return _Values(f"{', '.join(choices[:-1])} or {choices[-1]}", lambda text: spelled.get(text.lower()))


def _matching(described: str, pattern: str) -> _Values:
    return _Values(described, lambda text: text if re.fullmatch(pattern, text, re.IGNORECASE | re.DOTALL) else None)


_FLAG = _one_of("true", "false")
_TEXT = _matching("any text", ".*")
_COUNT = _matching("a whole number", "[0-9]{1,18}")
_POSITIVE = _matching("a whole number above 0", "0*[1-9][0-9]{0,8}")
_INTERVAL = _Values(
    "a length of time such as '7 days' or 'interval 1 day 12 hours', without months or years",
    lambda text: None if interval_seconds(text) is None else text,
)
_FORMATS = _matching("iceberg, hudi or both", r"((iceberg|hudi)(,(iceberg|hudi))?)?")

#: Those that the log keeps under their own names. All others choose how rows are laid out, never which rows there are.
HONOURED = {
    APPEND_ONLY: _FLAG,
    CHANGE_FEED: _FLAG,
    DELETION_VECTORS: _FLAG,
    RETENTION: _INTERVAL,
    "delta.checkpointInterval": _POSITIVE,
    "delta.logRetentionDuration": _INTERVAL,
}
_KNOWN = HONOURED | {
    COLUMN_MAPPING: _one_of("none", "name", "id"),
    ISOLATION_LEVEL: _one_of("Serializable", "WriteSerializable"),
    MAX_COLUMN_ID: _COUNT,
    "delta.autoOptimize": _FLAG,
    "delta.autoOptimize.autoCompact": _one_of("true", "false", "auto", "legacy"),
    "delta.autoOptimize.optimizeWrite": _FLAG,
    "delta.castIcebergTimeType": _FLAG,
    "delta.checkpoint.writeStatsAsJson": _FLAG,
    "delta.checkpoint.writeStatsAsStruct": _FLAG,
    "delta.checkpointPolicy": _one_of("classic", "v2"),
    "delta.checkpointRetentionDuration": _INTERVAL,
    "delta.compatibility.symlinkFormatManifest.enabled": _FLAG,
    "delta.dataSkippingNumIndexedCols": _matching("a whole number, or -1 for all", "-1|[0-9]{1,9}"),
    "delta.dataSkippingStatsColumns": _TEXT,
    "delta.dataSkippingStringPrefixLength": _COUNT,
    "delta.dropFeatureTruncateHistory.retentionDuration": _INTERVAL,
    "delta.enableExpiredLogCleanup": _FLAG,
    "delta.enableFullRetentionRollback": _FLAG,
    "delta.enableIcebergCompatV1": _FLAG,
    "delta.enableIcebergCompatV2": _FLAG,
    "delta.enableIcebergCompatV3": _FLAG,
    "delta.enableInCommitTimestamps": _FLAG,
    "delta.enableInCommitTimestamps-preview": _FLAG,
    "delta.enableMaterializePartitionColumnsFeature": _FLAG,
    "delta.enableRowTracking": _FLAG,
    "delta.enableTypeWidening": _FLAG,
    "delta.enableVariantShredding": _FLAG,
    "delta.ignoreIcebergBucketPartition": _FLAG,
    "delta.ignoreProtocolDefaults": _FLAG,
    "delta.inCommitTimestampEnablementTimestamp": _COUNT,
    "delta.inCommitTimestampEnablementVersion": _COUNT,
    "delta.minReaderVersion": _one_of("1", "2", "3"),
    "delta.minWriterVersion": _one_of("1", "2", "3", "4", "5", "6", "7"),
    "delta.randomizeFilePrefixes": _FLAG,
    "delta.randomPrefixLength": _POSITIVE,
    "delta.requireCheckpointProtectionBeforeVersion": _COUNT,
    "delta.rowTracking.materializedRowCommitVersionColumnName": _TEXT,
    "delta.rowTracking.materializedRowIdColumnName": _TEXT,
    "delta.rowTrackingSuspended": _FLAG,
    "delta.sampleRetentionDuration": _INTERVAL,
    "delta.setTransactionRetentionDuration": _INTERVAL,
    "delta.targetFileSize": _matching("a size such as 104857600 or 100mb", r"[0-9]+\s*([kmgtp]i?b?|b)?"),
    "delta.tuneFileSizesForRewrites": _FLAG,
    "delta.universalFormat.enabledFormats": _FORMATS,
    "delta.writePartitionColumnsToParquet": _FLAG,
}
#: Families whose members Delta does not list, or Databricks adds to.
_FAMILIES = {
    _FEATURE_PREFIX: _one_of("supported", "enabled"),
    "delta.parquet.": _TEXT,
    "delta.universalformat.": _TEXT,
    CHECK_PREFIX: _TEXT,
}
_SPELLINGS = {key.lower(): key for key in _KNOWN} | {"delta.enablechangedatacapture": CHANGE_FEED}


def canonical_key(key: str) -> str:
    """Delta takes its own keys in any case."""
    return key.lower() if key.lower().startswith(CHECK_PREFIX) else _SPELLINGS.get(key.lower(), key)


def checked_value(key: str, value: str) -> str:
    """The value of a `delta.` property as the log is to keep it. Raises unless Delta would take the two."""
    values = _values_of(key)
    if values is None:
        message = f"'{key}' is not a Delta table property.{did_you_mean(key, list(_KNOWN))}"
        raise HeadraceError("DELTA_UNKNOWN_CONFIGURATION", message, {"config": key})
    if canonical_key(key) == MAX_COLUMN_ID:
        message = f"Delta keeps {key} itself, so it cannot be set. Leave it out."
        raise HeadraceError("DELTA_CANNOT_MODIFY_TABLE_PROPERTY", message, {"prop": key})
    if (stored := values.stored(value)) is None:
        raise HeadraceError("DELTA_INVALID_PROPERTY", f"{key} is {values.described}, not '{value}'.")
    return stored


def default_properties(settings: Mapping[str, str]) -> dict[str, str]:
    """What a session's settings ask of its new tables. As in Delta, a setting that names no property has no effect."""
    prefixed = ((key, value) for key, value in settings.items() if key.startswith(DEFAULTS_PREFIX))
    named = {"delta." + key.removeprefix(DEFAULTS_PREFIX): value for key, value in prefixed}
    return {key: value for key, value in named.items() if _values_of(key) and not key.startswith(CHECK_PREFIX)}


def _values_of(key: str) -> _Values | None:
    family = next((values for prefix, values in _FAMILIES.items() if key.lower().startswith(prefix)), None)
    return _KNOWN.get(canonical_key(key), family)
