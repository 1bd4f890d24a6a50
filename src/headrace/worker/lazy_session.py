"""The task's session, opened when something first asks for it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pyspark.sql
from pyspark.sql.connect.session import SparkSession

from headrace.errors import unsupported
from headrace.jobs.assignment import Assignment

if TYPE_CHECKING:
    from headrace.session import Session


class LazySession:
    def __init__(self, assignment: Assignment, conf: Mapping[str, str], markers: Callable[[str], str | None]) -> None:
        self._assignment = assignment
        self._conf = conf
        self._markers = markers
        self._lock = threading.RLock()
        self._resources = ExitStack()
        self._hooks = ExitStack()
        self._session: Session | None = None

    @property
    def is_open(self) -> bool:
        return self._session is not None

    def open(self) -> Session:
        with self._lock:
            if self._session is None:
                from headrace.session import open_session

                self._hooks.close()
                task = self._assignment
                try:
                    opening = open_session(task.home, engine=task.engine, groups=task.groups, conf=self._conf)
                    session = self._resources.enter_context(opening)
                except BaseException:
                    self.open_on_demand()
                    raise
                session.bind_markers(self._markers)
                self._session = session
                self._keep_active(session.spark)
            return self._session

    def open_on_demand(self) -> None:
        """Makes PySpark's own ways to a session open this one."""
        for builder in (pyspark.sql.SparkSession.Builder, SparkSession.Builder):
            self._open_before(builder, "getOrCreate")
            self._open_before(builder, "create")
        for owner in (pyspark.sql.SparkSession, SparkSession):
            self._open_before(owner, "getActiveSession")
            self._open_before(owner, "active")

    def await_streams(self) -> None:
        """A stream that is still running keeps the task going, and its failure is the task's."""
        if self._session is not None:
            for query in self._session.spark.streams.active:
                query.awaitTermination()

    def close(self) -> None:
        self._resources.close()

    def _open_before(self, owner: type, name: str) -> None:
        original = vars(owner)[name]

        def opening(receiver: Any, *args: Any, **kwargs: Any) -> Any:
            self.open()
            return getattr(receiver, name)(*args, **kwargs)

        setattr(owner, name, classmethod(opening) if isinstance(original, classmethod) else opening)
        self._hooks.callback(setattr, owner, name, original)

    @staticmethod
    def _keep_active(spark: SparkSession) -> None:
        """PySpark's active session is per thread, and any thread may have been the one that opened this."""
        of_thread = SparkSession.getActiveSession
        SparkSession.getActiveSession = classmethod(lambda cls: of_thread() or spark)  # type: ignore[assignment]


class NoSparkContext:
    """The global `sc`. Spark Connect has none, as on Databricks' serverless compute."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise unsupported(f"SparkContext and RDDs (sc.{name})", "Use DataFrames, such as spark.createDataFrame(...).")


class SparkOnDemand:
    """The global `spark` until its first use."""

    def __init__(self, open_spark: Callable[[], SparkSession]) -> None:
        self._open_spark = open_spark

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name.endswith("__"):  # Tools that inspect globals probe for these.
            raise AttributeError(name)
        return getattr(self._open_spark(), name)

    def __reduce__(self) -> Any:
        return self._open_spark().__reduce__()
