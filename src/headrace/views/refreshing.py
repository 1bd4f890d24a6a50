"""Planning and carrying out a view's refresh."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from msgspec import Struct, field

from headrace.engine.conditions import EngineError
from headrace.errors import HeadraceError
from headrace.faults import fault_point
from headrace.lake.definition import Definition
from headrace.lake.entries import Entry, Family, Kind
from headrace.lake.snapshot import find_snapshot
from headrace.plans.names import Name
from headrace.query.context import QueryContext
from headrace.query.execute import resolved, schema_of
from headrace.query.taps import tapped
from headrace.query.writing.compact import compact_if_due
from headrace.query.writing.table_write import TableWrite, writing
from headrace.views import state as state_files
from headrace.views.algebra import Stored
from headrace.views.applying import RENEWABLE_ROWS, Check, Counts, Disagreement, Target, kept_apart, visible_keys
from headrace.views.circuit import Circuit, reads_source
from headrace.views.deltas import Evaluator
from headrace.views.model import Obstacle, Policy, Reason, Refreshed, RefreshPlan, Technique, View
from headrace.views.planner import FIRST_REFRESH, Situation, choose, enforce, starts_afresh
from headrace.views.record import Record, attach, read_record
from headrace.views.source_changes import columns_digest, mark_of
from headrace.views.survey import Survey
from headrace.views.workbench import Workbench

_FILE_GONE = ("FAILED_READ_FILE.FILE_NOT_EXIST", "DELTA_VERSION_NOT_FOUND")


class _Outcome(Struct, frozen=True):
    counts: Counts
    state: state_files.State = field(default_factory=dict)
    layout: str | None = None
    failure: str | None = None


def plan_refresh(
    context: QueryContext, view: View, *, full: bool = False, ahead: Mapping[Name, Technique] | None = None
) -> RefreshPlan:
    """What `refresh` would do, once the tables `ahead` of the view have been written by those techniques."""
    entry = context.catalog.find(Family.TABLE, view.name)
    snapshot = find_snapshot(context.catalog.folder(entry)) if entry else None
    if not snapshot or not read_record(snapshot):
        return FIRST_REFRESH
    plan = choose(Survey(context, view, snapshot).situation(is_full=full, ahead=ahead))
    enforce(view.policy, plan, ".".join(view.name))
    return plan


def obstacle_to_increments(context: QueryContext, view: View) -> RefreshPlan | None:
    """Why the view would be computed whole after every change; None if it would not."""
    try:
        Survey(context, view, None).circuit_for(None)
    except Obstacle as obstacle:
        if isinstance(obstacle.__cause__, HeadraceError):
            schema_of(view.query, context)  # Raises if the query itself is at fault.
        return obstacle.plan
    return None


def refresh(
    context: QueryContext,
    view: View,
    *,
    pipeline: str,
    full: bool = False,
    check: Check | None = None,
    note: Callable[[TableWrite, Refreshed], Mapping[str, object]] = lambda write, done: {},
) -> Refreshed:
    """Brings the view up to date in one commit, or in none if no source has changed. It creates the table if need be.

    `check` is given the computed rows before they are committed, and before `view.keep` leaves any out. It is called
    once more if an incremental refresh gives way to a complete one. `note` gives more to note in the commit.
    """
    with writing(context, view.name, may_create=True, pipeline=pipeline) as write:
        survey = Survey(context, view, write.snapshot)
        situation = survey.situation(is_full=full)
        plan = choose(situation)
        if plan.technique == Technique.NO_OP:
            write.describe(partial(_described, view, write.definition))
            write.store_entry()
            return Refreshed(plan.technique, plan.reason, plan.detail)
        enforce(view.policy, plan, write.table.shown)
        fault_point("planned")
        try:
            outcome = _increment(write, survey, situation, check) if plan.incremental else None
        except (HeadraceError, Disagreement) as error:
            outcome, plan = None, _setback(error, view.policy, context)
            enforce(view.policy, plan, write.table.shown)
        outcome = outcome or _recompute(write, survey, plan, check)
        done = Refreshed(plan.technique, plan.reason, plan.detail, outcome.counts.inserted)
        _commit(write, survey, plan, outcome, note(write, done))
        return done


def _increment(write: TableWrite, survey: Survey, situation: Situation, check: Check | None) -> _Outcome:
    assert survey.record is not None
    circuit, state = survey.circuit_for(write.definition), state_files.state_in(survey.record)
    target = Target(write, survey.view, circuit.schema, check)

    def attempt(*, is_careful: bool) -> _Outcome:
        evaluator = Evaluator(Workbench(write), survey.finder.sources, situation.changes, state, is_careful=is_careful)
        counts = _maintain(circuit, evaluator, target, visible_keys(survey.view, circuit, write.definition))
        return _Outcome(counts, evaluator.after, circuit.layout)

    try:
        return attempt(is_careful=False)
    except EngineError:
        # The row at fault may have come and gone since the last refresh. Other policies get past it by a recompute.
        if survey.view.policy != Policy.INCREMENTAL_STRICT:
            raise
    return attempt(is_careful=True)


def _maintain(circuit: Circuit, evaluator: Evaluator, target: Target, keys: tuple[str, ...] | None) -> Counts:
    """`keys` are given if the table serves as the stored rows of the topmost operator."""
    root = circuit.root
    top = root if keys is None else root.inputs[0]
    if not reads_source(top) and target.is_renewable and evaluator.advance(top) <= RENEWABLE_ROWS:
        return target.renew(target.relation(evaluator.rows(top), circuit.outputs))
    if isinstance(root, Stored) and keys is not None:
        redone = evaluator.redone(root, evaluator.net_delta(root.keyed.inputs[0]))
        return target.replace(redone[0].kept, target.relation(redone[1], circuit.outputs), keys) if redone else Counts()
    delta = evaluator.delta(root)
    return target.apply(delta, circuit.outputs) if delta else Counts()


def _recompute(write: TableWrite, survey: Survey, plan: RefreshPlan, check: Check | None) -> _Outcome:
    context, view = write.context, survey.view
    rows = resolved(survey.bound, context, survey.finder.pinned())
    schema = schema_of(rows, context)
    write.transaction.define(view.define(schema))
    target, failure = Target(write, view, schema, check), None
    try:
        circuit = None if view.policy == Policy.FULL or not plan.keeps_state else survey.circuit_for(write.definition)
    except Obstacle as obstacle:
        circuit = None
        enforce(view.policy, obstacle.plan, write.table.shown, is_creation=starts_afresh(plan))
    try:
        if circuit and (outcome := _recompute_with_state(write, survey, circuit, target)):
            return outcome
    except HeadraceError as error:
        failure = _setback(error, Policy.AUTO, context)
    # If it is the query that fails, it fails here too, and in its own terms.
    counts = target.overwrite(tapped(rows, view.taps))
    if failure:
        enforce(view.policy, failure, write.table.shown, is_creation=starts_afresh(plan))
    return _Outcome(counts, layout=circuit.layout if circuit else None, failure=failure.detail if failure else None)


def _recompute_with_state(write: TableWrite, survey: Survey, circuit: Circuit, target: Target) -> _Outcome | None:
    """None if there is nothing to store. Otherwise the view's rows are made from what is stored, so the two agree."""
    if not (stored := kept_apart(survey.view, circuit, write.definition)):
        return None
    evaluator = Evaluator(Workbench(write), survey.finder.sources, {}, {})
    for node in stored:
        evaluator.fill(node)
    rows = evaluator.rows(circuit.root.inputs[0] if circuit.root in set(circuit.stored) - set(stored) else circuit.root)
    return _Outcome(target.overwrite(target.relation(rows, circuit.outputs)), evaluator.after, circuit.layout)


def _setback(error: Exception, policy: Policy, context: QueryContext) -> RefreshPlan:
    """The recompute that takes over from a failed try. Raises the error again if a recompute would be no help."""
    if isinstance(error, Disagreement):
        detail = "The view lacks a row that its query now gives for the sources as they were."
        return Obstacle(detail, Reason.PLAN_NOT_DETERMINISTIC).plan
    assert isinstance(error, HeadraceError)
    if error.name in _FILE_GONE:
        return Obstacle(error.message, Reason.DATA_FILE_MISSING).plan
    if policy == Policy.INCREMENTAL_STRICT or not (isinstance(error, EngineError) or error.name == "NOT_SUPPORTED"):
        raise error
    cause = error.name if context.protected_tables else error  # The message may quote a hidden value.
    return Obstacle(f"The engine could not run the incremental plan: {cause}").plan


def _commit(
    write: TableWrite, survey: Survey, plan: RefreshPlan, outcome: _Outcome, note: Mapping[str, object]
) -> None:
    counts = outcome.counts
    record = Record(
        fingerprint=survey.fingerprint,
        sources={key: mark_of(source) for key, source in survey.finder.sources.items()},
        columns=columns_digest(write.definition.schema),
        layout=outcome.layout,
        failure=outcome.failure,
        state=state_files.listed(outcome.state),
    )
    write.describe(partial(_described, survey.view, write.definition))
    metrics = {
        "numOutputRows": write.transaction.rows_in(write.transaction.added),
        "numTargetRowsInserted": counts.inserted,
        "numTargetRowsDeleted": counts.deleted,
    }
    operation = "MERGE" if plan.incremental and counts.deleted else "WRITE"
    write.commit(operation, {"technique": plan.technique}, metrics, info={**attach(record, write.transaction), **note})
    with suppress(HeadraceError):  # The refresh has landed, and the next one sweeps again.
        state_files.sweep(outcome.state, write.table.path, write.check_lock)
    compact_if_due(write)


def _described(view: View, definition: Definition, entry: Entry) -> Entry:
    return (view.describe(entry, definition) if view.describe else entry).having(kind=Kind.MATERIALIZED_VIEW)
