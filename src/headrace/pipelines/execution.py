"""Carrying out a resolved graph: each table's flows, with their retries, once or continuously."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from headrace.engine.machine_memory import avoid_huge_pages
from headrace.errors import Problem
from headrace.events import Event
from headrace.events.updates import TableEnded, TableStarted
from headrace.files import NewColumnsFound
from headrace.lake import quarantine
from headrace.pipelines import rebuilding, retries, storage
from headrace.pipelines.declarations import Role
from headrace.pipelines.event_log import EventLog
from headrace.pipelines.flows import FlowRun
from headrace.pipelines.graph import Graph, Node, ResolvedFlow
from headrace.pipelines.loading import problem_of
from headrace.pipelines.queries import Workbench
from headrace.pipelines.reporting import FlowReport, Totals, table_ended
from headrace.pipelines.scheduling import run_in_order
from headrace.pipelines.withholding import withheld
from headrace.plans.names import Name
from headrace.query.policies import has_policies
from headrace.query.tables import find_table
from headrace.views import Technique

_STREAM_SECONDS, _VIEW_SECONDS = 5.0, 60.0


@dataclass(frozen=True)
class Failure:
    table: str
    error: Exception
    problem: Problem


@dataclass
class Execution:
    bench: Workbench
    graph: Graph
    log: EventLog
    emit: Callable[[Event], None]
    project_root: Path
    keeps_dropped: bool = False
    #: How often a flow is tried again, unless a setting says otherwise.
    flow_retries: int = 2
    stop: threading.Event = field(default_factory=threading.Event)
    #: By table, from its latest run.
    failures: dict[Name, list[Failure]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._totals: dict[Name, Totals] = defaultdict(Totals)
        self._selected = [node for node in self.graph.nodes if node.is_selected]
        self._skipped: set[Name] = set()
        #: The tables whose continuous run has begun, and that report only when something happens.
        self._quiet: set[Name] = set()
        # Read now, so that a wrong value is found before anything is written.
        self._retries = {node.name: self._retries_of(node) for node in self._selected}
        self._intervals = {node.name: self._interval_of(node) for node in self._selected}
        self.bench.session.protected_tables.update(node.stored_name for node in self.graph.nodes if _is_protected(node))

    def run_once(self) -> None:
        """Called again, it runs only the tables that have not yet succeeded."""
        done = self._totals.keys() - self._downstream(set(self.failures))
        self.failures, self._skipped = {}, set()
        for node in self.graph.nodes:
            if not node.is_selected:
                self._pass_over(node, "EXCLUDED")
            elif node.name in done:
                self.emit(table_ended(node, self._totals[node.name]))
        run_in_order([node for node in self._selected if node.name not in done], self._run_table, self._skip)
        self._publish_views()

    def run_continuously(self) -> None:
        """Until `stop` is set, or no table is left that can go on. A failure that may pass is always tried again."""
        self.run_once()
        avoid_huge_pages()
        self._quiet = {node.name for node in self._selected} - self._skipped
        due = {node.name: time.monotonic() + self._intervals[node.name] for node in self._selected}
        while (live := self._live()) and not self.stop.wait(min(due[node.name] for node in live) - time.monotonic()):
            began = time.monotonic()
            ripe = [node for node in live if due[node.name] <= began]
            due |= {node.name: began + self._intervals[node.name] for node in ripe}
            held = self._downstream(self.failures.keys() - {node.name for node in ripe})
            run_in_order([node for node in ripe if node.name not in held], self._run_table, self._skip)
            self._publish_views()
        for node in self._selected:
            if node.name in self._downstream(set(self.failures)) - self.failures.keys():
                self._skip(node)

    def _live(self) -> list[Node]:
        broken = {name for name, found in self.failures.items() if not all(retries.may_pass(f.error) for f in found)}
        stopped = self._downstream(broken)
        for node in self._selected:
            if node.name in stopped - broken:
                self._skip(node)
        return [node for node in self._selected if node.name not in stopped]

    def _downstream(self, names: set[Name]) -> set[Name]:
        """With themselves."""
        found = set(names)
        for node in self._selected:
            if node.inputs & found:
                found.add(node.name)
        return found

    def _run_table(self, node: Node) -> bool:
        totals, is_quiet, began = self._totals[node.name], node.name in self._quiet, time.monotonic()
        commits, failures, failed_flows = totals.commits, list[Failure](), set[Name]()
        if not is_quiet:
            self.emit(TableStarted(node.dotted))
        for flow in node.flows:
            report = FlowReport(self.log, node, flow)
            if any(name in failed_flows for _, name in self.bench.outline.prerequisites(flow.flow)):
                failed_flows.add(flow.name)
                report.status("SKIPPED", "A flow that it waits for has failed.")
                continue
            try:
                self._run_flow(node, flow, report, ends_table=flow is node.flows[-1] and not failures)
            except Exception as error:
                failures.append(Failure(node.dotted, error, self._problem_of(error, flow)))
                failed_flows.add(flow.name)
                report.status("FAILED", failures[-1].problem.message, failures[-1].problem)
        totals.seconds += time.monotonic() - began
        self._skipped.discard(node.name)
        had_failed = self.failures.pop(node.name, None)
        if failures:
            self.failures[node.name] = failures
        if failures or had_failed or totals.commits > commits or not is_quiet:
            self.emit(table_ended(node, totals, "\n".join(str(failure.problem) for failure in failures) or None))
        self.log.flush()
        return not failures

    def _run_flow(self, node: Node, flow: ResolvedFlow, report: FlowReport, *, ends_table: bool) -> None:
        totals, is_quiet = self._totals[node.name], node.name in self._quiet
        commits, failures, afresh = totals.commits, 0, flow.has_failed
        restarts: set[str] = set()
        run = FlowRun(self.bench, node, flow, report, totals, self.stop, self.keeps_dropped, is_quiet)
        if not is_quiet:
            report.status("STARTING")
        while True:
            try:
                self._set_up(node, flow)
                run.run(afresh=afresh)
                break
            except Exception as error:
                afresh = flow.has_failed = True
                if isinstance(error, NewColumnsFound) and error.retry_helps and error.message not in restarts:
                    restarts.add(error.message)
                    report.status("STOPPED", error.message)
                    self.log.restart(self.bench.session.identity.user)
                    continue
                failures += 1
                if failures > self._retries[node.name] or not retries.may_pass(error):
                    raise
                problem = self._problem_of(error, flow)
                report.status("FAILED", f"It will be tried again. {problem.message}", problem)
                if self.stop.wait(retries.backoff(failures)):
                    raise
        flow.has_failed = False
        run.finish(ends_table=ends_table)
        if self.keeps_dropped and not is_quiet and node.role.is_table:
            quarantine.begin(find_table(self.bench.context_of(flow.flow), node.stored_name, "MODIFY").path)
        if not is_quiet or totals.commits > commits:
            report.status("IDLE" if is_quiet else "COMPLETED")

    def _problem_of(self, error: Exception, flow: ResolvedFlow) -> Problem:
        self.bench.outline.locate(error)
        problem = problem_of(error, flow.flow.place, self.project_root)
        return withheld(problem, error, self.bench.session)

    def _set_up(self, node: Node, flow: ResolvedFlow) -> None:
        if node.is_set_up or node.role == Role.MATERIALIZED_VIEW:
            return
        if node.is_reset:
            self._totals[node.name].technique = Technique.COMPLETE_RECOMPUTE
        if node.role == Role.STREAMING_TABLE:
            set_up = rebuilding.begin if node.is_reset and node.snapshot else storage.set_up
            set_up(self.bench.context_of(flow.flow), node, self.bench.pipeline_id)
        elif node.is_reset:
            storage.reset_sink(node)
        node.is_set_up = True

    def _skip(self, node: Node) -> None:
        if node.name not in self._skipped:
            self._skipped.add(node.name)
            self._pass_over(node, "SKIPPED")

    def _pass_over(self, node: Node, result: str) -> None:
        for flow in node.flows:
            FlowReport(self.log, node, flow).status(result)
        self.emit(TableEnded(node.dotted, result))

    def _publish_views(self) -> None:
        unfinished = self._downstream(set(self.failures))
        missing = {n.name for n in self.graph.nodes if n.entry is None and (n.name in unfinished or not n.is_selected)}
        for view in self.graph.views:
            if not view.inputs & missing:
                storage.publish_view(self.bench.context_of(view.flows[0].flow), view, self.bench.pipeline_id)

    def _setting(self, node: Node, key: str) -> str | None:
        return node.conf.get(key) or node.dataset.spec.properties.get(key) or self.bench.session.settings.own(key)

    def _retries_of(self, node: Node) -> int:
        return retries.count_of(retries.FLOW_RETRIES, self._setting(node, retries.FLOW_RETRIES), self.flow_retries)

    def _interval_of(self, node: Node) -> float:
        default = _STREAM_SECONDS if any(flow.is_streaming for flow in node.flows) else _VIEW_SECONDS
        return retries.seconds_of(self._setting(node, retries.TRIGGER_INTERVAL), default)


def _is_protected(node: Node) -> bool:
    spec = node.dataset.spec
    return has_policies(node.entry) or bool(spec.row_filter) or any(column.mask for column in spec.columns)
