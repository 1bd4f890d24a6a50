"""Whether a task runs, given how the tasks that it depends on ended."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto

from headrace.events.runs import FAILURES, Result
from headrace.project.job import Dependency, RunIf


@dataclass(frozen=True)
class Ending:
    result: Result
    #: A condition's `true` or `false`.
    outcome: str | None = None


class Edge(Enum):
    """What one dependency counts as."""

    SUCCEEDED = auto()
    FAILED = auto()
    CANCELED = auto()
    EXCLUDED = auto()
    #: The edge asks for an outcome that its condition did not give.
    CLOSED = auto()
    DISABLED = auto()


def classify(dependency: Dependency, ending: Ending) -> Edge:
    if ending.result in (Result.CANCELED, Result.UPSTREAM_CANCELED):
        return Edge.CANCELED
    if ending.result in FAILURES:
        return Edge.FAILED
    if ending.result == Result.DISABLED:
        return Edge.DISABLED
    if dependency.outcome not in (None, ending.outcome):
        return Edge.CLOSED
    return Edge.EXCLUDED if ending.result == Result.EXCLUDED else Edge.SUCCEEDED


def verdict(run_if: RunIf, edges: Collection[Edge]) -> Result | None:
    """None if the task runs; else the result with which it ends."""
    present = set(edges)
    if not present:
        return None
    if present <= {Edge.EXCLUDED, Edge.CLOSED}:
        return Result.EXCLUDED
    if run_if == RunIf.ALL_DONE:
        return None
    if Edge.DISABLED in present and (len(present) == 1 or run_if in (RunIf.ALL_SUCCESS, RunIf.ALL_FAILED)):
        return Result.DISABLED
    failures = present & {Edge.FAILED, Edge.CANCELED}
    upstream_failure = Result.UPSTREAM_FAILED if Edge.FAILED in present else Result.UPSTREAM_CANCELED
    match run_if:
        case RunIf.ALL_SUCCESS if not failures:
            return Result.EXCLUDED if Edge.CLOSED in present else None
        case RunIf.ALL_SUCCESS | RunIf.NONE_FAILED:
            return upstream_failure if failures else None
        case RunIf.AT_LEAST_ONE_SUCCESS:
            # An excluded dependency counts as a success.
            return None if present - failures - {Edge.DISABLED} else upstream_failure
        case RunIf.AT_LEAST_ONE_FAILED:
            return None if failures else Result.EXCLUDED
        case RunIf.ALL_FAILED:
            return None if present == failures else Result.EXCLUDED
