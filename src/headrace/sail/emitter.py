"""From the typed plan to Spark Connect, with generated column names and only the columns that are used."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property

from msgspec.structs import replace
from pyspark.sql import types as t
from pyspark.sql.connect import proto

from headrace.analyzer.functions.collections import struct_of
from headrace.analyzer.functions.table import call, combined
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import (
    AGGREGATE,
    NONDETERMINISTIC,
    Column,
    Expr,
    WindowFrame,
    column_for,
    literal,
    over,
    refs_of,
    sort_key,
)
from headrace.analyzer.session import needs_spark
from headrace.analyzer.types.kinds import CONTAINERS, FLOATING
from headrace.plans import relations, walk
from headrace.plans.names import quote
from headrace.plans.types import relaxed
from headrace.sail import extremes, messages, ranking
from headrace.sail.build import SESSION, cast, unfoldable
from headrace.sail.lowering import Lowering
from headrace.sail.messages import name_of
from headrace.sail.pushdown import is_key, pushed
from headrace.sail.stages import Stages, inlined
from headrace.sail.steps import LAMBDAS, Inlined, Step, leaf, one_row
from headrace.sail.workarounds import aggregates, collections, floats, groups, outer_joins, python_functions, variants

Items = Sequence[tuple[Column, Expr]]
_JOINS = {
    "inner": proto.Join.JOIN_TYPE_INNER,
    "left": proto.Join.JOIN_TYPE_LEFT_OUTER,
    "right": proto.Join.JOIN_TYPE_RIGHT_OUTER,
    "full": proto.Join.JOIN_TYPE_FULL_OUTER,
    "semi": proto.Join.JOIN_TYPE_LEFT_SEMI,
    "anti": proto.Join.JOIN_TYPE_LEFT_ANTI,
}
_ONLY_ON_TOP = ("show_string", "html_string")
_SO_FAR = WindowFrame("rows", None, literal(0))
_IN_ARROW = (t.NumericType, t.StringType, t.BooleanType, t.BinaryType)


class Emitter:
    """A sort is emitted where its order comes to matter. Sail would drop one that other steps follow."""

    def __init__(self) -> None:
        self._stored: set[int] = set()
        self._lower = Lowering(self._stored)
        #: Whether a generator repeats the rows that are being emitted.
        self._hides_keys = False
        #: The whole plan.
        self._plan: o.Operator = o.ONE_ROW

    def query(self, query: o.Query) -> proto.Relation:
        if isinstance(rows := query.rows, o.EngineStep) and rows.message.WhichOneof("rel_type") in _ONLY_ON_TOP:
            return self.step(rows)
        self._plan = pushed(rows)
        return self._named(self._plan, query.columns).built()

    def step(self, step: o.EngineStep) -> proto.Relation:
        """Under the names that the engine gives its columns."""
        self._plan = rows = pushed(step)
        assert isinstance(rows, o.EngineStep)
        return self._engine_step(rows).built()

    def _named(self, rows: o.Operator, columns: o.Columns) -> Step:
        ids, names = tuple(column.id for column in columns), [column.name for column in columns]
        step = self._ordered(rows, set(ids))
        if step.ids == ids:
            return (
                (step.inputs["input"] if step.message.HasField("to_df") else step).renamed(names, ids) if ids else step
            )
        message = proto.Relation(project=proto.Project())
        for column in columns:
            messages.write_aliased(column.ref, message.project.expressions.add(), column.name)
        return step.then(message, ids=ids)

    def _ordered(self, rows: o.Operator, needed: Set[int]) -> Step:
        if not (order := o.order_of(rows)):
            return self._emit(rows, needed)
        return self._emit(rows, needed | refs_of(order)).sort(order)

    def _emit(self, rows: o.Operator, needed: Set[int]) -> Step:
        """With at least those columns."""
        match rows:
            case o.Scan():
                return self._scan(rows).keeping(needed)
            case o.Compute():
                return self._compute(rows, needed)
            case o.Filter():
                return self._filter(self._emit(rows.input, needed | refs_of(rows.conditions)), rows.conditions)
            case o.Sort():
                return self._emit(rows.input, needed)
            case o.Barrier():
                step = self._emit(rows.input, needed).keeping(needed)
                return step.barrier() if step.has_removed_rows or step.inlined else step
            case o.Aggregate():
                return self._aggregate(rows, needed)
            case o.Join():
                return self._with_padding_seen(self._join(rows, needed), rows, needed)
            case o.Union():
                return self._union(rows, needed)
            case o.Limit():
                return self._limit(rows, needed)
            case o.Generate():
                return self._generate(rows, needed)
            case o.Deduplicate():
                return self._deduplicate(rows, needed)
            case o.Constants():
                return self._constants(rows)
            case o.Repartition():
                return self._repartition(rows, needed)
        assert isinstance(rows, o.EngineStep)
        ids = [column.id for column in rows.columns]
        return replace(self._engine_step(rows).renamed(map(name_of, ids), ids), has_removed_rows=True)

    def _with_keys_hidden(self, rows: o.Operator, needed: Set[int]) -> Step:
        outer, self._hides_keys = self._hides_keys, True
        step = self._emit(rows, needed)
        self._hides_keys = outer
        return step

    def _grouped(self, step: Step, keys: o.Columns) -> Step:
        """The step has one row for each value of these keys. Sail would believe so after a generator too.

        It would then drop the other columns from a sort or a grouping by these keys. Hiding one key prevents that.
        """
        if not self._hides_keys or not keys:
            return step
        return step.project(
            [each for each in step.ids if each != keys[0].id], [(keys[0], groups.hidden_key(keys[0].ref))]
        )

    def _scan(self, rows: o.Scan) -> Step:
        step, ids = leaf(rows.message, rows.columns), [column.id for column in rows.columns]
        if rows.message.WhichOneof("rel_type") in ("read", "local_relation", "range"):
            self._stored.update(ids)
            return step
        # A plan that was emitted before may hold anything.
        inlined = dict.fromkeys(ids, Inlined(1, True, False))
        return replace(step, has_removed_rows=True, inlined=inlined, has_union=True)

    def _compute(self, top: o.Compute, needed: Set[int]) -> Step:
        """A stack of projections becomes as few as their columns' uses of each other allow."""
        rows: o.Operator = top
        wanted, items = set(needed), list[tuple[Column, Expr]]()
        while isinstance(rows, o.Compute):
            for column, value in reversed(rows.items):
                if column.id in wanted:
                    items.append((column, value))
                    wanted.discard(column.id)
                    wanted |= value.refs
            rows = rows.input
        counts_rows = any(value.traits & NONDETERMINISTIC for _, value in items)
        step = (self._ordered if counts_rows else self._emit)(rows, wanted)
        return self._with_items(step, ranking.in_buckets(items[::-1]), needed)

    def _with_items(self, step: Step, items: Items, needed: Set[int]) -> Step:
        stages, copies = Stages(), dict[int, Expr]()
        for column, value in items:
            if (value := value.substituted(copies) if copies else value).op == "column":
                copies[column.id] = value
            if column.id in needed or column.id not in copies:
                stages.add(column, self._lower(value))
            self._note_stored(column, value.op == "column" and value.value.id in self._stored)
        step = _staged(step, stages.items, needed)
        # For a later use of one of its fields, Sail would compute a random struct or map a second time.
        is_random = any(value.traits & NONDETERMINISTIC and value.has(t.StructType, t.MapType) for _, value in items)
        return step.barrier() if is_random else step

    def _note_stored(self, column: Column, is_stored: bool) -> None:
        """Two branches of a plan may give a column under one id, the one from a file and the other computed."""
        (self._stored.add if is_stored else self._stored.discard)(column.id)

    def _filter(self, step: Step, conditions: Sequence[Expr]) -> Step:
        """Those that cannot fail come first and together. Each other one follows on its own."""
        harmless = [each for each in conditions if not each.can_fail and not step.measure(each).is_risky]
        for group in ([harmless] if harmless else []) + [[each] for each in conditions if each not in harmless]:
            stages = Stages()
            condition = stages.flat(combined("and", [self._lower(each) for each in group]))
            # Sail would move a random condition below a join or an aggregate, but not below the column that holds it.
            condition = stages.column(condition) if condition.traits & NONDETERMINISTIC else condition
            step = _staged(step, stages.items, {*step.ids, *condition.refs})
            step = step.filter(condition, can_fail=group is not harmless)
        return step

    def _aggregate(self, rows: o.Aggregate, needed: Set[int]) -> Step:
        source, items = rows.input, [item for item in rows.items if item[0].id in needed]
        if (order := o.order_of(source)) and any(aggregates.depends_on_order(value) for _, value in items):
            source, (place,) = o.computed(source, [over(call("row_number"), (), order, _SO_FAR)])
            items = [(column, aggregates.in_order(value, place.ref)) for column, value in items]
        keys = [key.id for key in rows.keys]
        step = self._emit(source, {*keys, *refs_of(value for _, value in items)})
        before, found = Stages(), dict[int, tuple[Column, Expr]]()

        def extracted(part: Expr) -> Expr | None:
            if part.op == "let" and not part.args[0].traits & AGGREGATE:
                return part.args[1].substituted({part.value[0].id: part.args[0]}).rewritten(extracted)
            if not part.own & AGGREGATE:
                return None if part.traits & AGGREGATE else part
            aggregate = before.with_columns_as_operands(part)
            return found.setdefault(aggregate.key, (column_for(aggregate), aggregate))[0].ref

        lowered = aggregates.beside_distinct([self._lower(value) for _, value in items])
        lowered = [extremes.for_many_groups(value) for value in lowered] if keys else lowered
        after = [(column, value.rewritten(extracted)) for (column, _), value in zip(items, lowered, strict=True)]
        grouped = [
            before.column(floats.plus_zero(key.ref)) if isinstance(key.type, FLOATING) else key.ref for key in rows.keys
        ]
        if not keys and not found:
            return one_row()
        step = _staged(step, before.items, refs_of([*grouped, *(value for _, value in found.values())]))
        message = proto.Relation(aggregate=proto.Aggregate(group_type=proto.Aggregate.GROUP_TYPE_GROUPBY))
        for key in grouped:
            messages.write(key, message.aggregate.grouping_expressions.add())
        for _, value in found.values():
            messages.write(value, message.aggregate.aggregate_expressions.add())
        ids = [*keys, *(column.id for column, _ in found.values())]
        known = {
            key: step.inlined[each.value.id]
            for key, each in zip(keys, grouped, strict=True)
            if each.value.id in step.inlined
        }
        step = self._grouped(step.then(message, inlined=known).renamed(map(name_of, ids), ids), rows.keys)
        if not keys:  # Sail would move a filter that names no column below it, and its one row would stay.
            step = step.then(proto.Relation(limit=proto.Limit(limit=2**31 - 1)))
        stages = Stages()
        for column, value in after:
            stages.add(column, value)
            self._note_stored(column, False)
        return _staged(step, stages.items, needed)

    def _join(self, rows: o.Join, needed: Set[int]) -> Step:
        wanted = needed | refs_of(rows.conditions)
        ids = [o.ids_of(rows.left), o.ids_of(rows.right)]
        ids[1] -= ids[0]
        steps = [self._emit(side, wanted & own) for side, own in zip((rows.left, rows.right), ids, strict=True)]
        stages, keys, others = (Stages(), Stages()), list[Expr](), list[Expr]()
        for condition in rows.conditions:
            if not is_key(condition, *ids):
                others.append(condition)
                continue
            values = [floats.plus_zero(self._lower(arg)) for arg in condition.args]
            sides = [stages[not arg.refs <= ids[0]] for arg in condition.args]
            keys.append(condition.having(*(side.column(side.flat(v)) for side, v in zip(sides, values, strict=True))))
        condition = combined("and", [*keys, *([inlined(self._lower(combined("and", others)))] if others else [])])
        kept = wanted | condition.refs
        left, right = (
            _for_join(_staged(step, side.items, kept).keeping(kept), keys)
            for step, side in zip(steps, stages, strict=True)
        )
        if any(part.op in LAMBDAS for part in condition.parts()):  # Sail would fail to push it into a scan.
            left, right = left.barrier(), right.barrier()
        message = proto.Relation(join=proto.Join(join_type=_JOINS[rows.kind]))
        messages.write(condition, message.join.join_condition)
        if rows.kind in ("semi", "anti"):
            return Step(message, {"left": left, "right": right}, left.ids, True, left.inlined)
        return Step(
            message, {"left": left, "right": right}, (*left.ids, *right.ids), True, {**left.inlined, **right.inlined}
        )

    @cached_property
    def _keys(self) -> set[int]:
        return outer_joins.keys_of(self._plan)

    def _with_padding_seen(self, step: Step, join: o.Join, needed: Set[int]) -> Step:
        is_outer = join.kind in ("left", "right", "full")
        if not is_outer or not (columns := outer_joins.seemingly_constant(join, self._keys & needed)):
            return step
        hidden = {column.id for column in columns}
        self._stored -= hidden
        kept = [each for each in step.ids if each not in hidden]
        return step.project(kept, [(column, unfoldable(column.ref)) for column in columns])

    def _union(self, rows: o.Union, needed: Set[int]) -> Step:
        positions = [at for at, column in enumerate(rows.columns) if column.id in needed] or range(
            min(len(rows.columns), 1)
        )
        ids, steps = [rows.columns[at].id for at in positions], list[Step]()
        stored = set(positions)
        for each, columns in _leaves(rows):
            step = self._emit(each, {columns[at].id for at in positions})
            stored = {at for at in stored if columns[at].id in self._stored}
            # Sail loses track of a union's columns if it merges another into it, or finds its first input empty.
            step = step.barrier() if step.has_union or (not steps and step.has_removed_rows) else step
            values = [(column_for(columns[at].ref), _as_united(columns[at], rows.columns[at])) for at in positions]
            steps.append(step.project([], values))
        for at in positions:
            self._note_stored(rows.columns[at], at in stored)
        is_risky = any(
            known.is_risky or known.has_lambda or known.size > 8 for step in steps for known in step.inlined.values()
        )
        # Nor may a later filter get at the constants of the first input. All that could move below has done so.
        is_guarded = any(known.size > 1 or known.is_constant for known in steps[0].inlined.values())
        has_removed_rows = is_guarded or any(step.has_removed_rows for step in steps)
        step = replace(_united(steps), has_removed_rows=has_removed_rows, has_union=True)
        step = step.renamed(map(name_of, ids), ids) if ids else step
        return step.barrier() if is_risky else replace(step, inlined=dict.fromkeys(ids, Inlined(8, is_guarded, False)))

    def _limit(self, rows: o.Limit, needed: Set[int]) -> Step:
        if groups.has_window_over_groups(rows.input) and (order := o.order_of(rows.input)):
            keys = (key.having(groups.hidden_key(key.args[0])) for key in order)
            step = self._emit(rows.input, needed | refs_of(order)).sort(keys)
        else:
            step = self._ordered(rows.input, needed)
        if rows.offset:
            step = step.then(proto.Relation(offset=proto.Offset(offset=rows.offset)))
        if rows.count is not None:
            step = step.then(proto.Relation(limit=proto.Limit(limit=rows.count)))
        return replace(step, has_removed_rows=True)

    def _generate(self, rows: o.Generate, needed: Set[int]) -> Step:
        own = [column.id for column in rows.columns]
        kept = sorted(needed - set(own))
        step = self._with_keys_hidden(rows.input, {*kept, *rows.generator.refs})
        stages = Stages()
        generator = variants.with_outer_rows(collections.without_maps(rows.generator))
        generator = generator.having(*(stages.column(stages.flat(self._lower(arg))) for arg in generator.args))
        step = _staged(step, stages.items, {*kept, *generator.refs})
        if generator.op == "python_table":
            return _python_rows(step, generator, rows)
        step = step.project(kept)
        if not kept:
            del step.message.project.expressions[:]
        messages.write_aliased(generator, step.message.project.expressions.add(), *map(name_of, own))
        return replace(step, ids=(*kept, *own), has_removed_rows=True)

    def _deduplicate(self, rows: o.Deduplicate, needed: Set[int]) -> Step:
        keys = [key.ref for key in rows.keys]
        if not keys:
            return self._limit(o.Limit(rows.input, 1), needed)
        source, order = rows.input, o.order_of(rows.input)
        # To keep the first value of each other column, Sail would take kilobytes and microseconds for each key.
        if not order and not needed <= refs_of(keys) and all(map(ranking.is_plain_key, keys)):
            source, (arrival,) = o.computed(source, [call("monotonically_increasing_id")])
            order = (sort_key(arrival.ref),)
        if order:
            ranked, (rank,) = o.computed(source, [over(call("row_number"), keys, order, _SO_FAR)])
            return self._emit(o.Filter(ranked, (call("==", rank.ref, 1),)), needed)
        source, columns = o.computed(rows.input, map(floats.plus_zero, keys))
        wanted = needed | {column.id for column in columns}
        message = proto.Relation(deduplicate=proto.Deduplicate(column_names=[name_of(column.id) for column in columns]))
        return self._grouped(self._emit(source, wanted).keeping(wanted).then(message, has_removed_rows=True), columns)

    def _constants(self, rows: o.Constants) -> Step:
        if len(rows.rows) == 1:
            items = list(zip(rows.columns, rows.rows[0], strict=True))
            return self._with_items(one_row(), items, {column.id for column in rows.columns})
        is_plain = all(isinstance(column.type, _IN_ARROW) for column in rows.columns)
        if is_plain and all(value.op == "literal" for row in rows.rows for value in row):
            schema = t.StructType([t.StructField(name_of(column.id), column.type) for column in rows.columns])
            values = relations.rows(schema, ([value.value for value in row] for row in rows.rows))
            return Step(values, {}, tuple(column.id for column in rows.columns))
        structs = (
            struct_of([(name_of(c.id), value) for c, value in zip(rows.columns, row, strict=True)]) for row in rows.rows
        )
        generated = o.Generate(o.ONE_ROW, call("inline", call("array", *structs)), rows.columns)
        return self._generate(generated, {column.id for column in rows.columns})

    def _repartition(self, rows: o.Repartition, needed: Set[int]) -> Step:
        step = self._emit(rows.input, needed | {key.id for key in rows.keys})
        if not rows.keys:
            # To `coalesce`, Sail reads several partitions in turn, and those of a join wait for each other for ever.
            count = rows.count or 1
            shuffles = rows.shuffles or (count > 1 and step.has_removed_rows)
            return step.then(proto.Relation(repartition=proto.Repartition(num_partitions=count, shuffle=shuffles)))
        message = proto.Relation(repartition_by_expression=proto.RepartitionByExpression(num_partitions=rows.count))
        for key in rows.keys:
            messages.write(key.ref, message.repartition_by_expression.partition_exprs.add())
        return step.then(message)

    def _engine_step(self, rows: o.EngineStep) -> Step:
        rows = python_functions.cogroup_as_group(rows) if rows.message.HasField("co_group_map") else rows
        inputs = rows.inputs
        if rows.message.HasField("map_partitions") and (order := o.order_of(inputs[0][0])):
            # Sail would drop the sort, but not one that numbers the rows for a filter.
            numbered, (place,) = o.computed(inputs[0][0], [over(call("row_number"), (), order, _SO_FAR)])
            inputs = ((o.Filter(numbered, (call("isnotnull", call("nullif", place.ref, 0)),)), inputs[0][1]),)
        steps = [self._named(each, columns) for each, columns in inputs]
        message, names = walk.copy(rows.message), {column.id: column.name for _, own in rows.inputs for column in own}
        for slot, operand in zip(list(walk.operands(message)), rows.operands, strict=True):
            slot.Clear()
            messages.write(inlined(self._lower(operand)), slot, names)
        return Step(message, dict(zip(("input", "other"), steps, strict=False)), ())


def _staged(step: Step, items: Items, needed: Set[int]) -> Step:
    """With the items as columns. Each is in the first projection that has all that it uses."""
    levels: list[list[tuple[Column, Expr]]] = []
    level_of: dict[int, int] = {}
    for column, value in items:
        level = level_of[column.id] = max((level_of[each] + 1 for each in value.refs if each in level_of), default=0)
        if level == len(levels):
            levels.append([])
        levels[level].append((column, value))
    last_use = {each: level for level, own in enumerate(levels) for _, value in own for each in value.refs}
    for level, own in enumerate(levels):
        step = step.project([each for each in step.ids if each in needed or last_use.get(each, -1) > level], own)
    return step


def _for_join(step: Step, keys: Iterable[Expr]) -> Step:
    """Each side needs a column of its own. Sail may compute a key where it scans, to skip what has no match."""
    if not all(step.ids) or not step.ids:
        step = step.project([each for each in step.ids if each], [(column_for(literal(0)), literal(0))])
    is_risky = any(step.inlined[each].is_risky for each in refs_of(keys) if each in step.inlined)
    return step.barrier() if is_risky and step.has_removed_rows else step


def _leaves(union: o.Union) -> Iterator[tuple[o.Operator, o.Columns]]:
    """Its inputs, with those of a union among them in that union's place."""
    pending = list(reversed(union.inputs))
    while pending:
        rows, columns = pending.pop()
        if isinstance(rows, o.Union):
            places = {column.id: at for at, column in enumerate(rows.columns)}
            pending += [(each, tuple(own[places[c.id]] for c in columns)) for each, own in reversed(rows.inputs)]
        else:
            yield rows, columns


def _as_united(column: Column, united: Column) -> Expr:
    """Sail wants the inputs to agree on what can be NULL inside a container."""
    return cast(column.ref, relaxed(united.type)) if isinstance(united.type, CONTAINERS) else column.ref


def _united(steps: Sequence[Step]) -> Step:
    if len(steps) == 1:
        return steps[0]
    half = len(steps) // 2
    message = proto.Relation(set_op=proto.SetOperation(set_op_type=proto.SetOperation.SET_OP_TYPE_UNION, is_all=True))
    return Step(message, {"left_input": _united(steps[:half]), "right_input": _united(steps[half:])}, steps[0].ids)


def _python_rows(step: Step, generator: Expr, rows: o.Generate) -> Step:
    function = generator.value
    if rows.input is o.ONE_ROW and all(arg.op == "literal" for arg in generator.args):
        message = proto.Relation(common_inline_user_defined_table_function=function.message)
        messages.write_arguments(generator, message.common_inline_user_defined_table_function)
        return leaf(message, rows.columns)
    # Sail calls one for each row only from SQL, and so only by its registered name.
    name = function.message.function_name
    if SESSION.get().registered(name.lower()) is None:
        raise needs_spark(f"computed arguments to the table function `{name}`, unless it is registered,")
    arguments = [(column_for(arg), arg) for arg in generator.args]
    step, own = step.project(step.ids, arguments), [column.id for column in rows.columns]
    listed = ", ".join(
        f"{quote(keyword) + ' => ' if keyword else ''}{name_of(column.id)}"
        for (column, _), keyword in zip(arguments, function.keywords, strict=True)
    )
    text = f"SELECT * FROM source LATERAL VIEW {quote(name)}({listed}) made AS {', '.join(map(name_of, own))}"
    message = relations.with_tables(proto.Relation(sql=proto.SQL(query=text)), {"source": step.built()})
    return Step(message, {}, (*step.ids, *own), True)
