"""One run of a pipeline, from its sources to its last update."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from filelock import FileLock, Timeout
from pyspark.sql.connect.session import SparkSession

from headrace.errors import HeadraceError, InvalidProject, Problem
from headrace.events import Event
from headrace.events.tasks import TaskWarned
from headrace.events.updates import UpdateEnded, UpdateStarted
from headrace.pipelines import retries, storage
from headrace.pipelines.analysis import Analysis
from headrace.pipelines.declarations import Declarations
from headrace.pipelines.event_log import EventLog
from headrace.pipelines.execution import Execution, Failure
from headrace.pipelines.explaining import explain
from headrace.pipelines.graph import Graph, folder_name
from headrace.pipelines.loading import importable, load_sources
from headrace.pipelines.outline import outline_of
from headrace.pipelines.queries import Workbench
from headrace.pipelines.registry import Registry, active, registering
from headrace.pipelines.reporting import log_definitions, table_defined
from headrace.pipelines.selection import select
from headrace.plans.names import Name
from headrace.project.load import in_order
from headrace.project.pipeline import Pipeline, UpdateRequest
from headrace.query.context import QueryContext

_JOB_RETRIES = 5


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

    def __post_init__(self) -> None:
        self._bench = Workbench(self.pipeline.id, self.context, self.spark)
        self._found = Declarations()
        self._log = EventLog(self.context.catalog.database, self.pipeline.id, self.pipeline.name)

    def plan(self) -> None:
        with self._prepared():
            for planned in explain(self._bench, self._resolve()):
                self.emit(planned)

    def run(self) -> list[Failure]:
        with self._alone(), self._prepared(), closing(self._log) as log:
            log.close_abandoned()
            self._begin("JOB_TASK" if self.in_job else "USER_ACTION")
            try:
                return self._run()
            except InvalidProject as error:
                self._end("FAILED", [problem for problem in error.problems if problem.severity == "error"])
                raise
            except HeadraceError as error:
                self._end("FAILED", [error.as_problem()])
                raise

    def _run(self) -> list[Failure]:
        pipeline, graph = self.pipeline, self._resolve()
        self._log.hook(self._found.hooks)
        try:
            execution = Execution(
                self._bench,
                graph,
                self._log,
                self.emit,
                pipeline.project_root,
                pipeline.quarantine,
                0 if pipeline.development else 2,
                self.stop,
            )
            default = _JOB_RETRIES if self.in_job and not pipeline.development else 0
            most = retries.count_of(retries.UPDATE_RETRIES, self.context.settings.own(retries.UPDATE_RETRIES), default)
            published = storage.event_log_view(self.context, pipeline)
        except HeadraceError as error:
            raise InvalidProject([error.as_problem()]) from None
        self._announce(graph)
        if self.request.validate_only:
            self._end("COMPLETED")
            return []
        self._log.update_progress("SETTING_UP_TABLES")
        if published:
            self.context.catalog.ensure(published.name[:2])
            self.context.catalog.add(published, if_absent=True)
        self._retire(
            [node.stored_name for node in (*graph.nodes, *graph.views)] + ([published.name] if published else [])
        )
        for retry in range(1, most + 2):
            self._log.update_progress("RUNNING")
            self._log.flush()
            (execution.run_continuously if pipeline.continuous else execution.run_once)()
            failures = [failure for found in execution.failures.values() for failure in found]
            result = "FAILED" if failures else "CANCELED" if self.stop.is_set() else "COMPLETED"
            self._end(result, [failure.problem for failure in failures])
            may_pass = bool(failures) and all(retries.may_pass(failure.error) for failure in failures)
            if not may_pass or retry > most or self.stop.wait(retries.backoff(retry)):
                break
            self._begin("RETRY_ON_FAILURE")
            self._announce(graph)
        return failures

    def _resolve(self) -> Graph:
        bench, found = self._bench, self._found
        load_sources(self.pipeline, active(), self.given)
        bench.outline = outline_of(found)
        selection = select(bench.outline, self.request, self.context.namespace)
        analysis = Analysis(bench, selection, self.pipeline.project_root)
        graph = analysis.graph()
        problems = [*found.problems, *bench.outline.problems, *analysis.problems, *selection.problems]
        if found.is_partial:  # What seems to be missing may be declared in the part that could not be read.
            doubtful = ("TABLE_OR_VIEW_NOT_FOUND", "TABLE_NOT_IN_PIPELINE")
            problems = [
                replace(p, severity="warning") if p.name in doubtful and p not in found.problems else p
                for p in problems
            ]
        if any(problem.severity == "error" for problem in problems):
            raise InvalidProject(in_order(problems))
        return graph

    def _retire(self, declared: list[Name]) -> None:
        drop = self.context.settings.is_on("pipelines.dropInactiveTables")
        for entry in storage.retire(self.context, self.pipeline.id, declared, drop=drop):
            fate = (
                "so it was dropped"
                if drop
                else "so it keeps its rows and is not updated. Drop it when you are done with it"
            )
            self.emit(TaskWarned("INACTIVE_TABLE", f"The pipeline no longer declares {entry.dotted}, {fate}."))

    def _begin(self, cause: str) -> None:
        request = self.request
        settings = {"full_refresh": request.full_refresh_all, "validate_only": request.validate_only}
        selections = {"refresh_selection": request.refresh, "full_refresh_selection": request.full_refresh}
        update_id = self._log.begin(cause, self.context.user, **settings, **selections)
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
        context = self.context
        context.settings.update({"pipelines.id": self.pipeline.id, **self.pipeline.configuration})
        context.marker_values = self.request.parameters.get
        with ExitStack() as stack:
            stack.enter_context(importable(self.pipeline))
            stack.enter_context(registering(Registry(self._found, self.spark, context, self.pipeline.project_root)))
            context.substitutes.append(self._bench.substitute)
            stack.callback(context.substitutes.remove, self._bench.substitute)
            yield

    @contextmanager
    def _alone(self) -> Iterator[None]:
        lock = FileLock(self.context.home.locks / f"pipeline-{folder_name((self.pipeline.id,))}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            message = f"An update of '{self.pipeline.name}' is already running. Wait for it, or cancel its run."
            raise HeadraceError("PIPELINE_UPDATE_IN_PROGRESS", message) from None
        try:
            yield
        finally:
            lock.release()
