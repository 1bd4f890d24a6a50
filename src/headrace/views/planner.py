"""Chooses how a view is refreshed. A function of plain values, shared by `headrace plan` and the refresh itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from msgspec import Struct, field

from headrace.errors import HeadraceError
from headrace.views.fingerprint import Fingerprint
from headrace.views.model import Obstacle, Policy, Reason, RefreshPlan, Technique
from headrace.views.source_changes import FEW_ROWS, SourceChange

FIRST_REFRESH = Obstacle("There is no earlier refresh to start from.", Reason.CHANGE_SET_MISSING).plan

#: After these the view starts afresh, which even the strict policy allows.
_FRESH_STARTS = (
    None,
    Reason.CHANGE_SET_MISSING,
    Reason.QUERY_FINGERPRINT_CHANGED,
    Reason.CONFIGURATION_CHANGED,
    Reason.TIME_ZONE_CHANGED,
    Reason.DATA_SCHEMA_CHANGED,
)
_MOST_LOST = 0.5
#: New rows cost an incremental refresh no more than a recompute, so they count only once little else is left.
_MOST_NEW = 0.9
#: A pass that looks for a change's matches often skips rows: on TPC-H, only about three were sure to lose to a
#: recompute's one. A few more rows do not matter.
_MOST_PASSES, _FEW_MORE_READ = 2.75, 1_000_000
#: Over this many rows, one query takes less time than the further ones of a nested refresh that passes over most of
#: them too. Below, neither takes long, and the views downstream gain from being given just a change.
_BRIEF, _MOST_OF_THEM = (500_000, 2_500_000), 0.75


class Situation(Struct, frozen=True):
    policy: Policy
    fingerprint: Fingerprint
    #: That of the last refresh.
    previous: Fingerprint | None
    #: The technique for changes to these sources, each told whether it lost rows. It may raise an obstacle.
    technique_for: Callable[[Mapping[str, bool]], Technique]
    #: How many of the sources' rows an incremental refresh would go through for these changes, and a recompute.
    rows_read: Callable[[Mapping[str, SourceChange]], tuple[int, int]]
    #: Whether the view has few rows, and its incremental refresh keeps more than one result up to date.
    is_small_and_nested: Callable[[], bool] = bool
    is_full: bool = False
    #: Why the same sources may give other rows each time.
    volatility: RefreshPlan | None = None
    #: Why the rows that the view holds cannot be built on.
    gap: RefreshPlan | None = None
    changes: Mapping[str, SourceChange] = field(default_factory=dict)


def choose(situation: Situation) -> RefreshPlan:
    try:
        return _cheapest(situation)
    except Obstacle as obstacle:
        return obstacle.plan


def starts_afresh(plan: RefreshPlan) -> bool:
    return not plan.incremental and plan.reason in _FRESH_STARTS


def enforce(policy: Policy, plan: RefreshPlan, view: str, *, is_creation: bool = False) -> None:
    """Raises if the policy forbids this recompute."""
    if plan.incremental or starts_afresh(plan):
        return
    if policy == Policy.INCREMENTAL_STRICT or (policy == Policy.INCREMENTAL and is_creation):
        message = (
            f"{view} has the refresh policy {policy.name.replace('_', ' ')}, but cannot be refreshed incrementally: "
            f"{plan.reason}. {plan.detail} Change the policy to AUTO"
            + ("." if is_creation else ", or run a full refresh.")
        )
        raise HeadraceError("MATERIALIZED_VIEW_NOT_INCREMENTALIZABLE", message)


def _cheapest(situation: Situation) -> RefreshPlan:
    now, then = situation.fingerprint, situation.previous
    if situation.is_full:
        return RefreshPlan(Technique.COMPLETE_RECOMPUTE, None, "A full refresh was asked for.")
    if then is None:
        return FIRST_REFRESH
    if situation.policy == Policy.FULL:
        return RefreshPlan(Technique.COMPLETE_RECOMPUTE, None, "The refresh policy is FULL.")
    if situation.volatility:
        return situation.volatility
    if now.query != then.query:
        detail = "The view's query or declaration, or a function that it calls, has changed."
        raise Obstacle(detail, Reason.QUERY_FINGERPRINT_CHANGED)
    if now.time_zone != then.time_zone:
        raise Obstacle(f"The time zone was {then.time_zone} and is {now.time_zone}.", Reason.TIME_ZONE_CHANGED)
    if now.settings != then.settings:
        raise Obstacle("A `spark.sql` setting, or the engine, has changed.", Reason.CONFIGURATION_CHANGED)
    if situation.gap:
        return situation.gap
    changed = {key: change for key, change in situation.changes.items() if change}
    if not changed:
        return RefreshPlan(Technique.NO_OP, None, "No source has changed.")
    if situation.policy == Policy.AUTO and (brief := _brief_recompute(situation)):
        return brief
    technique = situation.technique_for({key: change.loses_rows for key, change in changed.items()})
    if situation.policy == Policy.AUTO:
        _check_cost(list(situation.changes.values()))
        _check_passes(*situation.rows_read(situation.changes))
    return RefreshPlan(technique, None, f"Changed: {', '.join(changed)}.")


def _brief_recompute(situation: Situation) -> RefreshPlan | None:
    """It keeps nothing for the next refresh, which would take as many further queries as it spares."""
    if not any(change.size() >= _BRIEF[0] // 2 for change in situation.changes.values()):
        return None
    if not situation.is_small_and_nested():
        return None
    incremental, whole = situation.rows_read(situation.changes)
    if not (_BRIEF[0] <= whole <= _BRIEF[1] and incremental >= whole * _MOST_OF_THEM):
        return None
    detail = f"Matching the changes would take several queries over {incremental:,} rows, and a recompute takes one."
    return RefreshPlan(Technique.COMPLETE_RECOMPUTE, Reason.REJECTED_BY_COST, detail, keeps_state=False)


def _check_cost(changes: list[SourceChange]) -> None:
    after, lost = sum(change.size() for change in changes), sum(change.rows_lost for change in changes)
    before = after - sum(change.growth for change in changes)
    if lost > before * _MOST_LOST:
        raise Obstacle(f"{lost:,} of the sources' {before:,} rows were deleted or updated.", Reason.REJECTED_BY_COST)
    if (new := after - before + lost) > max(after * _MOST_NEW, FEW_ROWS):
        raise Obstacle(f"{new:,} of the sources' {after:,} rows are new.", Reason.REJECTED_BY_COST)


def _check_passes(incremental: int, whole: int) -> None:
    if incremental > max(whole * _MOST_PASSES, whole + _FEW_MORE_READ):
        detail = f"Matching the changes would go through {incremental:,} rows, and a recompute goes through {whole:,}."
        raise Obstacle(detail, Reason.REJECTED_BY_COST)
