"""The one way to commit: added files, removed files, a new definition and markers land together or not at all.

`deltalake` checkpoints our logs. It does not write the commits, since its API needs several where a
write changes both the rows and the schema, partitioning or protocol, and it cannot add change-feed files.
"""

from __future__ import annotations

import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

from headrace.errors import HeadraceError
from headrace.faults import fault_point
from headrace.lake import foreign_features, log
from headrace.lake.attempts import announce, may_yet_land, withdraw
from headrace.lake.checkpoints import write_checkpoint
from headrace.lake.column_names import check_column_names
from headrace.lake.conflicts import CANCEL, conflict_with
from headrace.lake.data_files import DataFile
from headrace.lake.definition import APPEND_ONLY, Definition
from headrace.lake.features import Protocol, property_of
from headrace.lake.log import Action
from headrace.lake.properties import ISOLATION_LEVEL
from headrace.lake.snapshot import Snapshot, check_table_path, find_snapshot
from headrace.storage.paths import AnyPath, StorePath

_CHECKPOINT_INTERVAL = 10
_MOST_TRIES = 1000


class Transaction:
    """Changes to `snapshot`, or the first version of a table. The caller holds the table's writer lock."""

    def __init__(self, path: AnyPath, snapshot: Snapshot | None) -> None:
        check_table_path(path)
        self.path = path
        self.snapshot = snapshot
        #: The one that it will make, or has made.
        self.version = snapshot.version + 1 if snapshot else 0
        #: Stored properties that every definition is given unless it has its own.
        self.default_properties: dict[str, str | None] = {}
        #: Whether the table may gain column names that need column mapping, without declaring it.
        self.takes_any_names = False
        #: Whether what it writes depends on the table's rows. Otherwise it is a blind append.
        self.has_read = False
        self.added: list[DataFile] = []
        self.removed: list[DataFile] = []
        self.change_files: list[DataFile] = []
        #: From the moment the commit is tried, its files must be kept, even if the attempt is interrupted.
        self.may_have_landed = False
        self.has_landed = False
        self._definition = snapshot.definition if snapshot else None
        self._markers: dict[str, int] = {}
        self._is_announced = False
        #: The configuration of the row tracking domain, as of the commit before this one.
        self._row_ids = snapshot.domains.get(foreign_features.ROW_TRACKING) if snapshot else None

    @property
    def definition(self) -> Definition:
        """As it will be after the commit."""
        assert self._definition is not None, "a new table is defined before it is written"
        return self._definition

    @property
    def files(self) -> tuple[DataFile, ...]:
        """Those of the version that this transaction started from. To ask for them is to read the table."""
        self.has_read = True
        return self.snapshot.files if self.snapshot else ()

    @property
    def written(self) -> list[DataFile]:
        """The added files, without those that only get another deletion vector."""
        removed = {file.path for file in self.removed}
        return [file for file in self.added if file.path not in removed]

    @property
    def is_defined(self) -> bool:
        return self._definition is not None

    @property
    def has_changes(self) -> bool:
        return self._is_redefined or bool(self.added or self.removed or self._markers)

    @property
    def _is_redefined(self) -> bool:
        return not self.snapshot or self.snapshot.definition != self._definition

    def define(self, definition: Definition) -> None:
        if self.default_properties:
            definition = definition.with_properties({**self.default_properties, **definition.properties})
        if self.snapshot:
            definition = foreign_features.carried_over(definition, self.definition, self.snapshot.protocol)
        definition.check()
        if not self.takes_any_names:
            check_column_names(definition, self.snapshot.definition if self.snapshot else None)
        self._definition = definition

    def add(self, files: Iterable[DataFile]) -> None:
        self.added.extend(files)

    def remove(self, files: Iterable[DataFile]) -> None:
        self.removed.extend(files)

    def mark(self, writer: str, number: int) -> None:
        """`Snapshot.marker` will give this number, exactly if the commit lands."""
        self._markers[writer] = number

    def marker(self, writer: str) -> int | None:
        """As it will be after the commit."""
        return self._markers.get(writer, self.snapshot.marker(writer) if self.snapshot else None)

    def rows_in(self, files: Iterable[DataFile]) -> int:
        return sum(file.rows(self.path) for file in files)

    def sizes(self) -> dict[str, int]:
        """Of what it adds, as the history shows them."""
        written = self.written
        size = sum(file.size for file in written)
        return {"numFiles": len(written), "numOutputRows": self.rows_in(written), "numOutputBytes": size}

    def announce(self) -> None:
        """Has the lock's next holder settle a commit with markers. If the lock can be lost: before its last check."""
        if self._markers and not self._is_announced:
            announce(self.path, self.version)
            self._is_announced = True

    def commit(
        self,
        operation: str,
        parameters: Mapping[str, str] | None = None,
        metrics: Mapping[str, int] | None = None,
        *,
        data_change: bool = True,
        info: Mapping[str, object] | None = None,
        before_retry: Callable[[], None] | None = None,
    ) -> int:
        """Gives the new version. `data_change` is false when the same rows only move between files.

        With `before_retry`, a commit that another program has overtaken tries the next version, unless they conflict.
        """
        if self.snapshot:
            self.snapshot.protocol.check_writable()
        if self.removed and data_change and self.snapshot and self.snapshot.definition.is_on(APPEND_ONLY):
            message = f"The table has {APPEND_ONLY} set, so its rows cannot be changed or removed."
            raise HeadraceError("DELTA_CANNOT_MODIFY_APPEND_ONLY", message)
        measured = self.sizes() if metrics is None else metrics
        details = {
            "operation": operation,
            "operationParameters": dict(parameters or {}),
            "operationMetrics": {key: str(value) for key, value in measured.items()},
            "readVersion": self.snapshot.version if self.snapshot else None,
            "isolationLevel": "Serializable" if self._is_serializable else "WriteSerializable",
            "isBlindAppend": not (self.removed or self.has_read),
            "engineInfo": "Headrace",
            "txnId": str(uuid.uuid4()),
            **(info or {}),
        }
        fault_point("files_written")
        log.check_conditional_writes(self.path)
        for tries in range(1, _MOST_TRIES + 1):
            try:
                self._write({key: value for key, value in details.items() if value is not None}, data_change)
                break
            except HeadraceError as error:
                if error.name != "DELTA_CONCURRENT_WRITE" or not (before_retry and self.snapshot):
                    raise
                if tries == _MOST_TRIES:
                    raise
            self.may_have_landed = False
            self._pass_winners(data_change)
            before_retry()
        self.has_landed = True
        self._withdraw()
        fault_point("committed")
        self._checkpoint(self.version)
        return self.version

    @property
    def _is_serializable(self) -> bool:
        """As Delta does, a write that redefines the table allows for no rows that it has not seen."""
        return self._is_redefined or property_of(self.definition, ISOLATION_LEVEL) == "serializable"

    def _write(self, details: Mapping[str, object], data_change: bool) -> None:
        now = time.time_ns() // 10**6
        if self.snapshot:
            now = max(now, log.read_commit(self.path, self.version - 1).milliseconds + 1)
        info, added, domains = {"timestamp": now, **details}, self.added, list[Action]()
        if self.definition.is_on(foreign_features.IN_COMMIT_TIMESTAMPS):
            info["inCommitTimestamp"] = now
        if self.snapshot and foreign_features.tracks_rows(self.definition, self.snapshot.protocol):
            added, domains = foreign_features.with_row_ids(added, self.path, self.version, self._row_ids)
            # A row that is written again gets a new id, and readers who follow ids are told so.
            info["tags"] = {"delta.rowTracking.preserved": str(not (self.removed and self.written)).lower()}
        actions = [{"commitInfo": info}, *self._table_actions(now), *domains]
        actions += self._file_actions(added, now, data_change)
        if isinstance(self.path, StorePath):  # A request to a store can outlive its writer.
            self.announce()
        self.may_have_landed = True
        log.write_commit(self.path, self.version, actions)

    def _pass_winners(self, data_change: bool) -> None:
        """Moves on to the first version that is still free. Raises if a commit on the way conflicts with this one."""
        self._withdraw()
        while log.commit_stamp(self.path, self.version):
            if conflict := conflict_with(
                winner := log.read_commit(self.path, self.version),
                writers=self._markers,
                has_read=self.has_read or bool(self.removed),
                only_compacts=not (data_change or self._is_redefined),
                is_serializable=self._is_serializable,
            ):
                raise log.overtaken(self.version, conflict)
            for domain in winner.of_kind("domainMetadata"):
                if domain["domain"] == foreign_features.ROW_TRACKING:
                    self._row_ids = domain["configuration"]
            self.version += 1

    def _withdraw(self) -> None:
        if self._is_announced:
            withdraw(self.path, self.version)
            self._is_announced = False

    def _table_actions(self, now: int) -> Iterator[Action]:
        old, definition = self.snapshot, self.definition
        protocol = (old.protocol if old else Protocol()).supporting(definition)
        if not old or protocol != old.protocol:
            yield {"protocol": protocol.action()}
        if not old or definition != old.definition:
            if "clustering" in protocol.features:
                yield foreign_features.clustering_domain(definition)
                definition = definition.clustered(())
            metadata = {
                "id": old.id if old else str(uuid.uuid4()),
                "description": definition.comment,
                "format": {"provider": "parquet", "options": {}},
                "schemaString": definition.schema.json(),
                "partitionColumns": definition.partition_by,
                "configuration": dict(definition.properties),
                "createdTime": old.created if old else now,
            }
            yield {"metaData": metadata}
        for writer, number in self._markers.items():
            yield {"txn": {"appId": writer, "version": number, "lastUpdated": now}}

    def _file_actions(self, added: Iterable[DataFile], now: int, data_change: bool) -> Iterator[Action]:
        def described(file: DataFile, changes_data: bool) -> dict[str, object]:
            found = {"path": file.path, "size": file.size, "partitionValues": dict(file.partition), **file.carried}
            vector = {"deletionVector": file.vector.descriptor(), "stats": file.stats} if file.vector else {}
            return {**found, "dataChange": changes_data, **vector}

        for file in self.removed:
            (action := described(file, data_change)).pop("clusteringProvider", None)
            yield {"remove": {**action, "deletionTimestamp": now, "extendedFileMetadata": True}}
        for file in added:
            stats = {"stats": file.stats} if file.stats else {}
            yield {"add": {**described(file, data_change), "modificationTime": file.modified or now, **stats}}
        for file in self.change_files:
            yield {"cdc": described(file, False)}

    def _checkpoint(self, version: int) -> None:
        given = self.definition.properties.get("delta.checkpointInterval", "")
        interval = (given.isdecimal() and int(given)) or _CHECKPOINT_INTERVAL
        if version and version % interval == 0:
            # The commit has landed and must not be reported as failed; a checkpoint only speeds up reading.
            with suppress(HeadraceError, OSError):
                write_checkpoint(self.path, self.definition, version, interval)


def settled(snapshot: Snapshot | None) -> Snapshot | None:
    """The table once no earlier writer's commit can still land. The caller holds the table's writer lock.

    Such a commit would make records count that this writer is about to replace. An empty one takes its version.
    """
    if not (snapshot and may_yet_land(snapshot.path, snapshot.version + 1)):
        return snapshot
    try:
        Transaction(snapshot.path, snapshot).commit(CANCEL, metrics={})
    except HeadraceError as error:
        if error.name != "DELTA_CONCURRENT_WRITE":
            raise
    return find_snapshot(snapshot.path)
