"""How far a subtree has come, so that a pass can be run again over a tree built from finished parts."""

from __future__ import annotations

from pyspark.sql.connect.proto import Relation

_BOUND, _RESOLVED = "headrace:bound", "headrace:resolved"

#: Options of ours on a bound read: the table's name as the user wrote it, and that `_metadata` is wanted.
WRITTEN_NAME = "headrace.written"
WITH_METADATA = "headrace.metadata"


def bound(relation: Relation) -> Relation:
    if not is_bound(relation):
        relation.common.source_info = _BOUND
    return relation


def resolved(relation: Relation) -> Relation:
    """For a read of engine paths, which need no grant and are no user's to spell."""
    relation.common.source_info = _RESOLVED
    return relation


def is_bound(relation: Relation) -> bool:
    return relation.common.source_info in (_BOUND, _RESOLVED)


def is_resolved(relation: Relation) -> bool:
    return relation.common.source_info == _RESOLVED
