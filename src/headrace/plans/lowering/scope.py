"""What the names in a piece of bound SQL stand for."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.plans import relations, walk
from headrace.plans.names import is_reference, quote, reference_name

#: The names of a bound relation's columns.
ColumnsOf = Callable[[Relation], list[str]]


class NotLowered(Exception):
    """The query uses something that the relation tree cannot say exactly."""


@dataclass(frozen=True)
class Scope:
    #: By reference name. A CTE is given one too.
    tables: Mapping[str, Relation]
    columns_of: ColumnsOf
    #: How the SQL's node was marked as bound, which the nodes that still name its tables must be too.
    mark: str = ""

    def having(self, table: Relation) -> tuple[Scope, str]:
        name = next(name for n in range(len(self.tables) + 1) if (name := reference_name(n)) not in self.tables)
        return replace(self, tables={**self.tables, name: table}), name

    def columns(self, relation: Relation) -> list[str]:
        return self.columns_of(self._marked(walk.copy(relation)))

    def opaque(self, query: exp.Expr) -> Relation:
        node = relations.sql(query)
        return self._marked(self._with_tables(node, node.sql.query))

    def with_subqueries(self, node: Relation) -> Relation:
        """The node, beside the tables that its own expressions name."""
        text = " ".join(value.expression_string.expression for value in walk.expressions(node))
        found = self._with_tables(node, text)
        return node if found is node else self._marked(found)

    def _with_tables(self, node: Relation, text: str) -> Relation:
        return relations.with_tables(node, {name: rows for name, rows in self.tables.items() if quote(name) in text})

    def _marked(self, node: Relation) -> Relation:
        node.common.source_info = node.common.source_info or self.mark
        return node


def tables_beside(node: Relation) -> dict[str, Relation]:
    """Those that binding took out of the node's SQL."""
    named = (item.subquery_alias for item in node.with_relations.references)
    return {item.alias: item.input for item in named if is_reference(item.alias)}


def only(node: exp.Expr, known: Collection[str]) -> None:
    """Raises if the node has any other clause, which would otherwise be lost."""
    if unknown := [key for key, value in node.args.items() if value and key not in known]:
        raise NotLowered(unknown[0])


def own_nodes(tree: exp.Expr, stop: Callable[[exp.Expr], bool] = lambda _: False) -> Iterator[exp.Expr]:
    """Parents first, without entering subqueries or the nodes at which `stop` holds."""
    return tree.dfs(prune=lambda node: isinstance(node, exp.Query) or stop(node))
