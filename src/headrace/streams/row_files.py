"""Rows that outlive a batch, as Parquet files that never change. Whoever keeps the list of them owns a version."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Relation

from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.query.context import QueryContext
from headrace.query.execute import materialise, materialise_parts, prepare
from headrace.query.scans import parquet_rows
from headrace.storage.fencing import Confirm, remove_unused
from headrace.storage.operations import entries, existing, remove_tree, settle
from headrace.storage.paths import AnyPath
from headrace.streams.durable import damaged

#: The number of rows, by file name.
Files = dict[str, int]

#: An operator that sorts or hashes takes about this many rows at a time, which bounds its memory.
ROWS_AT_A_TIME = 1_000_000

_MERGED_AT_ONCE = 8
#: Up to this many slices, reading all rows for each is quicker than writing each to files of its own.
_MOST_PASSES = 3


@dataclass(frozen=True)
class RowFiles:
    context: QueryContext
    folder: AnyPath

    def read(self, files: Iterable[str], schema: t.StructType) -> Relation:
        paths = [self.folder / name for name in files]
        if None in (found := existing(paths)):
            raise damaged(paths[found.index(None)])
        return parquet_rows(self.context.engine, list(filter(None, found)), schema)

    def write(self, rows: Relation, *, as_one: bool = False) -> Files:
        if as_one:
            rows = Relation(repartition=proto.Repartition(input=rows, num_partitions=1, shuffle=False))
        folder, files = self.folder, {}
        draft = folder / f"draft-{uuid.uuid4().hex}" if isinstance(folder, Path) else self.context.scratch.new_folder()
        for path in self.context.engine.write_parquet(prepare(rows, self.context), draft):
            if count := pq.read_metadata(path).num_rows:
                files[name := f"{uuid.uuid4().hex}.parquet"] = count
                settle(path, folder / name)
        remove_tree(draft)
        return files

    def merged(self, files: Mapping[str, int], schema: t.StructType, tidy: Callable[[Relation], Relation]) -> Files:
        """The same rows, less what `tidy` drops, in a number of files that grows with the logarithm of the rows."""
        tiers: dict[int, list[str]] = defaultdict(list)
        for name, count in files.items():
            if count < ROWS_AT_A_TIME // 4:
                tiers[max(count.bit_length() // 3, 4)].append(name)
        names = next((names for names in tiers.values() if len(names) >= _MERGED_AT_ONCE), [])
        rest = {name: count for name, count in files.items() if name not in names}
        return rest | self.write(tidy(self.read(names, schema)), as_one=True) if names else rest

    def sweep(self, kept: Iterable[str], confirm: Confirm) -> None:
        """Removes everything else, with what a killed run left."""
        names = set(kept)
        remove_unused((path for path in entries(self.folder) if path.name not in names), confirm)


class Slices:
    """Parts so many rows into bearable amounts. Rows with equal keys, of any relation, get into the same slice."""

    def __init__(
        self, context: QueryContext, row_count: int, keys: Iterable[str], new_folder: Callable[[], Path]
    ) -> None:
        self._context, self._new_folder = context, new_folder
        self._count = max(-(-row_count // ROWS_AT_A_TIME), 1)
        self._number = e.call("pmod", e.call("xxhash64", *map(e.column, keys)), e.literal(self._count))

    def of(self, rows: Relation, *, is_stored: bool = True) -> list[Relation]:
        """Rows that are not stored are computed only once for all slices."""
        if self._count == 1:
            return [rows]
        if is_stored and self._count <= _MOST_PASSES:
            return [relations.where(rows, e.call("==", self._number, e.literal(n))) for n in range(self._count)]
        numbered = relations.select(rows, [e.star(), e.aliased(self._number, "__headrace_slice")])
        return materialise_parts(numbered, self._context, self._new_folder(), self._count)


def kept_together(context: QueryContext, parts: Iterable[Relation], folder: Path) -> Relation:
    """Computes one part after another into the new folder. The result is one scan, where a union would open all."""
    return [materialise(part, context, folder) for part in parts][-1]


def matching(rows: Relation, others: Relation, names: Iterable[str], kind: str) -> Relation:
    """A LEFT_SEMI or LEFT_ANTI join on these columns, where NULL equals NULL."""
    theirs = {name: f"__headrace_other_{index}" for index, name in enumerate(names)}
    keys = relations.select(others, [e.aliased(e.column(name), other) for name, other in theirs.items()])
    same = e.all_of(e.call("<=>", e.column(name), e.column(other)) for name, other in theirs.items())
    return relations.join(rows, keys, same, kind)
