"""A declared materialized view, in the terms of `views`."""

from __future__ import annotations

from pyspark.sql.types import StructType

from headrace.lake.definition import Definition
from headrace.lake.entries import Entry
from headrace.pipelines import storage
from headrace.pipelines.declarations import Role
from headrace.pipelines.definitions import as_labelled, declared_definition
from headrace.pipelines.expectations import Audit
from headrace.pipelines.graph import Node
from headrace.pipelines.queries import Workbench
from headrace.views import Policy, View


def view_of(bench: Workbench, node: Node, audit: Audit) -> View:
    dataset, [flow] = node.dataset, node.flows
    context, built = bench.context_of(flow.flow), flow.built
    assert built.rows is not None and flow.schema is not None

    def define(schema: StructType) -> Definition:
        return declared_definition(context, dataset, [as_labelled(dataset, flow.flow, schema)])

    def describe(entry: Entry, definition: Definition) -> Entry:
        storage.check_ownership(entry, Role.TABLE, bench.pipeline_id)
        return storage.described(context, node, bench.pipeline_id, entry, definition)

    rules = [
        (rule.name, str(rule.condition), rule.action)
        for d in (dataset, *built.checked.values())
        for rule in d.expectations
    ]
    return View(
        node.stored_name,
        built.rows,
        Policy(dataset.policy),
        repr((dataset.spec, rules)),
        define,
        by_position=as_labelled(dataset, flow.flow, flow.schema) is not flow.schema,
        keep=bench.keep(dataset),
        describe=describe,
        taps=audit.taps(built),
    )
