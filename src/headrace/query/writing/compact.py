"""Rewriting a table's rows into fewer files, in an order that lets readers skip most of them."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce

from pyspark.sql import types as t
from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake.data_files import DataFile
from headrace.lake.features import property_of
from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.expressions import Expression
from headrace.plans.names import split_name
from headrace.query.writing.table_write import TableWrite

TARGET_BYTES = 128 << 20

_BITS = 8
#: Files are merged with others of about their size, so a row is rewritten only a few times however the table grows.
_SMALLEST_TIER_BYTES, _FILES_PER_TIER = 256 << 10, 16
_SMALL_BYTES = 4 << 20
#: Delta's default for `optimize.maxDeletedRowsRatio`.
_MOST_DELETED = 0.05
_AUTO_COMPACT = "delta.autoOptimize.autoCompact"


def compact(write: TableWrite, files: Iterable[DataFile], zorder_by: Sequence[str] = ()) -> None:
    """Adds the change to the write's transaction, which is to be committed with `data_change=False`."""
    for group in _groups(files, whole_partitions=bool(zorder_by)):
        rewrite(write, group, zorder_by)


def rewrite(write: TableWrite, files: Sequence[DataFile], zorder_by: Sequence[str] = ()) -> None:
    """As `compact`, for files of one partition that belong together."""
    rows = _in_z_order(write.rows(files), zorder_by, write) if zorder_by else write.rows(files)
    single = Relation(repartition=proto.Repartition(input=rows, num_partitions=1, shuffle=False))
    write.transaction.add(write.write_files(rows) if zorder_by else write.write_files(single, together=True))
    write.transaction.remove(files)


def compact_if_due(write: TableWrite) -> None:
    """Call it once the write is committed. If small files have piled up, a further commit merges them."""
    done = write.transaction
    removed = set(done.removed)
    piles = piled_up(file for file in (*done.files, *done.added) if file not in removed)
    if not piles or property_of(write.definition, _AUTO_COMPACT) == "false":
        return
    follow_up = TableWrite(write.context, write.table, write.table.latest(), is_listed=True)
    follow_up.lock = write.lock
    try:
        for pile in piled_up(follow_up.transaction.files):  # Another program may have removed some of ours.
            compact(follow_up, pile, follow_up.definition.cluster_by)
        follow_up.commit("OPTIMIZE", {"auto": "true"}, data_change=False)
    except (HeadraceError, OSError) as error:  # The write has landed, and must not be reported as failed.
        logging.getLogger(__name__).warning("The small files of %s were not merged: %s", write.table.shown, error)
    finally:
        follow_up.tidy()


def piled_up(files: Iterable[DataFile]) -> list[list[DataFile]]:
    """Sets of small files, each of one partition, that are worth merging."""
    tiers: dict[object, list[DataFile]] = defaultdict(list)
    for file in files:
        if file.size <= _SMALL_BYTES:
            tier = math.ceil(math.log(max(file.size / _SMALLEST_TIER_BYTES, 1), _FILES_PER_TIER))
            tiers[frozenset(file.partition.items()), tier].append(file)
    return [pile for pile in tiers.values() if len(pile) >= _FILES_PER_TIER]


def _groups(files: Iterable[DataFile], *, whole_partitions: bool) -> Iterator[list[DataFile]]:
    partitions: dict[object, list[list[DataFile]]] = defaultdict(lambda: [[]])
    sizes: dict[object, int] = defaultdict(int)
    for file in files:
        key = frozenset(file.partition.items())
        if not whole_partitions:
            if file.size > TARGET_BYTES // 2 and not _is_worn(file):
                continue
            if sizes[key] + file.size > TARGET_BYTES:
                partitions[key].append([])
                sizes[key] = 0
        partitions[key][-1].append(file)
        sizes[key] += file.size
    found = (group for groups in partitions.values() for group in groups)
    return (group for group in found if len(group) > 1 or whole_partitions or any(map(_is_worn, group)))


def _is_worn(file: DataFile) -> bool:
    """Whether enough of its rows are deleted to write it again for that alone."""
    deleted = file.vector.cardinality if file.vector else 0
    return deleted > _MOST_DELETED * (deleted + (file.known_rows or 0))


def _in_z_order(rows: Relation, columns: Sequence[str], write: TableWrite) -> Relation:
    """Sorted by the interleaved bits of each column's rank."""
    values = [e.column(*split_name(name)) for name in columns]
    if len(values) == 1:
        return relations.ordered(rows, values)
    bits = min(_BITS, 62 // len(values))
    ranks = {f"__headrace_rank_{index}": _tile(value, 1 << bits) for index, value in enumerate(values)}
    terms = [
        e.call(
            "*", e.call("%", e.call("shiftright", e.column(rank), e.literal(bit)), e.literal(2)), e.literal(1 << place)
        )
        for bit in range(bits)
        for place, rank in enumerate(ranks, bit * len(ranks))
    ]
    ordered = relations.ordered(relations.with_columns(rows, ranks), [reduce(partial(e.call, "+"), terms)])
    return relations.select(ordered, map(e.column, write.definition.schema.names))


def _tile(value: Expression, count: int) -> Expression:
    window = Expression.Window(window_function=e.call("ntile", e.literal(count)), order_spec=[e.ascending(value)])
    return e.call("-", e.cast(Expression(window=window), t.LongType()), e.literal(1))
