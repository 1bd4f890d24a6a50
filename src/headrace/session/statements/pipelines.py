"""Materialized views and streaming tables outside a pipeline."""

from __future__ import annotations

from headrace.plans.statements.pipelines import CreateDataset, Refresh
from headrace.query.context import QueryContext
from headrace.session.statements.dispatch import run


@run.register
def _create(statement: CreateDataset, context: QueryContext) -> None:
    from headrace.pipelines import standalone

    standalone.create(context, statement)


@run.register
def _refresh(statement: Refresh, context: QueryContext) -> None:
    from headrace.pipelines import standalone

    standalone.refresh(context, statement.name, statement.kind, full=statement.full)
