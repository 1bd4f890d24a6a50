"""Named references as Apache Spark can take them.

Spark makes a session-wide temporary view of each name that SQL text is given and drops it afterwards, so nested and
concurrent plans must not share names. For expression strings it makes none, so we do.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable

from pyspark.sql.connect import proto
from pyspark.sql.connect.proto import Relation

from headrace.plans import walk
from headrace.plans.names import is_reference, quote


def with_unique_references(relation: Relation, run: Callable[[proto.Command], None]) -> Relation:
    relation = walk.copy(relation)
    for node in reversed(list(walk.subtree(relation))):
        root = node.with_relations.root
        named = [
            item.subquery_alias for item in node.with_relations.references if is_reference(item.subquery_alias.alias)
        ]
        for reference in named:
            old, reference.alias = quote(reference.alias), f"headrace_{uuid.uuid4().hex}"
            if root.HasField("sql"):
                root.sql.query = root.sql.query.replace(old, reference.alias)
                continue
            for value in walk.expressions(root):
                if value.HasField("expression_string"):
                    text = value.expression_string.expression
                    value.expression_string.expression = text.replace(old, reference.alias)
            view = proto.CreateDataFrameViewCommand(input=reference.input, name=reference.alias)
            run(proto.Command(create_dataframe_view=view))
        if named and not root.HasField("sql"):
            walk.replace(node, root)
    return relation
