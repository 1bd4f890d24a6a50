"""What a Delta log comes to at one version: its last checkpoint, and the commits since."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql.types import StructType

from headrace.errors import HeadraceError
from headrace.lake import log, statistics
from headrace.lake.column_mapping import partition_columns
from headrace.lake.data_files import DataFile, in_our_spelling
from headrace.lake.definition import Definition
from headrace.lake.deletion_vectors import DeletionVector
from headrace.lake.log import Action
from headrace.storage.copies import on_disk
from headrace.storage.operations import for_each
from headrace.storage.paths import AnyPath

SIDECARS = "_sidecars"

_LOG_FILE = re.compile(r"(\d{20})\.(?:json|(checkpoint)\.(?:\d{10}\.(\d{10})\.|([\w-]+)\.)?(?:parquet|json))")
_OF_THE_TABLE = ("protocol", "metaData", "txn", "domainMetadata", "sidecar")


@dataclass(frozen=True)
class Segment:
    """The files of a log that a version is read from."""

    version: int
    checkpoint: Sequence[AnyPath]
    #: Those after the checkpoint, as far as they were listed.
    commits: Mapping[int, AnyPath]
    first_commit: int


def segment_of(table: AnyPath, version: int | None) -> Segment:
    """For the version, or else the latest: the last whole checkpoint up to it, and the commits from there on."""
    folder = log.log_folder(table)
    listed: Mapping[str, AnyPath | None] = (
        dict.fromkeys(os.listdir(folder))  # noqa: PTH208  A path for each commit would cost more than the listing.
        if isinstance(folder, Path)
        else {file.name: file for file in folder.glob("[0-9]*")}
    )
    commits: dict[int, AnyPath] = {}
    parts: dict[object, list[AnyPath]] = defaultdict(list)
    for name in sorted(listed, reverse=True):
        if not (found := _LOG_FILE.fullmatch(name)) or (version is not None and int(found[1]) > version):
            continue
        number, file = int(found[1]), listed[name] or folder / name
        if not found[2]:
            commits[number] = file
            continue
        (whole := parts[number, found[3], found[4]]).append(file)
        if len(whole) == int(found[3] or 1):
            return Segment(max((number, *commits)) if version is None else version, whole, commits, number + 1)
    return Segment(max(commits, default=0) if version is None else version, (), commits, 0)


@dataclass(frozen=True)
class LogState:
    """Never changes. The files are worked out when they are first asked for, from those of an earlier state."""

    table: AnyPath
    version: int = -1
    protocol: Action = field(default_factory=dict)
    metadata: Action = field(default_factory=dict)
    markers: Mapping[str, int] = field(default_factory=dict)
    #: The configuration of each metadata domain.
    domains: Mapping[str, str] = field(default_factory=dict)
    _earlier_files: Mapping[str, DataFile] = field(default_factory=dict)
    #: Since then: the contents of a checkpoint's Parquet files, and `add` and `remove` actions.
    _pending: tuple[bytes | Action, ...] = ()

    @staticmethod
    def read(table: AnyPath, version: int | None) -> LogState:
        segment, state = segment_of(table, version), LogState(table)
        with _reading(table):
            parts = list(segment.checkpoint)
            while parts:
                actions = [action for some in for_each(table, _checkpoint_actions, parts) for action in some]
                state = state._after(actions, state.version)
                sidecars = (each["sidecar"]["path"] for each in actions if isinstance(each, dict) and "sidecar" in each)
                parts = [log.log_folder(table) / SIDECARS / unquote(path).rpartition("/")[2] for path in sidecars]
            numbers = range(segment.first_commit, segment.version + 1)
            files = [segment.commits.get(n) or log.log_folder(table) / log.commit_name(n) for n in numbers]
            actions = [action for some in for_each(table, _json_actions, files) for action in some]
            state = state._after(actions, segment.version)
            if not (state.protocol and state.definition):
                raise ValueError("it names no protocol")
        return state

    def after(self, commits: Sequence[log.Commit]) -> LogState:
        """These commits are the next ones."""
        return self._after([action for commit in commits for action in commit.actions], commits[-1].version)

    def _after(self, actions: Iterable[bytes | Action], version: int) -> LogState:
        protocol, metadata, markers, domains = self.protocol, self.metadata, dict(self.markers), dict(self.domains)
        known = vars(self).get("files")
        pending = list(self._pending if known is None else ())
        for action in actions:
            if isinstance(action, bytes) or action.get("add") or action.get("remove"):
                pending.append(action)
            elif marker := action.get("txn"):
                markers[marker["appId"]] = marker["version"]
            elif domain := action.get("domainMetadata"):
                domains[domain["domain"]] = "" if domain.get("removed") else domain["configuration"]
            else:
                protocol, metadata = action.get("protocol") or protocol, action.get("metaData") or metadata
        earlier = self._earlier_files if known is None else known
        state = LogState(self.table, version, protocol, metadata, markers, domains, earlier, tuple(pending))
        if metadata is self.metadata and "definition" in vars(self):
            vars(state)["definition"] = self.definition
        return state

    @cached_property
    def definition(self) -> Definition:
        with _reading(self.table):
            metadata = self.metadata
            schema = StructType.fromJson(json.loads(metadata["schemaString"]))
            properties = {k: v for k, v in (metadata.get("configuration") or {}).items() if v is not None}
            partition_by = tuple(metadata.get("partitionColumns") or ())
            return Definition(schema, partition_by, properties, metadata.get("description"))

    @cached_property
    def files(self) -> Mapping[str, DataFile]:
        """By their paths, which writers escape in different ways, unescaped."""
        files = dict(self._earlier_files)
        columns = partition_columns(self.definition)
        kinds = {key: kind for key, c in columns.items() if (kind := statistics.kind_of(c.dataType)) != "string"}
        with _reading(self.table):
            for each in self._pending:
                if not isinstance(each, bytes) and (removal := each.get("remove")):
                    # A file that gets a deletion vector is removed with its former one, before or after it is added.
                    known = files.get(path := unquote(removal["path"]))
                    if known and known.vector == DeletionVector.of_action(removal):
                        del files[path]
                    continue
                for action in _checkpoint_adds(each) if isinstance(each, bytes) else (each["add"],):
                    file = DataFile.of_action(action)
                    if kinds and not file.holds_partition_columns:
                        spelled = {key: in_our_spelling(text, kinds.get(key)) for key, text in file.partition.items()}
                        file = replace(file, partition=spelled)
                    files[unquote(file.path)] = file
        return files


@contextmanager
def _reading(table: AnyPath) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        missing = Path(str(error.filename)).name
        message = f"This version of the Delta table in {table} cannot be read: its log no longer has {missing}."
        raise HeadraceError("DELTA_TRUNCATED_TRANSACTION_LOG", message) from None
    except (ValueError, LookupError, TypeError, AttributeError, pa.ArrowException) as error:
        message = f"The log of the Delta table in {table} is damaged ({error!r}). Restore its folder from a backup."
        raise HeadraceError("DELTA_STATE_RECOVER_ERROR", message) from None


def _json_actions(file: AnyPath) -> list[bytes | Action]:
    return [json.loads(line) for line in on_disk(file).read_bytes().splitlines() if line.strip()]


def _checkpoint_actions(file: AnyPath) -> list[bytes | Action]:
    """Its `add` actions stay as the contents of the file, which may be cleaned away before they are needed."""
    if file.name.endswith(".json"):
        return _json_actions(file)
    parquet = pq.ParquetFile(pa.BufferReader(contents := on_disk(file).read_bytes()))
    kinds = [kind for kind in _OF_THE_TABLE if kind in parquet.schema_arrow.names]
    rows = parquet.read(kinds, use_threads=False)
    return [*({kind: action} for kind in kinds for action in _actions(rows[kind])), contents]


def _checkpoint_adds(contents: bytes) -> list[dict[str, Any]]:
    # Spark's timestamps are INT96, whose nanoseconds would overflow at the year 9999 that ends many a period.
    parquet = pq.ParquetFile(pa.BufferReader(contents), coerce_int96_timestamp_unit="ms")
    if "add" not in parquet.schema_arrow.names:
        return []
    adds = parquet.read(["add"], use_threads=False)["add"].drop_null()
    columns = {own.name: values for own, values in zip(adds.type, adds.flatten(), strict=True)}
    columns.pop("partitionValues_parsed", None)
    parsed = columns.pop("stats_parsed", None)
    filled = {name: values for name, values in columns.items() if values.null_count < len(values)}
    actions: list[dict[str, Any]] = pa.table(filled).to_pylist(maps_as_pydicts="lossy")
    if parsed is not None:
        for action, stats in zip(actions, parsed.cast(_with_zones(parsed.type)), strict=True):
            if stats.is_valid and not action.get("stats"):
                action["stats"] = _stats_text(stats)
    return actions


def _stats_text(stats: pa.StructScalar) -> str:
    try:
        return statistics.of_parsed(stats.as_py())
    except (OverflowError, ValueError):  # A bound outside Python's years.
        return statistics.of_parsed({"numRecords": stats["numRecords"].as_py()})


def _with_zones(kind: pa.DataType) -> pa.DataType:
    """INT96 is an instant, though it is read without a zone."""
    if pa.types.is_struct(kind):
        return pa.struct([own.with_type(_with_zones(own.type)) for own in kind])
    return pa.timestamp("ms", "UTC") if kind == pa.timestamp("ms") else kind


def _actions(column: pa.ChunkedArray) -> list[Action]:
    found = column.drop_null().to_pylist(maps_as_pydicts="lossy") if column.null_count < len(column) else []
    return [action for action in found if any(value is not None for value in action.values())]
