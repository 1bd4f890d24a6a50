"""Asking the engine for names and types, over sources that have no rows."""

from __future__ import annotations

import json
from collections.abc import Mapping

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation

from headrace.plans import relations, walk
from headrace.plans.types import relaxed_schema
from headrace.query import marks
from headrace.query.context import QueryContext
from headrace.query.execute import schema_of
from headrace.query.scans import no_rows
from headrace.views.algebra import Node, Scan, Stored
from headrace.views.digests import plan_digest
from headrace.views.sources import Source, source_key


class Shapes:
    """`known` are the `answers` of an earlier refresh of the same query. With them, the engine is not asked."""

    def __init__(self, context: QueryContext, sources: Mapping[str, Source], known: Mapping[str, str]) -> None:
        self.sources = sources
        self.answers: dict[str, str] = {}
        self._context = context
        self._known = known
        self._schemas: dict[Node, t.StructType] = {}

    def of_relation(self, relation: Relation) -> t.StructType:
        """It is bound, and may hold the sources' placeholders."""
        relation = walk.copy(relation)
        for node in list(walk.subtree(relation)):
            if key := source_key(node):
                walk.replace(node, no_rows(self.sources[key].schema()))
        question = plan_digest(relation)
        if not (answer := self.answers.get(question) or self._known.get(question)):
            answer = relaxed_schema(schema_of(marks.bound(relation), self._context)).json()
        self.answers[question] = answer
        return t.StructType.fromJson(json.loads(answer))

    def names(self, relation: Relation) -> list[str]:
        return self.of_relation(relation).names

    def of(self, node: Node) -> t.StructType:
        if node not in self._schemas:
            if isinstance(node, Scan):
                schema = relaxed_schema(self.sources[node.source].schema())
                columns = zip(node.columns, node.names, strict=True)
                self._schemas[node] = t.StructType([t.StructField(c, schema[name].dataType) for c, name in columns])
            else:
                self._schemas[node] = self.of_relation(self._over_nothing(node))
        return self._schemas[node]

    def empty(self, node: Node) -> Relation:
        return relations.empty(self.of(node)) if isinstance(node, Scan | Stored) else self._over_nothing(node)

    def _over_nothing(self, node: Node) -> Relation:
        return node.over([self.empty(child) for child in node.inputs])
