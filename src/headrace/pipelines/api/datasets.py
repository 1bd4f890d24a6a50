"""Declaring tables and views in Python."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyspark.sql.connect.dataframe import DataFrame

from headrace.errors import HeadraceError, did_you_mean, unsupported
from headrace.pipelines.api.expectations import Decorated, expectations_of
from headrace.pipelines.declarations import Dataset, Flow, Role, Value, dataset_name
from headrace.pipelines.registry import active, declaring, invalid, name_of, names_of, spec_of, texts_of, value_of

_POLICIES = ("auto", "incremental", "incremental_strict", "full")
_Texts = Mapping[str, str] | None


def table(
    query_function: Any = None,
    *,
    replace_where: Value = None,
    replace_using: object = None,
    sequence_by: object = None,
    **settings: Any,
) -> Any:
    """A streaming DataFrame makes a streaming table, and a batch one a materialized view."""
    if replace_using is not None or sequence_by is not None:
        raise unsupported("tables with replace_using", "Use create_auto_cdc_flow.")
    role = Role.TABLE if replace_where is None else Role.STREAMING_TABLE
    return _decorator("table", role, query_function, settings, replace_where=value_of("replace_where", replace_where))


def materialized_view(query_function: Any = None, *, refresh_policy: str | None = None, **settings: Any) -> Any:
    policy = str(refresh_policy or "auto").lower().replace(" ", "_")
    if policy not in _POLICIES:
        raise invalid("refresh_policy", "one of " + ", ".join(_POLICIES), refresh_policy)
    return _decorator("materialized_view", Role.MATERIALIZED_VIEW, query_function, settings, policy=policy)


def temporary_view(
    query_function: Any = None, *, name: str | None = None, comment: str | None = None, spark_conf: _Texts = None
) -> Any:
    settings = {"name": name, "comment": comment, "spark_conf": spark_conf}
    return _decorator("temporary_view", Role.TEMPORARY_VIEW, query_function, settings)


def create_streaming_table(
    name: str,
    comment: str | None = None,
    *,
    expect_all: _Texts = None,
    expect_all_or_drop: _Texts = None,
    expect_all_or_fail: _Texts = None,
    override_schema: object = None,
    **settings: Any,
) -> None:
    if override_schema is not None:
        raise unsupported("override_schema", "Give the whole schema.")
    dataset = _dataset(Role.STREAMING_TABLE, name=name, comment=comment, **settings)
    dataset.expectations += expectations_of(expect_all, "warn") + expectations_of(expect_all_or_drop, "drop")
    dataset.expectations += expectations_of(expect_all_or_fail, "fail")
    declaring().found.datasets.append(dataset)


def create_table(query_function: Any = None, **settings: Any) -> Any:
    """The first name of `table`. Called without a function to decorate, it is a beta feature of the same name."""
    registry = declaring()
    refusal = unsupported("create_table without a query function", "Use create_streaming_table.", registry.here())
    if callable(query_function):
        return table(query_function, **settings)
    if query_function is not None or any(key.startswith("expect_all") for key in settings):
        raise refusal
    registry.found.problems.append(problem := refusal.as_problem())

    def decorate(function: Any) -> Any:
        registry.found.problems.remove(problem)
        return table(function, **settings)

    return decorate


def read(name: str) -> DataFrame:
    return active().spark.read.table(name)


def read_stream(name: str) -> DataFrame:
    return active().spark.readStream.table(name)


def _decorator(
    title: str, role: Role, function: Any, settings: dict[str, Any], policy: str = "auto", replace_where: Value = None
) -> Any:
    if isinstance(function, str) and not settings.get("name"):
        function, settings = None, {**settings, "name": function}
    registry = declaring()
    place = registry.here()

    def decorate(given: Callable[[], Any]) -> Decorated:
        decorated = Decorated.of(title, given)
        dataset = _dataset(role, **{**settings, "name": settings.get("name") or decorated.__name__})
        dataset.place, dataset.policy, dataset.expectations = place, policy, list(decorated.expectations)
        flow = Flow(None, dataset.name, decorated.function, place, registry.context.namespace, is_own=True)
        flow.replace_where = replace_where
        registry.found.datasets.append(dataset)
        registry.found.flows.append(flow)
        return replace(decorated, dataset=dataset)

    return decorate if function is None else decorate(function)


def _dataset(
    role: Role,
    *,
    name: str,
    comment: str | None = None,
    spark_conf: _Texts = None,
    table_properties: _Texts = None,
    path: str | None = None,
    partition_cols: Sequence[str] | None = None,
    cluster_by: Sequence[str] | None = None,
    cluster_by_auto: bool = False,
    schema: object = None,
    row_filter: str | None = None,
    private: bool = False,
    temporary: bool = False,
    format: str | None = None,
    **unknown: object,
) -> Dataset:
    """`cluster_by_auto` lets Databricks choose a layout, which changes no result."""
    for key in unknown:
        hint = did_you_mean(key, inspect.getfullargspec(_dataset).kwonlyargs)
        raise HeadraceError("INVALID_ARGUMENT", f"A {role.words} takes no argument `{key}`.{hint}")
    registry, spec = declaring(), spec_of(schema, row_filter)
    spec.comment, spec.location, spec.format = comment, path, format and format.lower()
    spec.properties = texts_of("table_properties", table_properties)
    spec.partition_by, spec.cluster_by = names_of("partition_cols", partition_cols), names_of("cluster_by", cluster_by)
    whole = dataset_name(name_of("name", name), role, registry.context.namespace)
    conf = texts_of("spark_conf", spark_conf)
    return Dataset(whole, role, registry.here(), spec, private=bool(private or temporary), conf=conf)
