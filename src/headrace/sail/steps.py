"""A plan for Sail while it is built, and what Sail's optimizer might do to it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace
from pyspark.sql.connect import proto

from headrace.analyzer.plan.expressions import Column, Expr, literal
from headrace.plans import walk
from headrace.plans.collations import has_collation, with_collation
from headrace.plans.types import declared_schema
from headrace.sail import messages
from headrace.sail.messages import name_of
from headrace.sail.workarounds.ordering import sort_keys

#: Sail merges projections, and copies them into the filters above. An expression is not to grow past this in that way.
_MOST_NODES = 120
_NO_COLUMN = 0
#: Sail computes the second by way of a lambda.
LAMBDAS = ("lambda", "regexp_instr")


class Inlined(Struct, frozen=True):
    """Of a computed column: what Sail would put in its place."""

    size: int
    #: It can fail.
    is_risky: bool
    #: Sail fails to plan a filter that holds a lambda, once it has pushed that filter into a scan.
    has_lambda: bool
    is_constant: bool = False


class Step(Struct, frozen=True):
    #: Without its inputs, which are put in last, since building a message from its parts copies them.
    message: proto.Relation
    #: By the names of their fields.
    inputs: Mapping[str, Step]
    #: Those of its columns, in their order.
    ids: tuple[int, ...]
    #: Since the last barrier: whether a step has removed rows, and the columns that were computed.
    has_removed_rows: bool = False
    inlined: Mapping[int, Inlined] = {}
    #: Since the last barrier too.
    has_union: bool = False

    def then(self, message: proto.Relation, **changes: object) -> Step:
        return replace(self, message=message, inputs={"input": self}, **changes)

    def built(self) -> proto.Relation:
        root = proto.Relation()
        pending = [(self, root)]
        while pending:
            step, into = pending.pop()
            into.CopyFrom(step.message)
            node = getattr(into, into.WhichOneof("rel_type") or "")
            pending += [(each, getattr(node, field)) for field, each in step.inputs.items()]
        return root

    def measure(self, value: Expr) -> Inlined:
        size, is_risky, has_lambda = 0, value.can_fail, False
        for part in value.parts():
            if part.op == "column" and (known := self.inlined.get(part.value.id)):
                size, is_risky, has_lambda = (
                    size + known.size,
                    is_risky or known.is_risky,
                    has_lambda or known.has_lambda,
                )
            else:
                size, has_lambda = size + 1, has_lambda or part.op in LAMBDAS
        is_constant = all(each in self.inlined and self.inlined[each].is_constant for each in value.refs)
        return Inlined(size, is_risky, has_lambda, is_constant)

    def barrier(self) -> Step:
        """Sail's optimizer moves nothing past `coalesce(1)`, and the steps on both sides still run in parallel.

        With more partitions, Sail would read several inputs in turn, and a join among them would wait for ever.
        """
        message = proto.Relation(repartition=proto.Repartition(num_partitions=1, shuffle=False))
        step = self if self.message == message else self.then(message)
        return replace(step, has_removed_rows=False, inlined={}, has_union=False)

    def renamed(self, names: Iterable[str], ids: Iterable[int]) -> Step:
        return self.then(proto.Relation(to_df=proto.ToDF(column_names=names)), ids=tuple(ids))

    def keeping(self, ids: Collection[int]) -> Step:
        return (
            self if all(each in ids for each in self.ids) else self.project([each for each in self.ids if each in ids])
        )

    def project(self, kept: Sequence[int], items: Sequence[tuple[Column, Expr]] = ()) -> Step:
        measured = {column.id: self.measure(value) for column, value in items}
        grows = any(measured[column.id].size > max(_MOST_NODES, value.size) for column, value in items)
        if grows:
            return self.barrier().project(kept, items)
        message = proto.Relation()
        values = message.project.expressions
        for each in kept:
            values.add().unresolved_attribute.unparsed_identifier = name_of(each)
        for column, value in items:
            messages.write_aliased(value, values.add(), name_of(column.id))
        if not values:
            messages.write_aliased(literal(0), values.add(), name_of(_NO_COLUMN))
        ids = (*kept, *measured) or (_NO_COLUMN,)
        known = {each: self.inlined[each] for each in kept if each in self.inlined} if self.inlined else {}
        return self.then(message, ids=ids, inlined=known | measured)

    def filter(self, condition: Expr, *, can_fail: bool) -> Step:
        """Whatever can fail in it sees only the rows that this step gives."""
        measured = self.measure(condition)
        is_risky = can_fail or any(self.inlined[each].is_risky for each in condition.refs if each in self.inlined)
        grows = measured.size > max(_MOST_NODES, condition.size)
        source = self.barrier() if (is_risky and self.has_removed_rows) or measured.has_lambda or grows else self
        message = proto.Relation()
        messages.write(condition, message.filter.condition)
        return source.then(message, has_removed_rows=True)

    def sort(self, order: Iterable[Expr]) -> Step:
        message = proto.Relation(sort=proto.Sort(is_global=True))
        for key in sort_keys(order):
            messages.write_sort_key(key, message.sort.order.add())
        return self.then(message)


def one_row() -> Step:
    message = proto.Relation()
    messages.write_aliased(literal(0), message.project.expressions.add(), name_of(_NO_COLUMN))
    return Step(message, {}, (_NO_COLUMN,))


def _without_collations(message: proto.Relation) -> proto.Relation:
    """Sail cannot parse a schema that has one."""
    message = walk.copy(message)
    for source in (message.read.data_source, message.local_relation):
        if schema := declared_schema(source.schema):
            source.schema = with_collation(schema).json()
    return message


def leaf(message: proto.Relation, columns: Sequence[Column]) -> Step:
    ids = [column.id for column in columns]
    if any(has_collation(column.type) for column in columns):
        message = _without_collations(message)
    return Step(message, {}, ()).renamed(map(name_of, ids), ids) if ids else Step(message, {}, ())
