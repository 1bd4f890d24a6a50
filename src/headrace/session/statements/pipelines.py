"""Materialized views and streaming tables outside a pipeline."""

from __future__ import annotations

from pyspark.sql.connect.proto import Relation

from headrace.lake.entries import Family, Kind
from headrace.plans import relations
from headrace.plans.statements.pipelines import CreateDataset, ExplainView, Refresh
from headrace.plans.statements.upkeep import Hint
from headrace.query.context import QueryContext
from headrace.session.statements.dispatch import run


@run.register
def _create(statement: CreateDataset, context: QueryContext) -> None:
    from headrace.pipelines import standalone

    standalone.create(context, statement)


@run.register
def _refresh(statement: Refresh, context: QueryContext) -> None:
    entry = context.catalog.find(Family.TABLE, context.complete(statement.name))
    is_standalone = entry and entry.pipeline and entry.text and entry.kind != Kind.VIEW
    if statement.kind or statement.full or is_standalone:
        from headrace.pipelines import standalone

        standalone.refresh(context, statement.name, statement.kind, full=statement.full)
    else:
        run(Hint(statement.name), context)


@run.register
def _explain(statement: ExplainView, context: QueryContext) -> Relation:
    from headrace.pipelines import standalone

    return relations.rows("plan STRING", [(standalone.explain(context, statement.view),)])
