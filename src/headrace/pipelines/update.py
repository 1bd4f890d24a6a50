"""One run of a pipeline, from its sources to its last update."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from pyspark.sql.connect.session import SparkSession

from headrace.errors import HeadraceError, InvalidProject, Problem, in_order
from headrace.events import Event
from headrace.events.tasks import TaskWarned
from headrace.events.updates import UpdateEnded, UpdateStarted
from headrace.lake.entries import Entry
from headrace.pipelines import retries, storage
from headrace.pipelines.analysis import Analysis
from headrace.pipelines.declarations import Declarations
from headrace.pipelines.event_log import EventLog
from headrace.pipelines.execution import Execution, Failure
from headrace.pipelines.explaining import explain
from headrace.pipelines.graph import Graph
from headrace.pipelines.isolation import isolate
from headrace.pipelines.loading import importable, load_sources
from headrace.pipelines.outline import outline_of
from headrace.pipelines.queries import Workbench
from headrace.pipelines.registry import Registry, active, registering
from headrace.pipelines.reporting import log_definitions, table_defined
from headrace.pipelines.selection import select
from headrace.pipelines.sketching import sketch
from headrace.project.pipeline import Pipeline, UpdateRequest
from headrace.query.context import QueryContext
from headrace.state.locks import locked_if_free

_FLOW_RETRIES, _JOB_RETRIES = 2, 5
#: What seems to be missing may be declared in a part of the sources that could not be read.
_MISSING = ("TABLE_OR_VIEW_NOT_FOUND", "TABLE_NOT_IN_PIPELINE")
#: Inferring a schema reads files. What is wrong with those, or with the machine, fails the update as a flow would.
_NOT_THE_PROJECTS = (
    *("AMBIGUOUS_CSV_FILE", "CANNOT_MERGE_SCHEMAS", "CF_EMPTY_DIR", "CONFLICTING_", "ENGINE_UNAVAILABLE"),
    *("FAILED_READ_FILE", "FILE_LIMIT_EXCEEDED", "MALFORMED_RECORD", "PATH_NOT_FOUND", "UNABLE_TO_INFER"),
    *("DISK_FULL", "STATE_DATABASE_ERROR"),
)


@dataclass
class Update:
    """`run` and `plan` raise InvalidProject if the sources are wrong. No table has then been written."""

    pipeline: Pipeline
    request: UpdateRequest
    context: QueryContext
    spark: SparkSession
    #: The globals of Python sources.
    given: Mapping[str, Any]
    emit: Callable[[Event], None]
    #: A job's task is retried as a whole too. One started by hand is not, unless a setting asks for it.
    in_job: bool = False
    #: Ends a continuous update.
    stop: threading.Event = field(default_factory=threading.Event)
    task_run_id: int | None = None

    def __post_init__(self) -> None:
        self._bench = Workbench(self.pipeline.id, self.context, self.spark)
        self._found = Declarations()
        self._is_isolated = False
        self._log = EventLog(self.context, self.pipeline.id, self.pipeline.name, self.task_run_id)

    def plan(self) -> None:
        with self._prepared():
            for planned in explain(self._bench, self._resolve()):
                self.emit(planned)

    def sketch(self) -> list[Problem]:
        """Gives the warnings too, and raises for none."""
        with self._prepared():
            graph, problems = self._analyse()
            for sketched in sketch(self._bench, graph):
                self.emit(sketched)
            try:
                self._execution(graph)
                self._most_retries()
                storage.event_log_view(self.context, self.pipeline)
            except HeadraceError as error:
                problems.append(error.as_problem())
            return problems

    def run(self) -> list[Failure]:
        with self._alone(), self._prepared(), closing(self._log) as log:
            log.close_abandoned()
            self._begin("JOB_TASK" if self.in_job else self.request.cause)
            try:
                return self._run()
            except InvalidProject as error:
                self._end("FAILED", [problem for problem in error.problems if problem.severity == "error"])
                raise
            except HeadraceError as error:
                self._end("FAILED", [error.as_problem()])
                raise

    def _run(self) -> list[Failure]:
        graph = self._resolve()
        self._log.hook(self._found.hooks)
        try:
            execution, most_retries = self._execution(graph), self._most_retries()
            published = storage.event_log_view(self.context, self.pipeline)
        except HeadraceError as error:
            raise InvalidProject([error.as_problem()]) from None
        self._announce(graph)
        if self.request.validate_only:
            self._end("COMPLETED")
            return []
        self._log.update_progress("SETTING_UP_TABLES")
        self._tidy_catalog(graph, published)
        for attempt in count(1):
            self._log.update_progress("RUNNING")
            self._log.flush()
            (execution.run_continuously if self.pipeline.continuous else execution.run_once)()
            failures = [failure for found in execution.failures.values() for failure in found]
            result = "FAILED" if failures else "CANCELED" if self.stop.is_set() else "COMPLETED"
            self._end(result, [failure.problem for failure in failures])
            may_pass = bool(failures) and all(retries.may_pass(failure.error) for failure in failures)
            if not may_pass or attempt > most_retries or self.stop.wait(retries.backoff(attempt)):
                break
            self._begin("RETRY_ON_FAILURE")
            self._announce(graph)
        return failures

    def _analyse(self) -> tuple[Graph, list[Problem]]:
        bench, found = self._bench, self._found
        load_sources(self.pipeline, active(), self.given)
        bench.outline = outline_of(found)
        selection = select(bench.outline, self.request, self.context)
        if self.request.given_tables is not None:
            isolate(bench.outline, selection, self.request.given_tables, self.context.catalog)
        self._is_isolated = selection.is_isolated
        analysis = Analysis(bench, selection, self.pipeline.project_root)
        graph = analysis.graph()
        later = [*analysis.problems, *selection.problems]
        if found.is_partial:
            later = [replace(problem, severity="warning") if problem.name in _MISSING else problem for problem in later]
        return graph, in_order([*found.problems, *bench.outline.problems, *later])

    def _resolve(self) -> Graph:
        graph, problems = self._analyse()
        errors = [problem for problem in problems if problem.severity == "error"]
        if not all(problem.name.startswith(_NOT_THE_PROJECTS) for problem in errors):
            raise InvalidProject(problems)
        if errors:
            message = "\n".join([errors[0].message, *map(str, errors[1:])])
            raise HeadraceError(errors[0].name, message, place=errors[0].place)
        return graph

    def _execution(self, graph: Graph) -> Execution:
        pipeline = self.pipeline
        return Execution(
            self._bench,
            graph,
            self._log,
            self.emit,
            pipeline.project_root,
            keeps_dropped=pipeline.quarantine,
            flow_retries=0 if pipeline.development else _FLOW_RETRIES,
            stop=self.stop,
        )

    def _most_retries(self) -> int:
        default = _JOB_RETRIES if self.in_job and not self.pipeline.development else 0
        return retries.count_of(retries.UPDATE_RETRIES, self.context.settings.own(retries.UPDATE_RETRIES), default)

    def _tidy_catalog(self, graph: Graph, event_log: Entry | None) -> None:
        """Publishes the event log, and deals with the tables that are no longer declared."""
        declared = [node.stored_name for node in (*graph.nodes, *graph.views)]
        if event_log:
            self.context.catalog.ensure(event_log.name[:2])
            self.context.catalog.add(event_log, if_absent=True)
            declared.append(event_log.name)
        if self._is_isolated:
            return
        drop = self.context.settings.is_on("pipelines.dropInactiveTables")
        fate = "it was dropped" if drop else "it keeps its rows and is not updated. Drop it when you are done with it"
        for entry in storage.retire(self.context, self.pipeline.id, declared, drop=drop):
            self.emit(TaskWarned("INACTIVE_TABLE", f"The pipeline no longer declares {entry.dotted}, so {fate}."))

    def _begin(self, cause: str) -> None:
        request = self.request
        settings = {"full_refresh": request.full_refresh_all, "validate_only": request.validate_only}
        selections = {"refresh_selection": request.refresh, "full_refresh_selection": request.full_refresh}
        update_id = self._log.begin(cause, self.context.identity.user, **settings, **selections)
        self._log.flush()
        self.emit(UpdateStarted(update_id, self.pipeline.name, request.validate_only))

    def _announce(self, graph: Graph) -> None:
        for node in graph.nodes:
            log_definitions(self._log, node)
            self.emit(table_defined(node))

    def _end(self, result: str, problems: Sequence[Problem] = ()) -> None:
        self._log.update_progress(result, problems)
        self._log.flush()
        self.emit(UpdateEnded(self._log.update_id, result))

    @contextmanager
    def _prepared(self) -> Iterator[None]:
        context, pipeline = self.context, self.pipeline
        own = {"pipelines.id": pipeline.id, "pipelines.catalog": pipeline.catalog, "pipelines.schema": pipeline.schema}
        context.settings.update({**own, **pipeline.configuration})
        context.temporary.parameter = self.request.parameters.get
        with ExitStack() as stack:
            stack.enter_context(importable(self.pipeline))
            stack.enter_context(registering(Registry(self._found, self.spark, context, self.pipeline.project_root)))
            context.substitutes.append(self._bench.substitute)
            stack.callback(context.substitutes.remove, self._bench.substitute)
            yield

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with locked_if_free(self.context.home, f"pipeline {self.pipeline.id}") as lock:
            if not lock:
                message = f"An update of '{self.pipeline.name}' is already running. Wait for it, or cancel its run."
                raise HeadraceError("PIPELINE_UPDATE_IN_PROGRESS", message)
            with lock.kept():
                yield
