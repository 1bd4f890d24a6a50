"""What an update would do to each table, and why. Nothing is written."""

from __future__ import annotations

from collections.abc import Iterator

from headrace.errors import HeadraceError
from headrace.events.updates import TablePlanned
from headrace.lake.entries import Family
from headrace.pipelines.declarations import Role
from headrace.pipelines.expectations import Audit
from headrace.pipelines.graph import Graph, Node, ResolvedFlow
from headrace.pipelines.materialized import view_of
from headrace.pipelines.queries import Workbench
from headrace.plans import walk
from headrace.plans.names import Name, split_name
from headrace.streams import backlog_of
from headrace.views import Reason, RefreshPlan, Technique, plan_refresh

_WHOLE = Technique.COMPLETE_RECOMPUTE


def explain(bench: Workbench, graph: Graph) -> Iterator[TablePlanned]:
    #: How the tables so far would be written, by their stored names.
    ahead: dict[Name, Technique] = {}
    for node in graph.nodes:
        try:
            plan = (
                _plan(bench, node, ahead) if node.is_selected else RefreshPlan(Technique.NO_OP, None, "Not selected.")
            )
        except HeadraceError as error:
            yield TablePlanned(node.dotted, node.role.value, "fail", None, error.name, error.message)
            continue
        if plan.technique != Technique.NO_OP:
            ahead[node.stored_name] = plan.technique
        work = "nothing" if plan.technique == Technique.NO_OP else "incremental" if plan.incremental else "full"
        reason = plan.reason.value if plan.reason else None
        yield TablePlanned(
            node.dotted, node.role.value, work, plan.technique.value, reason, plan.detail, plan.incremental
        )


def _plan(bench: Workbench, node: Node, ahead: dict[Name, Technique]) -> RefreshPlan:
    if node.role == Role.MATERIALIZED_VIEW:
        [flow] = node.flows
        context = bench.context_of(flow.flow)
        view = view_of(bench, node, Audit(bench, context, flow.dotted, keeps_dropped=False))
        if node.entry and any(not context.catalog.find(Family.TABLE, name) for name in _sources(flow) & ahead.keys()):
            return RefreshPlan(_WHOLE, Reason.QUERY_FINGERPRINT_CHANGED, "It reads a table that is new.")
        with bench.configured(flow.built.conf):
            return plan_refresh(context, view, full=node.is_reset, ahead=ahead)
    if node.is_reset:
        return RefreshPlan(_WHOLE, None, "A full refresh was asked for.")
    if node.entry is None and node.role != Role.SINK:
        return RefreshPlan(_WHOLE, Reason.CHANGE_SET_MISSING, "The table is new, and takes all that its sources hold.")
    work = {flow.technique: note for flow in node.flows if (note := _work_of(bench, node, flow, ahead))}
    technique = max(work, key=list(Technique).index, default=Technique.NO_OP)
    return RefreshPlan(technique, None, " ".join(work.values()) or "Nothing is new.")


def _work_of(bench: Workbench, node: Node, flow: ResolvedFlow, ahead: dict[Name, Technique]) -> str | None:
    if flow.built.rows is None or (flow.flow.once and node.has_run(flow)):
        return None
    if not flow.is_streaming:
        return f"The flow {flow.name[-1]} " + ("has yet to run." if flow.flow.once else "is computed at each update.")
    if written := sorted(_sources(flow, streams_only=True) & ahead.keys()):
        return f"This update first writes {', '.join('.'.join(name) for name in written)}."
    backlog = backlog_of(bench.context_of(flow.flow), node.stream(flow))
    amounts = [f"{n:,} {unit}{'s' * (n != 1)}" for n, unit in ((backlog.files, "file"), (backlog.records, "row")) if n]
    return f"Waiting: {', '.join(amounts)}." if backlog else None


def _sources(flow: ResolvedFlow, *, streams_only: bool = False) -> set[Name]:
    reads = walk.reads(flow.built.rows) if flow.built.rows else ()
    return {
        split_name(r.read.named_table.unparsed_identifier) for r in reads if r.read.is_streaming or not streams_only
    }
