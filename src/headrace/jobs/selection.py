"""Running part of a job: `--only a,+b,c+`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter

from headrace.errors import HeadraceError, did_you_mean
from headrace.project.graph import children_of, parents_of, reachable
from headrace.project.job import Dependency, Task


def named_tasks(tasks: Mapping[str, Task], selectors: Iterable[str]) -> set[str]:
    """A leading `+` adds the tasks upstream, and a trailing one those downstream."""
    chosen = set()
    for selector in selectors:
        if (key := selector.strip("+")) not in tasks:
            hint = did_you_mean(key, tasks) or f" Its tasks are: {', '.join(list(tasks)[:20])}."
            raise HeadraceError("UNKNOWN_TASK", f"The job has no task '{key}'.{hint}")
        chosen.add(key)
        if selector.startswith("+"):
            chosen |= reachable(parents_of(tasks), [key])
        if selector.endswith("+"):
            chosen |= reachable(children_of(tasks), [key])
    return chosen


def select_tasks(tasks: Mapping[str, Task], only: Sequence[str]) -> Mapping[str, Task]:
    """The chosen tasks. Each depends on the nearest chosen ones above it, so their order is kept.

    A disabled task runs if it is named, but not if a `+` reaches it.
    """
    if not only:
        return tasks
    chosen, named = named_tasks(tasks, only), {selector.strip("+") for selector in only}
    edges: dict[str, tuple[Dependency, ...]] = {}
    for key in TopologicalSorter(parents_of(tasks)).static_order():
        bridged = ((edge,) if edge.task in chosen else edges[edge.task] for edge in tasks[key].depends_on)
        edges[key] = tuple(dict.fromkeys(edge for found in bridged for edge in found))
    return {
        key: replace(task, depends_on=edges[key], disabled=task.disabled and key not in named)
        for key, task in tasks.items()
        if key in chosen
    }
