"""UPDATE, DELETE and MERGE from start to commit, with the counts that Databricks gives."""

from __future__ import annotations

import json
from collections.abc import Sequence

from pyspark.sql.connect.proto import Relation

from headrace.lake.properties import DELETION_VECTORS
from headrace.plans import relations
from headrace.plans.expressions import Expression
from headrace.plans.names import Name
from headrace.query.context import QueryContext
from headrace.query.execute import count_of
from headrace.query.options import Options
from headrace.query.writing.clauses import Clause, kept_source
from headrace.query.writing.row_changes import change_rows
from headrace.query.writing.save import AUTO_MERGE, already_written, marker_of
from headrace.query.writing.table_write import TableWrite, writing

_MERGE_RESULT = "num_affected_rows BIGINT, num_updated_rows BIGINT, num_deleted_rows BIGINT, num_inserted_rows BIGINT"


def update_or_delete(context: QueryContext, name: Name, alias: str, clause: Clause) -> Relation:
    affected = 0
    with writing(context, name) as write:
        if not already_written(write, marker_of(context, Options({}))):
            counts = change_rows(write, alias, [clause])
            affected = counts.updated + counts.deleted
            metrics = {f"num{clause.action.title()}dRows": affected, "numCopiedRows": counts.copied}
            write.commit(
                clause.action, _predicate(clause.condition), metrics | _file_metrics(write, "num", "num{}Files")
            )
    return relations.rows("num_affected_rows BIGINT", [(affected,)])


def merge(
    context: QueryContext,
    name: Name,
    aliases: tuple[str, str],
    rows: Relation,
    condition: Expression,
    clauses: Sequence[Clause],
    *,
    evolves: bool,
) -> Relation:
    """`aliases` are the target's and the source's."""
    with writing(context, name) as write:
        if already_written(write, marker_of(context, Options({}))):
            return relations.rows(_MERGE_RESULT, [(0, 0, 0, 0)])
        source = kept_source(write, rows, aliases[1], condition)
        counts = change_rows(write, aliases[0], clauses, source, evolves=evolves or context.settings.is_on(AUTO_MERGE))
        metrics = {
            "numTargetRowsUpdated": counts.updated,
            "numTargetRowsDeleted": counts.deleted,
            "numTargetRowsMatchedUpdated": counts.updated - counts.updated_unmatched,
            "numTargetRowsMatchedDeleted": counts.deleted - counts.deleted_unmatched,
            "numTargetRowsNotMatchedBySourceUpdated": counts.updated_unmatched,
            "numTargetRowsNotMatchedBySourceDeleted": counts.deleted_unmatched,
            "numTargetRowsInserted": counts.inserted,
            "numTargetRowsCopied": counts.copied,
            "numOutputRows": counts.updated + counts.inserted + counts.copied,
            "numSourceRows": count_of(source.rows, context),
        }
        write.commit("MERGE", _predicate(condition), metrics | _file_metrics(write, "numTarget", "numTargetFiles{}"))
    changed = (counts.updated, counts.deleted, counts.inserted)
    return relations.rows(_MERGE_RESULT, [(sum(changed), *changed)])


def _file_metrics(write: TableWrite, prefix: str, key: str) -> dict[str, int]:
    """As in Delta, a file that only gets a deletion vector counts as neither added nor removed."""
    transaction = write.transaction
    marked = {file.path for file in transaction.added if file.vector}
    found = {
        key.format("Added"): len(transaction.written),
        key.format("Removed"): len(transaction.removed) - len(marked),
    }
    if not write.definition.is_on(DELETION_VECTORS):
        return found
    former = {file.path for file in transaction.removed if file.vector}
    vectors = {"Added": marked - former, "Updated": marked & former, "Removed": former - marked}
    return found | {f"{prefix}DeletionVectors{what}": len(paths) for what, paths in vectors.items()}


def _predicate(condition: Expression | None) -> dict[str, str]:
    text = condition.expression_string.expression if condition else ""
    return {"predicate": json.dumps([text] if text else [])}
