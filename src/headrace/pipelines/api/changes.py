"""Declaring AUTO CDC flows in Python."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from headrace.errors import HeadraceError, unsupported
from headrace.pipelines.api.datasets import read, read_stream
from headrace.pipelines.api.flows import new_flow
from headrace.pipelines.declarations import Changes, Value
from headrace.pipelines.registry import declaring, invalid, name_of, names_of, value_of
from headrace.plans.statements.pipelines import Columns


def create_auto_cdc_flow(
    target: str,
    source: str,
    keys: object,
    sequence_by: Value,
    *,
    ignore_null_updates: bool = False,
    ignore_null_updates_column_list: object = None,
    ignore_null_updates_except_column_list: object = None,
    columns_to_update: Value = None,
    apply_as_deletes: Value = None,
    apply_as_truncates: Value = None,
    column_list: object = None,
    except_column_list: object = None,
    stored_as_scd_type: object = "1",
    track_history_column_list: object = None,
    track_history_except_column_list: object = None,
    system_sequence_by: Value = None,
    name: str | None = None,
    flow_name: str | None = None,
    once: bool = False,
    **settings: Any,
) -> None:
    """Databricks' releases order the optional parameters differently, so they go by name only."""
    if system_sequence_by is not None:
        raise _bitemporal()
    if sequence_by is None:
        raise invalid("sequence_by", "a column's name or a Column", None)
    name_of("source", source)
    nulls = _columns("ignore_null_updates_", ignore_null_updates_column_list, ignore_null_updates_except_column_list)
    changes = replace(
        _changes(keys, stored_as_scd_type, track_history_column_list, track_history_except_column_list),
        sequence_by=value_of("sequence_by", sequence_by),
        deletes=value_of("apply_as_deletes", apply_as_deletes),
        truncates=value_of("apply_as_truncates", apply_as_truncates),
        columns=_columns("", column_list, except_column_list),
        ignore_nulls=nulls if ignore_null_updates or nulls.names else None,
        columns_to_update=value_of("columns_to_update", columns_to_update),
    )
    flow = new_flow(target, name or flow_name, partial(read if once else read_stream, source), once=once, **settings)
    declaring().found.flows.append(replace(flow, changes=changes))


def create_auto_cdc_from_snapshot_flow(
    target: str,
    source: Any = None,
    keys: object = None,
    stored_as_scd_type: object = "1",
    track_history_column_list: object = None,
    track_history_except_column_list: object = None,
    *,
    snapshot_and_version: Any = None,
    name: str | None = None,
    **settings: Any,
) -> None:
    """`snapshot_and_version` is the earlier name of a `source` that is a function."""
    changes = _changes(keys, stored_as_scd_type, track_history_column_list, track_history_except_column_list)
    if callable(source := source or snapshot_and_version):
        flow = replace(new_flow(target, name, None, **settings), changes=replace(changes, next_snapshot=source))
    else:
        name_of("source", source)
        flow = replace(new_flow(target, name, partial(read, source), **settings), changes=changes)
    declaring().found.flows.append(flow)


def _changes(keys: object, scd_type: object, tracked: object, untracked: object) -> Changes:
    if (kind := str(scd_type or 1).lower()) == "bitemporal":
        raise _bitemporal()
    if kind not in ("1", "2"):
        raise invalid("stored_as_scd_type", "1 or 2", scd_type)
    if not (names := names_of("keys", keys)):
        raise invalid("keys", "a list of at least one column", keys)
    return Changes(names, scd_type=int(kind), tracked=_columns("track_history_", tracked, untracked))


def _columns(prefix: str, listed: object, excepted: object) -> Columns:
    first, second = f"{prefix}column_list", f"{prefix}except_column_list"
    included, excluded = names_of(first, listed), names_of(second, excepted)
    if included and excluded:
        raise HeadraceError("INVALID_ARGUMENT", f"Give `{first}` or `{second}`, not both.")
    return Columns(included, excepted=False) if included else Columns(excluded)


def _bitemporal() -> HeadraceError:
    return unsupported("bitemporal AUTO CDC", "Store it as SCD type 2.")
