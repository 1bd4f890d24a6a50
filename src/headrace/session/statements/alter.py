"""ALTER: what the catalog keeps of an object. A Delta table's own definition is changed in `alter_table`."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from headrace.errors import HeadraceError
from headrace.lake.entries import Entry, Family, Kind
from headrace.lake.schema_changes import former_names
from headrace.plans.names import lowered, quoted
from headrace.plans.statements import alterations as a
from headrace.plans.statements.specs import KeySpec
from headrace.plans.types import find_field
from headrace.query import access
from headrace.query.context import QueryContext
from headrace.query.tables import is_path, table_of
from headrace.query.writing.specs import with_keys, with_policy
from headrace.query.writing.table_policies import with_mask_in_the_past
from headrace.query.writing.table_write import writing
from headrace.session.statements.alter_table import alter_table
from headrace.session.statements.describe import shape_of
from headrace.session.statements.dispatch import entry_named, is_delta, run
from headrace.session.statements.views import schema_mode_of, with_query, with_schema_mode

_OF_THE_ENTRY = (a.Rename, a.SetOwner, a.SetQuery, a.SetSchemaMode, a.SetTags, a.SetPolicy)


@run.register
def _alter(statement: a.Alter, context: QueryContext) -> None:
    entry = None if is_path(statement.name) else entry_named(context, statement.kind, statement.name)
    own = [change for change in statement.alterations if entry and _is_for_entry(change, entry)]
    if others := [change for change in statement.alterations if change not in own]:
        with writing(context, statement.name, changes_rows=False, reshapes=True) as write:
            alter_table(write, others)
    for change in own:
        assert entry is not None
        access.require(context.identity, entry, "APPLY TAG" if isinstance(change, a.SetTags) else "MANAGE")
        context.catalog.change(entry.family, entry.name, partial(_altered, change=change, context=context))


def _is_for_entry(change: a.Alteration, entry: Entry) -> bool:
    match change:
        case a.AddConstraint():
            return isinstance(change.constraint, KeySpec) or not is_delta(entry)
        case a.DropConstraint() if change.name is None or any(key.name == change.name.lower() for key in entry.keys):
            return True
    return isinstance(change, _OF_THE_ENTRY) or not is_delta(entry)


def _altered(entry: Entry, change: a.Alteration, context: QueryContext) -> Entry:
    is_table = entry.family == Family.TABLE
    column = None
    if is_table and (path := ".".join(getattr(change, "column", ())).lower()):
        shape = shape_of(context, entry.name)
        if isinstance(change, a.SetPolicy) and change.policy is None and path in entry.former_masks:
            entry = entry.having(former_masks=_merged(entry.former_masks, {path: None}))
            if not find_field(shape.schema, path):
                return entry
        column = shape.column(path).name.lower()
    match change:
        case a.Rename() if entry.pipeline:  # Its checkpoints go by its name.
            message = f"{entry.dotted} is kept by a refresh and cannot be renamed. Declare it under a new name."
            raise HeadraceError("STREAMING_TABLE_OPERATION_NOT_ALLOWED", message)
        case a.Rename() if is_table:
            name = context.complete(change.name) if len(change.name) > 1 else (*entry.name[:2], *lowered(change.name))
            access.require_create(context.identity, Family.TABLE, name)
            return entry.having(name=name)
        case a.SetOwner():
            runs_as_owner = entry.text is not None or entry.format != "delta"
            if runs_as_owner and not access.acts_as(context.identity, change.principal):
                raise access.denied(
                    context.identity, "membership", f"'{change.principal}', as whom {entry.dotted} would read"
                )
            return entry.having(owner=change.principal)
        case a.SetQuery() if entry.kind == Kind.VIEW:
            access.require_owner(context.identity, entry)
            return with_query(context, entry, change.query, [], schema_mode_of(entry))
        case a.SetSchemaMode() if entry.kind == Kind.VIEW:
            return with_schema_mode(entry, change.mode, lambda: shape_of(context, entry.name).schema)
        case a.SetComment() if column:
            columns = [c.having(comment=change.comment) if c.name.lower() == column else c for c in entry.columns]
            return entry.having(columns=tuple(columns))
        case a.SetComment():
            return entry.having(comment=change.comment)
        case a.SetRecoveryHours():
            return entry.having(recovery_hours=change.hours)
        case a.SetProperties():
            return entry.having(properties=_merged(entry.properties, change.properties))
        case a.SetTags() if column:
            tags = _merged(entry.column_tags.get(column, {}), change.tags)
            return entry.having(column_tags=_merged(entry.column_tags, {column: tags or None}))
        case a.SetTags():
            return entry.having(tags=_merged(entry.tags, change.tags))
        case a.SetPolicy() if is_table and entry.kind != Kind.VIEW:
            entry = with_policy(context, entry, shape_of(context, entry.name), change.policy, column)
            if column and change.policy and is_delta(entry):
                table = table_of(context, entry, "BROWSE").latest()
                return with_mask_in_the_past(entry, column, former_names(table, column))
            return entry
        case a.AddConstraint(KeySpec() as key) if is_delta(entry):
            return with_keys(context, entry, [key], shape_of(context, entry.name))
        case a.DropConstraint():
            return _without_key(entry, change)
    what = entry.kind.lower().replace("_", " ") if is_table and not is_delta(entry) else entry.family
    raise HeadraceError("UNSUPPORTED_FEATURE.ALTER", f"The {what} {quoted(entry.name)} cannot be altered in this way.")


def _without_key(entry: Entry, change: a.DropConstraint) -> Entry:
    if change.name:
        kept = [key for key in entry.keys if key.name != change.name.lower()]
    elif change.columns:
        kept = [key for key in entry.keys if key.parent is None or lowered(key.columns) != lowered(change.columns)]
    else:
        kept = [key for key in entry.keys if key.parent is not None]
    if len(kept) == len(entry.keys) and not change.if_exists:
        raise HeadraceError("DELTA_CONSTRAINT_DOES_NOT_EXIST", f"{entry.dotted} has no such constraint.")
    return entry.having(keys=tuple(kept))


def _merged(old: Mapping[str, object], changes: Mapping[str, object]) -> dict[str, object]:
    """None removes a key."""
    return {key: value for key, value in {**old, **changes}.items() if value is not None}
