"""Derives each operator's change from those of its inputs, and brings what is stored up to date on the way."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from headrace.analyzer.functions.table import call
from headrace.analyzer.plan import operators as o
from headrace.analyzer.plan.expressions import PYTHON, Column, literal, new_id
from headrace.lake.data_files import DataFile
from headrace.query.typed_plans import schema_of
from headrace.query.versions import CHANGE_TYPE
from headrace.query.writing.compact import piled_up
from headrace.views import state as state_files
from headrace.views.algebra import InnerJoin, Join, MergedAggregate, Node, RowWise, Scan, Stored, Union, can_merge, ids
from headrace.views.circuit import is_comparable, is_storable
from headrace.views.source_changes import SourceChange
from headrace.views.sources import Source
from headrace.views.state import State, recent_of
from headrace.views.weights import ZERO, Delta, net, repeated, sign_of, total, united, weighing
from headrace.views.workbench import Kept, Match, Workbench

#: Up to this many groups, merging all of them is quicker than picking out those that changed.
_FEW_GROUPS = 50_000
#: Of more groups, those that changed lately are kept apart until they are this share of the others.
_MOST_RECENT = 1 / 8
#: From this many rows on, a further query costs less than the pass over them that it may spare.
_WORTH_A_QUERY = 1_000_000


class Evaluator:
    """For one refresh. `after` is the state that belongs with the new rows, once the root has been asked for.

    One that `is_careful` spends a query on each step to compute nothing of a row that both comes and goes.
    """

    def __init__(
        self,
        bench: Workbench,
        sources: Mapping[str, Source],
        changes: Mapping[str, SourceChange],
        before: State,
        *,
        is_careful: bool = False,
    ) -> None:
        self.after = dict(before)
        self._is_careful = is_careful
        self._advanced: dict[Stored, Delta | None] = {}
        self._bench = bench
        self._sources = sources
        self._changes = changes
        self._before = before
        self._table = bench.write.table.path

    def rows(self, node: Node, *, former: bool = False) -> o.Operator:
        """As they are now, or as they were at the last refresh. A stored operator's delta must be asked for first."""
        if isinstance(node, Stored):
            return self._groups(node, self._before if former else self.after)
        if not isinstance(node, Scan):
            return node.over([self.rows(child, former=former) for child in node.inputs])
        if former and (change := self._changes.get(node.source)):
            return self._scan(node, change.former_files())
        return self._bench.plans.operator(self._sources[node.source].rows(), node.read)

    def fill(self, node: Stored) -> None:
        """Computes it whole."""
        self.after[node.name] = self._store(node, self.rows(node.inputs[0]))

    def advance(self, node: Node) -> int:
        """Brings up to date the stored operators that the node is made from, and tells how many rows they hold."""
        if not isinstance(node, Stored):
            return sum(map(self.advance, node.inputs))
        self.delta(node)
        return self._count((*self.after[node.name], *self.after.get(recent_of(node.name), ())))

    def delta(self, node: Node) -> Delta | None:
        """None if nothing changed."""
        match node:
            case Scan():
                return self._scanned(node, change) if (change := self._changes.get(node.source)) else None
            case Stored():
                if node not in self._advanced:
                    self._advanced[node] = self._stored(node)
                return self._advanced[node]
            case InnerJoin():
                return self._inner_join(node)
            case Join():
                return self._join(node)
            case Union():
                arms = [(self.delta(child), arm) for child, arm in zip(node.inputs, node.arms, strict=True)]
                changed = [(delta, arm) for delta, arm in arms if delta]
                return united(changed, node.columns) if changed else None
            case RowWise():
                delta = (self.net_delta if self._is_careful or _calls_python(node) else self.delta)(node.inputs[0])
                return delta and replace(delta, rows=node.over([delta.rows]), is_net=False)
        return None

    def net_delta(self, node: Node) -> Delta | None:
        """Without the rows that only moved from one file to another, which may be nearly all."""
        delta = self.delta(node)
        if not delta or delta.is_net or delta.only_deletes or not delta.has_deletes:
            return delta
        if not is_comparable(schema_of(node.columns)):
            return delta
        return netted.delta if (netted := self._bench.netted(delta, node.columns)) else None

    def redone(self, node: Stored, delta: Delta | None) -> tuple[Match, o.Operator] | None:
        """The keys that a change of the keyed operator's input touches, and all the node's rows for them."""
        keys, source = node.keyed.keys, node.keyed.inputs[0]
        if not delta:
            return None
        if not keys:
            return Match(Kept(self._bench, (), (), 0), ()), node.from_keyed_input(self.rows(source))
        touched = Match(self._bench.keep(o.Aggregate(delta.rows, keys), keys), keys)
        return (touched, node.from_keyed_input(touched.among(self.rows(source)))) if touched.kept else None

    def _scanned(self, node: Scan, change: SourceChange) -> Delta | None:
        of_files = _of_files(node, partial(self._scan, node), change.added, change.removed)
        if not change.feed:
            return of_files
        kind = Column(new_id(), CHANGE_TYPE.name, CHANGE_TYPE.dataType)
        is_gone = call("in", kind.ref, "delete", "update_preimage")
        fed = weighing(self._scan(node, change.feed, kind), sign_of(is_gone))
        only_deletes = not of_files and not self._is_careful and change.rows_lost == -change.growth > 0
        return total([of_files, replace(fed, only_deletes=only_deletes)], node.columns)

    def _inner_join(self, node: InnerJoin) -> Delta | None:
        """Each input's change, joined to the inputs before it as they were and to those after it as they are."""
        deltas, terms = [self.net_delta(child) for child in node.inputs], []
        for index, delta in enumerate(deltas):
            if delta:
                rows = [
                    delta.rows if n == index else self.rows(child, former=n < index and bool(deltas[n]))
                    for n, child in enumerate(node.inputs)
                ]
                terms.append(Delta(node.over(rows, first=index), delta.weight, delta.has_deletes))
        return total(terms, node.columns)

    def _join(self, node: Join) -> Delta | None:
        left, right = node.inputs
        deltas = self.net_delta(left), self.net_delta(right)
        if node.kind != "full":
            return self._one_sided(node, *deltas)
        matched = self._one_sided(replace(node, kind="left"), *deltas)
        unmatched = self._one_sided(Join((right, left), right.columns, "anti", node.conditions), deltas[1], deltas[0])
        nulls = tuple((column, literal(None, column.type)) for column in left.columns)
        return total([matched, unmatched and replace(unmatched, rows=o.Compute(unmatched.rows, nulls))], node.columns)

    def _one_sided(self, node: Join, left_delta: Delta | None, right_delta: Delta | None) -> Delta | None:
        """The left rows that changed, and those that a changed right row matches, are joined anew."""
        left, right = node.inputs
        affected = self._affected(node, right_delta, former=bool(left_delta)) if right_delta else None
        if not (now := total([left_delta, weighing(affected, 1) if affected else None], left.columns)):
            return None
        current = self.rows(right)
        if is_large := self._is_large(right) and is_storable(schema_of(left.columns)):
            if not (kept := self._bench.keep(now.rows, (*left.columns, now.weight))):
                return None
            now, current = replace(now, rows=kept.rows), o.filtered(current, kept.bounds_for(node.conditions))
        if not (right_delta and affected):
            return _through(node, [now.rows, current], now)
        if is_large and is_comparable(schema_of(right.columns)):  # One pass then gives the former rows too.
            current = self._bench.keep(o.Join(current, now.rows, "semi", node.conditions), right.columns).rows
            former = _undone(current, right_delta, right.columns)
        else:
            former = self.rows(right, former=True)
        then = weighing(affected, -1)
        return total(
            [_through(node, [then.rows, former], then), _through(node, [now.rows, current], now)], node.columns
        )

    def _affected(self, node: Join, right_delta: Delta, *, former: bool) -> o.Operator | None:
        """The left rows that a changed right row matches. None if there are surely none."""
        (left, right), changed = node.inputs, right_delta.rows
        rows = self.rows(left, former=former)
        # By itself, the engine skips only in a scan that stands right below the join.
        has_joins = any(isinstance(each, Join | InnerJoin) for each in left.subtree())
        if has_joins and self._is_large(left) and is_storable(schema_of(right.columns)):
            kept = self._bench.keep(changed, right.columns)
            rows, changed = o.filtered(rows, kept.bounds_for(node.conditions)), kept.rows
        rows = o.Join(rows, changed, "semi", node.conditions)
        if not is_storable(schema_of(left.columns)):
            return rows
        return kept.rows if (kept := self._bench.keep(rows, left.columns)) else None

    def _is_large(self, node: Node) -> bool:
        return self._rows_in(node) >= _WORTH_A_QUERY

    def _rows_in(self, node: Node) -> int:
        """Of the sources and the stored operators that its rows are computed from."""
        if isinstance(node, Scan):
            return self._changes[node.source].size()
        if isinstance(node, Stored):
            return self._count(self._before[node.name])
        return sum(map(self._rows_in, node.inputs))

    def _stored(self, node: Stored) -> Delta | None:
        keyed, files = node.keyed, self._before[node.name]
        # Rows that both come and go cancel out in an invertible aggregate by themselves.
        cancels = can_merge(keyed, loses_rows=True) and not self._is_careful and not _calls_python(keyed)
        delta = (self.delta if cancels else self.net_delta)(keyed.inputs[0])
        if not delta:
            return None
        if not isinstance(keyed, MergedAggregate) or not can_merge(keyed, delta.has_deletes):
            redone = self.redone(node, delta)
            return self._replace(node, *redone) if redone else None
        added, columns = _partials(keyed, delta)
        if self._count(files) <= _FEW_GROUPS and recent_of(node.name) not in self._before:
            merged = _merged(keyed, self._read(node, files), added, columns)
            self.after[node.name] = self._store(node, _with_rows(keyed, merged))
            if not (both := _of_files(node, partial(self._read, node), self.after[node.name], files)):
                return None
            # No group is there twice, so the weights stay 1 or -1; nothing above is computed for untouched groups.
            return Delta(*net(both.rows, node.columns, both.weight), both.has_deletes)
        return self._merge_into_recent(node, keyed, kept) if (kept := self._bench.keep(added, columns)) else None

    def _merge_into_recent(self, node: Stored, keyed: MergedAggregate, added: Kept) -> Delta | None:
        """A group that has lost all its rows stays among the recent ones, to hide what the others hold for it."""
        touched, name = Match(added, keyed.keys), recent_of(node.name)
        old = self._bench.keep(touched.among(self.rows(node, former=True)), node.columns).rows
        untouched = touched.outside(self._read(node, self._before.get(name, ())))
        new = _merged(keyed, old, added.rows, added.columns)
        both = o.Union(((new, node.columns), (untouched, node.columns)), node.columns)
        self.after[name] = recent = self._store(node, both if name in self._before else new)
        if self._count(recent) > self._count(self._before[node.name]) * _MOST_RECENT:
            self._fold_recent(node)
        came = _with_rows(keyed, touched.among(self._read(node, recent)))
        return total([weighing(came, 1), weighing(old, -1)], node.columns)

    def _fold_recent(self, node: Stored) -> None:
        if recent_of(node.name) in self.after:
            self.after[node.name] = self._store(node, self.rows(node))
            del self.after[recent_of(node.name)]

    def _groups(self, node: Stored, state: State) -> o.Operator:
        rows, keyed = self._read(node, state[node.name]), node.keyed
        if not (recent := state.get(recent_of(node.name))):
            return rows
        assert isinstance(keyed, MergedAggregate)
        own = tuple(column.having(id=new_id()) for column in node.columns)
        pairs = zip(node.columns, own, strict=True)
        same = tuple(call("<=>", one.ref, other.ref) for one, other in pairs if one.id in ids(keyed.keys))
        others = o.Join(rows, self._bench.read([file.location(self._table) for file in recent], own), "anti", same)
        return o.Union(
            ((others, node.columns), (_with_rows(keyed, self._read(node, recent)), node.columns)), node.columns
        )

    def _count(self, files: Sequence[DataFile]) -> int:
        return sum(file.rows(self._table) for file in files)

    def _replace(self, node: Stored, touched: Match, rows: o.Operator) -> Delta | None:
        """Stores the rows in the place of the matching ones."""
        self._fold_recent(node)
        files, read = self.after[node.name], partial(self._read, node)
        rewritten = self._bench.files_with(files, read, touched)
        old = touched.among(read(rewritten))
        new = self._store(node, rows)
        rewritten += [file for pile in piled_up(files) for file in pile if file not in rewritten]
        others = self._store(node, touched.outside(read(rewritten))) if rewritten and touched.columns else ()
        self.after[node.name] = (*(file for file in files if file not in rewritten), *others, *new)
        return total([weighing(read(new), 1), weighing(old, -1)], node.columns)

    def _scan(self, node: Scan, files: Sequence[DataFile], *extra: Column) -> o.Operator:
        snapshot = self._sources[node.source].snapshot
        assert snapshot is not None
        return self._bench.plans.table(snapshot.path, snapshot.definition, files, (*node.read, *extra))

    def _read(self, node: Stored, files: Sequence[DataFile]) -> o.Operator:
        return self._bench.read([file.location(self._table) for file in files], node.columns)

    def _store(self, node: Stored, rows: o.Operator) -> tuple[DataFile, ...]:
        return state_files.adopt(self._bench.keep(rows, node.columns).files, self._table)


def _calls_python(node: Node) -> bool:
    """A Python function is slow and may have effects, so it is spared the rows that only moved."""
    return any(value.traits & PYTHON for value in o.expressions_of(node.over([o.ONE_ROW])))


def _through(node: Node, inputs: Sequence[o.Operator], delta: Delta) -> Delta:
    """The node over these inputs, of which one is the delta's rows."""
    return Delta(node.over(inputs), delta.weight, delta.has_deletes)


def _undone(rows: o.Operator, delta: Delta, columns: o.Columns) -> o.Operator:
    """The rows as they were before the change, with any others that it deleted."""
    both = total([weighing(rows, 1), weighing(delta.rows, call("negative", delta.weight.ref))], columns)
    assert both is not None
    netted, weight = net(both.rows, columns, both.weight)
    return repeated(o.Filter(netted, (call(">", weight.ref, ZERO),)), weight).rows


def _of_files(
    node: Node, read: Callable[[Sequence[DataFile]], o.Operator], added: Sequence[DataFile], removed: Sequence[DataFile]
) -> Delta | None:
    return total([weighing(read(files), sign) for files, sign in ((added, 1), (removed, -1)) if files], node.columns)


def _partials(node: MergedAggregate, delta: Delta) -> tuple[o.Operator, o.Columns]:
    """What the change adds to each group that it touches, with a column for each of the node's."""
    if not delta.has_deletes:
        return node.over([delta.rows]), node.columns
    rows, came = o.Aggregate(delta.rows, (*node.keys, delta.weight), node.calls), call(">", delta.weight.ref, ZERO)
    signed = (call("when", came, column.ref, call("negative", column.ref)) for column, _ in node.calls)
    return o.computed(rows, [*(key.ref for key in node.keys), *signed])


def _merged(node: MergedAggregate, old: o.Operator, added: o.Operator, columns: o.Columns) -> o.Operator:
    """`columns` are those of the `added` partials."""
    both = o.Union(((old, node.columns), (added, columns)), node.columns)
    return o.Aggregate(both, node.keys, tuple((each.column, each.merged) for each in node.partials))


def _with_rows(node: MergedAggregate, groups: o.Operator) -> o.Operator:
    """Without GROUP BY there is one group even for no rows."""
    return o.filtered(groups, [call(">", node.size.ref, ZERO)] if node.keys else [])
