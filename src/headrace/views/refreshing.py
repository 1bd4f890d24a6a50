"""Planning and carrying out a view's refresh."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from pyspark.sql.connect.proto import Relation

from headrace.lake.entries import Family, Kind
from headrace.plans import relations
from headrace.plans.names import Name
from headrace.query.binding import bind
from headrace.query.context import QueryContext
from headrace.query.execute import prepare
from headrace.query.writing.compact import compact_if_due
from headrace.query.writing.conform import conformed, numbered
from headrace.query.writing.table_write import writing
from headrace.views.fingerprint import fingerprint_of
from headrace.views.model import Obstacle, Refreshed, RefreshPlan, Technique, View
from headrace.views.planner import FIRST_REFRESH, Situation, choose
from headrace.views.record import Record, attach, read_record
from headrace.views.source_changes import change_since, columns_digest, mark_of
from headrace.views.sources import SourceFinder


def plan_refresh(
    context: QueryContext, view: View, *, full: bool = False, ahead: Mapping[Name, Technique] | None = None
) -> RefreshPlan:
    from headrace.lake.snapshot import find_snapshot

    entry = context.catalog.find(Family.TABLE, view.name)
    snapshot = entry and find_snapshot(context.catalog.folder(entry))
    record = read_record(snapshot) if snapshot else None
    return choose(_situation(context, view, SourceFinder(), record, full)) if record else FIRST_REFRESH


def obstacle_to_increments(context: QueryContext, view: View) -> RefreshPlan | None:
    return Obstacle("Only whole views are computed.").plan


def refresh(
    context: QueryContext,
    view: View,
    *,
    pipeline: str,
    full: bool = False,
    check: Callable[[Relation, bool], None] | None = None,
) -> Refreshed:
    with writing(context, view.name, may_create=True, pipeline=pipeline) as write:
        finder = SourceFinder()
        situation = _situation(context, view, finder, read_record(write.snapshot) if write.snapshot else None, full)
        plan = choose(situation)
        if plan.technique == Technique.NO_OP:
            return Refreshed(plan.technique, plan.reason, plan.detail)
        rows = prepare(view.instrument(view.query) if view.instrument else view.query, context, finder.pinned())
        schema = context.engine.schema(rows)
        write.transaction.define(definition := view.define(schema))
        positions = dict(zip(definition.schema.names, range(len(schema)), strict=False)) if view.by_position else None
        rows = numbered(conformed(rows, schema, definition, positions), definition)
        if check:
            check(rows := write.keep(rows), True)
        write.transaction.add(write.stage(relations.where(rows, view.keep) if view.keep else rows))
        write.transaction.remove(write.transaction.files)
        marks = {key: mark_of(source) for key, source in finder.sources.items()}
        record = Record(fingerprint=situation.fingerprint, sources=marks, columns=columns_digest(definition.schema))
        assert write.entry is not None
        write.entry = write.entry.having(kind=Kind.MATERIALIZED_VIEW)
        write.commit("WRITE", info=attach(record, write.transaction))
        compact_if_due(write)
        return Refreshed(plan.technique, plan.reason, plan.detail, write.transaction.rows_in(write.transaction.added))


def _situation(context: QueryContext, view: View, finder: SourceFinder, record: Record | None, full: bool) -> Situation:
    def whole(_: Mapping[str, bool]) -> Technique:
        raise Obstacle("Only whole views are computed.")

    fingerprint, volatility = fingerprint_of(context, view, finder.resolve(bind(view.query, context), context))
    situation = Situation(view.policy, fingerprint, record and record.fingerprint, whole, full, volatility)
    try:
        marks = record.sources if record else {}
        return replace(situation, changes={k: change_since(s, marks.get(k)) for k, s in finder.sources.items()})
    except Obstacle as obstacle:
        return replace(situation, gap=obstacle.plan)
