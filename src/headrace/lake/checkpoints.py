"""Writing a checkpoint of a Delta log, from the one before and the commits since.

`deltalake` does it only after a checkpoint of another kind. It keeps about as much memory as each checkpoint took.
"""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from functools import partial
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from headrace.errors import HeadraceError
from headrace.lake import log, log_copies
from headrace.lake.definition import Definition
from headrace.lake.features import property_of
from headrace.lake.log import Action
from headrace.lake.log_cleanup import clean_log
from headrace.lake.properties import RETENTION, interval_seconds
from headrace.lake.replay import segment_of
from headrace.storage.copies import on_disk
from headrace.storage.operations import for_each, write_whole
from headrace.storage.paths import AnyPath


def _struct(**fields: pa.DataType) -> pa.DataType:
    return pa.struct(list(fields.items()))


_TEXT, _INT, _LONG, _FLAG = pa.string(), pa.int32(), pa.int64(), pa.bool_()
_TEXTS, _MAP = pa.list_(_TEXT), pa.map_(_TEXT, _TEXT)
_FILE = {
    "path": _TEXT,
    "partitionValues": _MAP,
    "size": _LONG,
    "dataChange": _FLAG,
    "stats": _TEXT,
    "tags": _MAP,
    "deletionVector": _struct(
        storageType=_TEXT, pathOrInlineDv=_TEXT, offset=_INT, sizeInBytes=_INT, cardinality=_LONG
    ),
    "baseRowId": _LONG,
    "defaultRowCommitVersion": _LONG,
}
_ACTIONS = {
    "add": _struct(**_FILE, modificationTime=_LONG, clusteringProvider=_TEXT),
    "remove": _struct(**_FILE, deletionTimestamp=_LONG, extendedFileMetadata=_FLAG),
    "metaData": _struct(
        id=_TEXT,
        name=_TEXT,
        description=_TEXT,
        format=_struct(provider=_TEXT, options=_MAP),
        schemaString=_TEXT,
        partitionColumns=_TEXTS,
        createdTime=_LONG,
        configuration=_MAP,
    ),
    "protocol": _struct(minReaderVersion=_INT, minWriterVersion=_INT, readerFeatures=_TEXTS, writerFeatures=_TEXTS),
    "txn": _struct(appId=_TEXT, version=_LONG, lastUpdated=_LONG),
    "domainMetadata": _struct(domain=_TEXT, configuration=_TEXT, removed=_FLAG),
}
_FILE_KINDS = ("add", "remove")


def write_checkpoint(table: AnyPath, definition: Definition, version: int, interval: int) -> None:
    """For a table that gets one every `interval` versions. It also cleans the log."""
    segment = segment_of(table, version)
    try:
        if (earlier := _actions_in(segment.checkpoint)) is None:
            log_copies.write_checkpoint(table, version)
        else:
            commits = for_each(table, partial(log.read_commit, table), range(segment.first_commit, version + 1))
            _write(table, version, _unexpired(_reconciled(earlier, commits), definition))
    except (pa.ArrowException, ValueError, LookupError, TypeError) as error:  # Of another program's damaged commit.
        raise HeadraceError("DELTA_CHECKPOINT_FAILED", f"The log was not checkpointed: {error!r}") from None
    pa.default_memory_pool().release_unused()
    clean_log(table, definition, version, interval)


def _actions_in(checkpoint: Sequence[AnyPath]) -> dict[str, pa.Array] | None:
    """By their kinds. None unless it has just the fields that we write, so that nothing is lost."""
    if not checkpoint:
        return {kind: pa.array([], fields) for kind, fields in _ACTIONS.items()}
    if len(checkpoint) > 1 or not checkpoint[0].name.endswith(".checkpoint.parquet"):
        return None
    rows = pq.ParquetFile(on_disk(checkpoint[0])).read(use_threads=False)
    found = {
        kind: column.drop_null().combine_chunks() for kind, column in zip(rows.column_names, rows.columns, strict=True)
    }
    if any(len(actions) for kind, actions in found.items() if kind not in _ACTIONS):
        return None
    for kind, fields in _ACTIONS.items():
        if kind not in found or set(found[kind].type.names) != set(fields.names):
            return None
    try:
        return {kind: found[kind].cast(fields) for kind, fields in _ACTIONS.items()}
    except pa.ArrowException:
        return None


def _reconciled(earlier: Mapping[str, pa.Array], commits: Sequence[log.Commit]) -> dict[str, pa.Array]:
    """Of the actions on one thing, the last counts."""
    latest = {
        _subject(kind, action): (kind, {**action, "dataChange": False})
        for commit in commits
        for line in commit.actions
        for kind, action in line.items()
        if kind in _ACTIONS and action
    }
    paths, reconciled = {subject[1] for subject in latest if subject[0] == "file"}, {}
    for kind, actions in earlier.items():
        is_kept = [False] * len(actions)
        if kind in _FILE_KINDS:  # They are many, so only those of a path that was named again are looked at.
            is_kept = [unquote(path) not in paths for path in actions.field("path").to_pylist()]
        is_kept = [kept or _subject(kind, actions[at].as_py()) not in latest for at, kept in enumerate(is_kept)]
        later = pa.array([action for own, action in latest.values() if own == kind], actions.type)
        reconciled[kind] = pa.concat_arrays([actions.filter(pa.array(is_kept, _FLAG)), later])
    return reconciled


def _subject(kind: str, action: Action) -> tuple[object, ...]:
    if kind not in _FILE_KINDS:
        return kind, action.get("appId") or action.get("domain")
    vector = action.get("deletionVector") or {}
    return "file", unquote(action["path"]), *map(vector.get, ("storageType", "pathOrInlineDv", "offset"))


def _unexpired(actions: Mapping[str, pa.Array], definition: Definition) -> dict[str, pa.Array]:
    def recent(kind: str, field: str, retention: str) -> pa.Array:
        if (seconds := interval_seconds(retention)) is None:
            return actions[kind]
        is_recent = pc.greater(actions[kind].field(field), pa.scalar(int((time.time() - seconds) * 1000)))
        return actions[kind].filter(is_recent.fill_null(kind == "txn"))

    domains = actions["domainMetadata"]
    return {
        **actions,
        "remove": recent("remove", "deletionTimestamp", property_of(definition, RETENTION) or "7 days"),
        "txn": recent("txn", "lastUpdated", property_of(definition, "delta.setTransactionRetentionDuration")),
        "domainMetadata": domains.filter(pc.invert(domains.field("removed"))),
    }


def _write(table: AnyPath, version: int, actions: Mapping[str, pa.Array]) -> None:
    """A row has one action, and NULL in the other columns."""
    total, before, columns = sum(map(len, actions.values())), 0, {}
    for kind, own in actions.items():
        after = total - before - len(own)
        columns[kind] = pa.concat_arrays([pa.nulls(before, own.type), own, pa.nulls(after, own.type)])
        before += len(own)
    pq.write_table(pa.table(columns), contents := pa.BufferOutputStream(), store_schema=False, write_statistics=False)
    data, folder = contents.getvalue().to_pybytes(), log.log_folder(table)
    write_whole(folder / f"{version:020}.checkpoint.parquet", data)
    facts = {"version": version, "size": total, "sizeInBytes": len(data), "numOfAddFiles": len(actions["add"])}
    write_whole(folder / "_last_checkpoint", json.dumps(facts).encode())
