"""What a commit owes to the features that only other programs give a table: see `features.Protocol`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from headrace.errors import unsupported
from headrace.lake.column_mapping import PHYSICAL_NAME, mapping_mode, physical_paths, with_mapping
from headrace.lake.data_files import DataFile
from headrace.lake.definition import Definition
from headrace.lake.features import DECLARED, Protocol, property_of
from headrace.lake.log import Action
from headrace.lake.properties import COLUMN_MAPPING
from headrace.plans.names import lowered
from headrace.storage.paths import AnyPath

ROW_TRACKING, CLUSTERING = "delta.rowTracking", "delta.clustering"
IN_COMMIT_TIMESTAMPS = "delta.enableInCommitTimestamps"

_HIGH_WATER_MARK, _CLUSTERING_COLUMNS = "rowIdHighWaterMark", "clusteringColumns"
#: Properties that are a feature's own records. They outlast REPLACE and RESTORE.
_RECORDS = ("delta.rowTracking", "delta.inCommitTimestamp", "delta.requireCheckpointProtectionBeforeVersion")
#: To switch these on takes more than the property, so RESTORE does not.
_SWITCHES = (IN_COMMIT_TIMESTAMPS, "delta.enableRowTracking")


def carried_over(definition: Definition, before: Definition, protocol: Protocol) -> Definition:
    """The definition that follows `before`. A layout that the table really has is not to become merely declared."""
    real = {key: value for key, value in before.properties.items() if key.startswith("delta.")}
    changes = {key: real.get(key) for key in _SWITCHES if definition.is_on(key)}
    changes |= {key: value for key, value in real.items() if key.startswith(_RECORDS)}
    for key, value in real.items():
        if definition.properties.get(DECLARED + key, "").lower() == value.lower():
            changes |= {key: value, DECLARED + key: None}
    definition = definition.with_properties(changes) if changes else definition
    if "clustering" in protocol.features and definition.partition_by:
        raise unsupported("partitioning a Delta table that another program has clustered", "Make a new table.")
    if not (mode := mapping_mode(before)):
        return definition
    has_same_columns = any(PHYSICAL_NAME in field.metadata for field in definition.schema)
    if (wanted := property_of(definition, COLUMN_MAPPING)) != mode and (wanted or has_same_columns):
        way_round = "Copy it into a new table with CREATE TABLE ... AS SELECT."
        raise unsupported(f"changing {COLUMN_MAPPING} of a table that another program gave column mapping", way_round)
    return with_mapping(definition, before)


def with_clustering(definition: Definition, domains: Mapping[str, str]) -> Definition:
    """Delta keeps a table's clustering columns in a domain, by their physical names."""
    if not domains.get(CLUSTERING):
        return definition
    names = {stored: ".".join(path) for path, stored in physical_paths(definition).items()}
    paths = map(tuple, json.loads(domains[CLUSTERING])[_CLUSTERING_COLUMNS])
    return definition.clustered(tuple(names[path] for path in paths if path in names))


def clustering_domain(definition: Definition) -> Action:
    paths = {".".join(lowered(path)): stored for path, stored in physical_paths(definition).items()}
    return _domain(CLUSTERING, {_CLUSTERING_COLUMNS: [paths[name.lower()] for name in definition.cluster_by]})


def tracks_rows(definition: Definition, protocol: Protocol) -> bool:
    return "rowTracking" in protocol.features and not definition.is_on("delta.rowTrackingSuspended")


def with_row_ids(
    files: Iterable[DataFile], table: AnyPath, version: int, domain: str | None
) -> tuple[list[DataFile], list[Action]]:
    """The files that this version adds, all with fresh row ids, and the action that records the highest."""
    last = before = json.loads(domain)[_HIGH_WATER_MARK] if domain else -1

    def numbered() -> Iterator[DataFile]:
        nonlocal last
        for file in files:
            if "baseRowId" not in file.carried:
                file = replace(
                    file, carried={**file.carried, "baseRowId": last + 1, "defaultRowCommitVersion": version}
                )
                last += file.stored_rows(table)
            yield file

    found = list(numbered())
    return found, [_domain(ROW_TRACKING, {_HIGH_WATER_MARK: last})] * (last != before)


def _domain(name: str, configuration: object) -> Action:
    return {"domainMetadata": {"domain": name, "configuration": json.dumps(configuration), "removed": False}}
