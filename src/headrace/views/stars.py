"""What a `*` in a select list stands for."""

from __future__ import annotations

from collections.abc import Sequence

from pyspark.sql import types as t
from pyspark.sql.connect.proto import Relation
from sqlglot import exp

from headrace.plans import expressions as e
from headrace.plans import relations
from headrace.plans.expressions import Expression
from headrace.plans.names import Name, split_name
from headrace.views import terms
from headrace.views.combining import in_order
from headrace.views.frames import Field, Frame
from headrace.views.model import Obstacle
from headrace.views.shapes import Shapes
from headrace.views.terms import Reference


def expanded_star(
    value: Expression, frame: Frame, source: Relation, shapes: Shapes
) -> Sequence[Field | Expression] | None:
    """None unless the value is a `*`. `source` is the relation that the frame was made from."""
    tree, star = terms.syntax(value), value.unresolved_star
    if not value.HasField("unresolved_star") and not (isinstance(tree, exp.Star | exp.Column) and tree.is_star):
        return None
    target = (_path(tree) if isinstance(tree, exp.Column) else split_name(star.unparsed_target))[:-1]
    options = {k: v for k, v in (tree.this if isinstance(tree, exp.Column) else tree).args.items() if v} if tree else {}
    fields: Sequence[Field] = frame.visible
    if star.HasField("plan_id"):
        names = [one.name for own in frame.origins.get(star.plan_id, ())[:1] for one in own if not one.is_hidden]
        fields = [frame.require(Reference((name,), star.plan_id))[0] for name in names]
    elif target:
        fields = [one for one in frame.fields if len(target) == 1 and one.is_from(target[0])]
        if not fields and not options:
            return _fields_of_struct(target, frame, shapes)
    left_out = [frame.require(Reference(_path(column))) for column in options.pop("except_", ())]
    if not fields or options or any(rest for _, rest in left_out):
        raise Obstacle("The columns of a `*` could not be traced to their sources.")
    fields = [one for one in fields if all(one is not other for other, _ in left_out)]
    if any(one.is_hidden for one in frame.fields) and (target or star.HasField("plan_id")):
        return in_order(fields, shapes.names(relations.select(source, [value])))
    return fields


def _fields_of_struct(path: Name, frame: Frame, shapes: Shapes) -> list[Expression]:
    found, rest = frame.require(Reference(path))
    struct = shapes.of_relation(relations.select(shapes.empty(frame.node), [e.column(found.column, *rest)]))[0].dataType
    if not isinstance(struct, t.StructType):
        raise Obstacle("The columns of a `*` could not be traced to their sources.")
    return [e.aliased(e.column(*path, name), name) for name in struct.names]


def _path(column: exp.Column) -> Name:
    return tuple(part.name for part in column.parts)
