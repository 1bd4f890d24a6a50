"""Opening and closing a session."""

from __future__ import annotations

import atexit
import getpass
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Self

import pyarrow as pa
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.session import SparkSession

from headrace.engine.auto import open_engine
from headrace.engine.connection import EMBEDDED
from headrace.engine.memory_limit import MemoryLimit
from headrace.home import Home
from headrace.lake.catalog import Catalog
from headrace.plans import relations
from headrace.query.context import Hooks, QueryContext
from headrace.query.execute import collect, schema_of
from headrace.query.identity import Identity
from headrace.query.settings import Settings
from headrace.session.activation import activated
from headrace.session.exceptions import as_spark_errors
from headrace.session.information_schema import information_schema
from headrace.session.interceptor import Interceptor
from headrace.session.service import Service
from headrace.session.statements import run_sql
from headrace.session.streaming import Streams
from headrace.state.database import open_database
from headrace.storage.scratch import Scratch
from headrace.streams.sources import read_source

#: PySpark's client and the analyzer each take a few calls for every step of a DataFrame and every operator.
_RECURSION_LIMIT = 12_000


class Session:
    """Use it as a context manager, or `close` it."""

    def __init__(self, context: QueryContext) -> None:
        self.context = context
        context.substitutes.append(partial(information_schema, context))
        self.service = Service(context)
        self.spark = _connect(self.service)
        self.streams = Streams(context, self.spark)
        self.service.commands.update(self.streams.commands)
        self._closing = ExitStack()
        for close in (context.catalog.database.dispose, context.scratch.close, context.engine.close):
            self._closing.callback(close)
        self._closing.callback(self.spark.client.close)
        self._closing.enter_context(activated(self.spark, context))
        self._closing.callback(self.streams.close)

    def execute(self, text: str) -> pa.Table:
        """Runs one statement. One that has no result gives a table without columns."""
        with as_spark_errors():
            return collect(run_sql(relations.sql(text), self.context), self.context)

    def bind_markers(self, lookup: Callable[[str], str | None]) -> None:
        """`lookup` gives the value of a `:name` marker that a statement's own arguments leave open."""
        self.context.temporary.parameter = lookup

    def close(self) -> None:
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_session(
    home: Home,
    engine: str = EMBEDDED,
    principal: str | None = None,
    groups: Mapping[str, tuple[str, ...]] | None = None,
    conf: Mapping[str, str] | None = None,
    local_user: str | None = None,
    memory_limit: int | None = None,
) -> Session:
    """While it is open, it is the process's active Spark session. The engine starts on first use."""
    home.create()
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    scratch = Scratch(home.scratch)
    connection = open_engine(engine, scratch.new_folder, MemoryLimit(memory_limit, home.scratch))
    settings = Settings(connection)
    settings.update(conf or {})
    catalog = Catalog(home, open_database(home), suggests_names=principal is None)
    identity = Identity(catalog, principal, principal, groups or {}, local_user or getpass.getuser())
    context = QueryContext(identity, connection, settings, scratch, Hooks(collect, schema_of, read_source))
    first = (settings.own("spark.databricks.sql.initial.catalog.name") or "").strip("`").lower()
    if first not in ("", "hive_metastore", "spark_catalog"):  # `main` stands for a workspace's built-in catalog.
        context.namespace = (first, "default")
    return Session(context)


def _connect(service: Service) -> SparkSession:
    # The interceptor answers every call, so the channel never looks this address up.
    channel = DefaultChannelBuilder("sc://headrace.invalid")
    channel.add_interceptor(Interceptor(service))
    spark = SparkSession(channel, userId="headrace")
    spark.client.disable_reattachable_execute().set_retry_policies([])
    atexit.unregister(spark.client._on_exit)
    return spark
