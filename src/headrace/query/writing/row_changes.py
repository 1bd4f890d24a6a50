"""UPDATE, DELETE and MERGE as one procedure, all of whose expressions the engine evaluates.

The files that may change are copied with a number on each row. The clauses turn those rows and the source's into
effects, which are computed once. Only the files with an effect are written again, or else given deletion vectors.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pyspark.sql.connect.proto import Relation

from headrace.errors import HeadraceError
from headrace.lake.data_files import DataFile
from headrace.lake.definition import CHANGE_FEED
from headrace.lake.properties import DELETION_VECTORS
from headrace.plans import expressions as e
from headrace.plans import relations as r
from headrace.plans.expressions import Expression
from headrace.query.execute import collect
from headrace.query.versions import CHANGE_TYPE
from headrace.query.writing.candidates import Candidates, candidates, taken_rows, wholly_deleted
from headrace.query.writing.clauses import (
    ACTION,
    BY_SOURCE,
    FILE,
    ROW,
    Clause,
    Source,
    check_clauses,
    effects_of,
    evolve_for,
)
from headrace.query.writing.conform import numbered
from headrace.query.writing.row_positions import probed, with_positions, without_rows
from headrace.query.writing.table_write import TableWrite

_FILES_PER_QUERY = 200
#: Up to this many bytes, copying the whole table is quicker than a query to find the files that matter.
_SMALL_TABLE = 4 << 20


@dataclass(frozen=True)
class Counts:
    updated: int = 0
    deleted: int = 0
    inserted: int = 0
    copied: int = 0
    #: Of the updated and the deleted rows, those that no source row matched.
    updated_unmatched: int = 0
    deleted_unmatched: int = 0


def change_rows(
    write: TableWrite,
    alias: str,
    clauses: Sequence[Clause],
    source: Source | None = None,
    *,
    evolves: bool = False,
    among: Sequence[DataFile] | None = None,
) -> Counts:
    """Adds the change to the write's transaction. Without a source, every row of the table is MATCHED.

    `among`: the caller knows that no other file holds a row that the clauses take.
    """
    check_clauses(clauses)
    transaction = write.transaction
    if source is None and clauses[0].action == "DELETE" and clauses[0].condition is None and not write.is_guarded:
        transaction.remove(transaction.files)
        return Counts(deleted=transaction.rows_in(transaction.files))
    if source and evolves:
        evolve_for(write, alias, clauses, source)
    files = transaction.files if among is None else among
    found = Candidates(files) if _are_few(files) else candidates(write, files, alias, clauses, source)
    whole: list[DataFile] = []
    if source is None and clauses[0].action == "DELETE" and clauses[0].condition is not None:
        whole = wholly_deleted(write, found, alias, clauses[0].condition)
    # A commit's change files, if it has any, must hold every row that it deletes.
    if whole and (len(whole) == len(found.files) or not write.definition.is_on(CHANGE_FEED)):
        transaction.remove(whole)
        gone = set(whole)
        rest = replace(found, files=[file for file in found.files if file not in gone])
        counts = _change(write, rest, alias, clauses, None, may_record=False) if rest.files else Counts()
        return replace(counts, deleted=counts.deleted + transaction.rows_in(whole))
    return _change(write, found, alias, clauses, source, evolves=evolves)


def _change(
    write: TableWrite,
    found: Candidates,
    alias: str,
    clauses: Sequence[Clause],
    source: Source | None,
    *,
    evolves: bool = False,
    may_record: bool = True,
) -> Counts:
    transaction, marks_rows = write.transaction, write.definition.is_on(DELETION_VECTORS)
    narrowed = probed(write, found, alias, clauses, source) if marks_rows and not _are_few(found.files) else None
    files, probes = narrowed or (_files_that_matter(write, found.files, alias, clauses, source), {})
    target = with_positions(write, files, probes) if marks_rows else _with_row_numbers(write, files)
    effects = effects_of(write, target, alias, clauses, source, evolves)
    effects = write.keep(numbered(effects, write.definition))
    counts, changed = _count(write, effects, clauses)
    if not counts:
        return Counts()

    def columns(rows: Relation, *more: Expression) -> Relation:
        return r.select(rows, [*map(e.column, write.definition.schema.names), *more])

    def doing(*actions: str) -> Relation:
        labels = [e.literal(action + suffix) for action in actions for suffix in ("", BY_SOURCE)]
        return r.where(effects, e.call("in", e.column(ACTION), *labels))

    new_rows = [columns(doing("UPDATE", "INSERT"))] if any("DELETE" not in action for action in counts) else []
    if changed and marks_rows:
        transaction.add(without_rows(write, files, doing("UPDATE", "DELETE")))
    elif changed:
        in_changed_files = r.where(target, e.call("in", e.column(FILE), *map(e.literal, changed)))
        new_rows.append(columns(_having_effect(in_changed_files, effects, "LEFT_ANTI")))
    transaction.add(write.stage(r.union(new_rows)) if new_rows else ())
    transaction.remove(removed := [files[number] for number in changed])
    if removed and may_record and write.records_changes(removed, counts.total()):
        feed = {
            "update_preimage": _having_effect(target, doing("UPDATE"), "LEFT_SEMI"),
            "update_postimage": doing("UPDATE"),
            "delete": _having_effect(target, doing("DELETE"), "LEFT_SEMI"),
            "insert": doing("INSERT"),
        }
        parts = [columns(rows, e.aliased(e.literal(change), CHANGE_TYPE.name)) for change, rows in feed.items()]
        transaction.change_files += write.write_files(r.union(parts), change_data=True)
    unmatched = counts["UPDATE" + BY_SOURCE], counts["DELETE" + BY_SOURCE]
    updated, deleted = counts["UPDATE"] + unmatched[0], counts["DELETE"] + unmatched[1]
    copied = 0 if marks_rows else transaction.rows_in(removed) - updated - deleted
    return Counts(updated, deleted, counts["INSERT"], copied, *unmatched)


def _files_that_matter(
    write: TableWrite, files: Sequence[DataFile], alias: str, clauses: Sequence[Clause], source: Source | None
) -> Sequence[DataFile]:
    if _are_few(files):
        return files
    numbers: list[int] = []
    for rows in _with_file_numbers(write, files):
        found = taken_rows(r.alias(write.visible(rows), alias), clauses, source)
        touched = r.distinct(r.union([r.select(part, [e.column(FILE)]) for part in found]))
        numbers += collect(touched, write.context)[0].to_pylist()
    return [files[number] for number in sorted(numbers)]


def _are_few(files: Sequence[DataFile]) -> bool:
    return len(files) <= 2 and sum(file.size for file in files) <= _SMALL_TABLE


def _with_file_numbers(write: TableWrite, files: Sequence[DataFile]) -> Iterator[Relation]:
    reads = [r.with_columns(write.rows([file]), {FILE: e.literal(number)}) for number, file in enumerate(files)]
    for start in range(0, len(reads), _FILES_PER_QUERY):
        yield r.union(reads[start : start + _FILES_PER_QUERY])


def _with_row_numbers(write: TableWrite, files: Sequence[DataFile]) -> Relation:
    number = {ROW: e.call("monotonically_increasing_id")}
    parts = [write.keep(r.with_columns(rows, number)) for rows in _with_file_numbers(write, files)]
    return r.union(parts) if parts else r.with_columns(write.rows([]), {FILE: e.literal(0), ROW: e.literal(0)})


def _having_effect(target: Relation, effects: Relation, kind: str) -> Relation:
    keys = r.select(effects, [e.aliased(e.column(name), f"{name}_effect") for name in (FILE, ROW)])
    return r.join(target, keys, e.all_of(e.call("==", e.column(n), e.column(f"{n}_effect")) for n in (FILE, ROW)), kind)


def _count(write: TableWrite, effects: Relation, clauses: Sequence[Clause]) -> tuple[Counter[str], list[int]]:
    """Rows by action, and the numbers of the files that change."""
    times, action = e.aliased(e.call("count", e.literal(1)), "times"), e.call("max", e.column(ACTION))
    per_row = r.aggregate(effects, [e.column(FILE), e.column(ROW)], [times, e.aliased(action, ACTION)])
    totals = [e.aliased(e.call(total, e.column("times")), total) for total in ("count", "max")]
    matched = [clause for clause in clauses if clause.match == "MATCHED"]
    only_deletes = len(matched) == 1 and matched[0].action == "DELETE" and matched[0].condition is None
    counts: Counter[str] = Counter()
    changed = set()
    for row in collect(r.aggregate(per_row, [e.column(FILE), e.column(ACTION)], totals), write.context).to_pylist():
        if row[ACTION] == "INSERT":
            counts["INSERT"] += row["max"]
            continue
        if row["max"] > 1 and not only_deletes:
            message = (
                "Cannot perform MERGE, as multiple source rows matched and attempted to modify the same target row. "
                "Keep one source row for each key first."
            )
            raise HeadraceError("DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE", message)
        counts[row[ACTION]] += row["count"]
        changed.add(row[FILE])
    return counts, sorted(changed)
