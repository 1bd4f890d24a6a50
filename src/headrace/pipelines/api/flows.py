"""Declaring flows, sinks and event hooks in Python."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from headrace.errors import unsupported
from headrace.pipelines.api.expectations import Decorated, on_a_flow
from headrace.pipelines.declarations import Dataset, Flow, Hook, Query, Role, SinkSpec, dataset_name
from headrace.pipelines.registry import declaring, function_of, invalid, name_of, texts_of

_Texts = Mapping[str, str] | None
_Names = str | Sequence[str] | None


def append_flow(target: str, name: str | None = None, once: bool = False, **settings: Any) -> Any:
    return _decorator("append_flow", new_flow(target, name, None, once=once, **settings))


def update_flow(target: str, name: str | None = None, **settings: Any) -> Any:
    return _decorator("update_flow", replace(new_flow(target, name, None, **settings), updates=True))


def replace_flow(*arguments: object, **settings: object) -> Any:
    raise unsupported("replace flows", "Use create_auto_cdc_flow.")


def create_sink(name: str, format: str, options: _Texts = None) -> None:
    sink = SinkSpec(str(format).lower(), texts_of("options", options))
    if sink.format not in ("delta", "kafka"):
        raise unsupported(f"sinks of the format {format}", "Use delta, kafka or foreach_batch_sink.")
    if sink.format == "delta" and len({"path", "tablename"} & {key.lower() for key in sink.options}) != 1:
        raise invalid("options", "a dictionary with either path or tableName", options)
    _declare_sink(name, sink)


def foreach_batch_sink(name: Any = None) -> Any:
    def decorate(function: Any) -> Any:
        chosen = name if isinstance(name, str) else function_of("foreach_batch_sink", function).__name__
        _declare_sink(chosen, SinkSpec(function=function_of("foreach_batch_sink", function)))
        return function

    return decorate(name) if callable(name) else decorate


def on_event_hook(function: Any = None, *, max_allowable_consecutive_failures: int | None = None) -> Any:
    def decorate(given: Any) -> Any:
        declaring().found.hooks.append(Hook(function_of("on_event_hook", given), max_allowable_consecutive_failures))
        return given

    return decorate if function is None else decorate(function)


def new_flow(
    target: str,
    name: str | None,
    query: Query | None,
    *,
    once: bool = False,
    spark_conf: _Texts = None,
    comment: str | None = None,
    depends_on: _Names = None,
    import_checkpoint: object = None,
) -> Flow:
    if import_checkpoint:
        raise unsupported("import_checkpoint", "Let the flow start from the beginning of its source.")
    registry, earlier = declaring(), [depends_on] if isinstance(depends_on, str) else depends_on or ()
    return Flow(
        name_of("name", name) if name else None,
        name_of("target", target),
        query,
        registry.here(),
        registry.context.namespace,
        texts_of("spark_conf", spark_conf),
        once=bool(once),
        depends_on=tuple(name_of("depends_on", other) for other in earlier),
        comment=comment,
    )


def _decorator(title: str, flow: Flow) -> Callable[[Any], Decorated]:
    def decorate(given: Any) -> Decorated:
        decorated = Decorated.of(title, given)
        if decorated.expectations:
            raise on_a_flow()
        name = flow.name or name_of("name", decorated.__name__)
        declaring().found.flows.append(replace(flow, name=name, query=decorated.function))
        return replace(decorated, is_flow=True)

    return decorate


def _declare_sink(name: str, sink: SinkSpec) -> None:
    registry = declaring()
    whole = dataset_name(name_of("name", name), Role.SINK, registry.context.namespace)
    registry.found.datasets.append(Dataset(whole, Role.SINK, registry.here(), sink=sink))
